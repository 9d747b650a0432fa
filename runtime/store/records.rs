//! A cache of many small values in one file, which is read whole and only grows between rewrites.
//!
//! A record is a CRC-32 of its rest, the value's length (each 4 bytes, little-endian), a key and the
//! value. Whatever cannot be read is a miss, so nothing here fails.

use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;

pub type Key = [u8; 20];

const HEADER: usize = 8 + size_of::<Key>();
/// A larger file is rewritten once two thirds of it are out of use.
const SMALL_ENOUGH: usize = 24 << 20;

pub struct Records {
    path: PathBuf,
    bytes: Vec<u8>,
    /// Of each whole record.
    places: HashMap<Key, Range<usize>>,
    /// How much of `bytes` is on disk.
    saved: usize,
    damaged: bool,
}

impl Records {
    pub fn open(path: PathBuf) -> Self {
        let bytes = fs::read(&path).unwrap_or_default();
        let (mut places, mut start, mut damaged) = (HashMap::default(), 0, false);
        while let Some((checksum, key, length)) = header(&bytes[start..]) {
            let place = start..start + HEADER + length;
            if crc32fast::hash(&bytes[start + 4..place.end]) == checksum {
                places.insert(key, place.clone());
            } else {
                damaged = true;
            }
            start = place.end;
        }
        Self {
            path,
            places,
            saved: bytes.len(),
            damaged: damaged || start < bytes.len(),
            bytes,
        }
    }

    pub fn get(&self, key: &Key) -> Option<&[u8]> {
        self.places
            .get(key)
            .map(|place| &self.bytes[place.start + HEADER..place.end])
    }

    pub fn insert(&mut self, key: Key, value: &[u8]) {
        let (start, Ok(length)) = (self.bytes.len(), u32::try_from(value.len())) else {
            return;
        };
        for part in [&[0; 4][..], &length.to_le_bytes(), &key, value] {
            self.bytes.extend_from_slice(part);
        }
        let checksum = crc32fast::hash(&self.bytes[start + 4..]);
        self.bytes[start..start + 4].copy_from_slice(&checksum.to_le_bytes());
        self.places.insert(key, start..self.bytes.len());
    }

    /// Writes what was inserted. A rewrite keeps at least the keys `in_use`.
    pub fn save(&mut self, in_use: impl IntoIterator<Item = Key>) {
        if self.saved == self.bytes.len() {
            return;
        }
        let used: HashMap<_, _> = in_use
            .into_iter()
            .filter_map(|key| Some((key, self.places.get(&key)?.clone())))
            .collect();
        let bloated =
            self.bytes.len() > SMALL_ENOUGH.max(3 * used.values().map(Range::len).sum::<usize>());
        if bloated {
            self.places = used;
        }
        let rewrite = bloated || self.damaged;
        if rewrite {
            let old = std::mem::take(&mut self.bytes);
            for place in self.places.values_mut() {
                self.bytes.extend_from_slice(&old[place.clone()]);
                *place = self.bytes.len() - place.len()..self.bytes.len();
            }
        }
        self.write(rewrite)
            .unwrap_or_else(|error| tracing::debug!("a cache is not kept: {error:#}"));
        (self.saved, self.damaged) = (self.bytes.len(), false);
    }

    fn write(&self, whole: bool) -> Result<()> {
        self.path.parent().map(super::private_folder).transpose()?;
        let _lock = super::lock(&self.path.with_extension("lock"))?;
        if whole {
            return super::write_whole(&self.path, &self.bytes);
        }
        Ok(File::options()
            .create(true)
            .append(true)
            .open(&self.path)?
            .write_all(&self.bytes[self.saved..])?)
    }
}

/// The checksum, key and value's length of the record that `bytes` start with, if all of it is there.
fn header(bytes: &[u8]) -> Option<(u32, Key, usize)> {
    let (checksum, rest) = bytes.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (key, rest) = rest.split_first_chunk()?;
    let length = u32::from_le_bytes(*length) as usize;
    (length <= rest.len()).then_some((u32::from_le_bytes(*checksum), *key, length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(number: u8) -> Vec<u8> {
        vec![number; number.into()]
    }

    fn fill(path: &std::path::Path) {
        let mut records = Records::open(path.into());
        for number in 0..20 {
            match records.get(&[number; 20]) {
                Some(found) => assert_eq!(found, value(number)),
                None => records.insert([number; 20], &value(number)),
            }
        }
        records.save([]);
    }

    #[test]
    fn damage_is_a_miss_and_the_next_save_mends_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("records");
        for seed in 0..300 {
            fill(&path);
            let records = Records::open(path.clone());
            assert!(
                (0..20).all(|number| records.get(&[number; 20]).is_some()),
                "seed {seed}"
            );

            let (mut random, mut bytes) =
                (fastrand::Rng::with_seed(seed), fs::read(&path).unwrap());
            let at = random.usize(..bytes.len());
            match random.u8(..3) {
                0 => bytes[at] ^= 1 << random.u8(..8),
                1 => bytes.truncate(at),
                _ => bytes.insert(at, random.u8(..)),
            }
            fs::write(&path, bytes).unwrap();
        }
    }

    #[test]
    fn a_bloated_file_keeps_what_is_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let mut records = Records::open(folder.path().join("records"));
        records.insert([1; 20], &vec![0; SMALL_ENOUGH]);
        records.insert([2; 20], b"kept");
        records.save([[2; 20]]);
        let records = Records::open(records.path);
        assert_eq!(
            [records.get(&[1; 20]), records.get(&[2; 20])],
            [None, Some(&b"kept"[..])]
        );
    }
}
