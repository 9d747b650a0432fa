//! Caches many small values in one file, which is read whole and only grows between rewrites.
//!
//! The file is a sequence of records. Numbers are little-endian.
//!
//! ```text
//! 4 bytes    the CRC-32 of the rest of the record
//! 4 bytes    the length of the value
//! 20 bytes   the key
//! the value
//! ```
//!
//! A record that cannot be read is a cache miss, so nothing here fails.

use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;

use super::disk::{create_private_folder, lock_file, write_atomically};

/// The key of a cached value. It has the size of a git object's id.
pub type RecordKey = [u8; 20];

const CHECKSUM_BYTES: usize = size_of::<u32>();
const LENGTH_BYTES: usize = size_of::<u32>();
const HEADER_BYTES: usize = CHECKSUM_BYTES + LENGTH_BYTES + size_of::<RecordKey>();

/// By default, unused records are dropped only when the file is larger than this.
const MIN_BYTES_TO_COMPACT: usize = 24 << 20;
/// The file may also grow to this many times the size of the records that are in use.
const MAX_GROWTH_FACTOR: usize = 3;

/// One cache file, held in memory. Inserted values reach the disk only in [`Self::save`].
pub struct RecordCache {
    path: PathBuf,
    bytes: Vec<u8>,
    /// This says where each key's record, with its header, lies in `bytes`.
    ranges: HashMap<RecordKey, Range<usize>>,
    /// This many of `bytes` are on disk already.
    saved_length: usize,
    is_file_damaged: bool,
    /// Unused records are dropped only when the file is larger than this.
    pub min_bytes_to_compact: usize,
}

impl RecordCache {
    /// Reads the cache at `path`. A missing file is an empty cache.
    pub fn open(path: PathBuf) -> Self {
        let bytes = fs::read(&path).unwrap_or_default();

        let mut ranges = HashMap::default();
        let mut has_bad_checksum = false;
        let mut offset = 0;
        while let Some(header) = Header::parse(&bytes[offset..]) {
            let end = offset + HEADER_BYTES + header.value_length;
            if checksum_of(&bytes[offset..end]) == header.checksum {
                ranges.insert(header.key, offset..end);
            } else {
                has_bad_checksum = true;
            }
            offset = end;
        }
        let is_truncated = offset < bytes.len();

        Self {
            path,
            ranges,
            saved_length: bytes.len(),
            is_file_damaged: has_bad_checksum || is_truncated,
            min_bytes_to_compact: MIN_BYTES_TO_COMPACT,
            bytes,
        }
    }

    pub fn get(&self, key: &RecordKey) -> Option<&[u8]> {
        let record = self.ranges.get(key)?;
        Some(&self.bytes[record.start + HEADER_BYTES..record.end])
    }

    /// Adds or replaces a value in memory. A value of 4 GiB or more is not cached.
    pub fn insert(&mut self, key: RecordKey, value: &[u8]) {
        let Ok(value_length) = u32::try_from(value.len()) else {
            return;
        };

        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; CHECKSUM_BYTES]);
        self.bytes.extend_from_slice(&value_length.to_le_bytes());
        self.bytes.extend_from_slice(&key);
        self.bytes.extend_from_slice(value);

        let record = &mut self.bytes[start..];
        let checksum = checksum_of(record);
        record[..CHECKSUM_BYTES].copy_from_slice(&checksum.to_le_bytes());

        self.ranges.insert(key, start..self.bytes.len());
    }

    /// Writes the inserted values to disk. If the file has grown too large, every record that is
    /// not among `keys_in_use` is dropped.
    pub fn save(&mut self, keys_in_use: impl IntoIterator<Item = RecordKey>) {
        if self.saved_length == self.bytes.len() {
            return;
        }

        let ranges_in_use: HashMap<RecordKey, Range<usize>> = keys_in_use
            .into_iter()
            .filter_map(|key| Some((key, self.ranges.get(&key)?.clone())))
            .collect();
        let bytes_in_use: usize = ranges_in_use.values().map(Range::len).sum();
        let max_bytes = self
            .min_bytes_to_compact
            .max(MAX_GROWTH_FACTOR * bytes_in_use);
        let is_too_large = self.bytes.len() > max_bytes;
        if is_too_large {
            self.ranges = ranges_in_use;
        }

        let result = if is_too_large || self.is_file_damaged {
            self.compact();
            self.rewrite_file()
        } else {
            self.append_to_file()
        };
        if let Err(error) = result {
            tracing::debug!("a cache is not kept: {error:#}");
        }

        self.saved_length = self.bytes.len();
        self.is_file_damaged = false;
    }

    /// Drops all bytes but those of the records in `ranges`.
    fn compact(&mut self) {
        let old_bytes = std::mem::take(&mut self.bytes);
        for range in self.ranges.values_mut() {
            let new_start = self.bytes.len();
            self.bytes.extend_from_slice(&old_bytes[range.clone()]);
            *range = new_start..self.bytes.len();
        }
    }

    fn rewrite_file(&self) -> Result<()> {
        let _lock = self.lock_for_writing()?;
        write_atomically(&self.path, &self.bytes)
    }

    fn append_to_file(&self) -> Result<()> {
        let _lock = self.lock_for_writing()?;
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        file.write_all(&self.bytes[self.saved_length..])?;
        Ok(())
    }

    fn lock_for_writing(&self) -> Result<File> {
        if let Some(folder) = self.path.parent() {
            create_private_folder(folder)?;
        }
        lock_file(&self.path.with_extension("lock"))
    }
}

/// The part of a record that comes before its value.
struct Header {
    checksum: u32,
    value_length: usize,
    key: RecordKey,
}

impl Header {
    /// Reads the header at the start of `bytes`. Returns `None` unless the whole record is there.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (checksum, rest) = bytes.split_first_chunk()?;
        let (value_length, rest) = rest.split_first_chunk()?;
        let (key, rest) = rest.split_first_chunk()?;

        let header = Self {
            checksum: u32::from_le_bytes(*checksum),
            value_length: u32::from_le_bytes(*value_length) as usize,
            key: *key,
        };
        (header.value_length <= rest.len()).then_some(header)
    }
}

/// Computes the checksum of a whole `record`, which covers all but the checksum itself.
fn checksum_of(record: &[u8]) -> u32 {
    crc32fast::hash(&record[CHECKSUM_BYTES..])
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const RECORD_COUNT: u8 = 20;

    fn key(number: u8) -> RecordKey {
        [number; 20]
    }

    fn value(number: u8) -> Vec<u8> {
        vec![number; number.into()]
    }

    /// Checks the records that the file at `path` has, and adds those that it lacks.
    fn check_and_fill(path: &Path) {
        let mut records = RecordCache::open(path.into());
        for number in 0..RECORD_COUNT {
            match records.get(&key(number)) {
                Some(cached_value) => assert_eq!(cached_value, value(number)),
                None => records.insert(key(number), &value(number)),
            }
        }
        records.save([]);
    }

    fn damage(path: &Path, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = fs::read(path).unwrap();
        let offset = random.usize(..bytes.len());
        match random.u8(..3) {
            0 => bytes[offset] ^= 1 << random.u8(..8),
            1 => bytes.truncate(offset),
            _ => bytes.insert(offset, random.u8(..)),
        }
        fs::write(path, bytes).unwrap();
    }

    #[test]
    fn damage_is_a_miss_and_the_next_save_repairs_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("records");
        for seed in 0..300 {
            check_and_fill(&path);

            let records = RecordCache::open(path.clone());
            for number in 0..RECORD_COUNT {
                assert!(records.get(&key(number)).is_some(), "seed {seed}");
            }

            damage(&path, seed);
        }
    }

    #[test]
    fn a_file_that_is_too_large_keeps_only_what_is_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let mut records = RecordCache::open(folder.path().join("records"));
        records.insert(key(1), &vec![0; MIN_BYTES_TO_COMPACT]);
        records.insert(key(2), b"kept");
        records.save([key(2)]);

        let records = RecordCache::open(records.path);
        assert_eq!(records.get(&key(1)), None);
        assert_eq!(records.get(&key(2)), Some(&b"kept"[..]));
    }
}
