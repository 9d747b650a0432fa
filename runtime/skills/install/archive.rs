//! Unpacks a zip, tar or gzipped tar in memory, so that a refused one leaves nothing behind.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::skills::folder::{Contents, LARGEST_FILE};
use crate::workspace::Entry;

/// In an entry's mode, whatever system made the archive.
const KIND_BITS: u32 = 0o170_000;
const REGULAR_FILE: u32 = 0o100_000;
const LINK: u32 = 0o120_000;
pub const MOST_FILES: usize = 1000;
/// Of one skill, and of one archive, packed or not.
pub const MOST_BYTES: usize = LARGEST_FILE;

/// `None` if `bytes` are no archive.
pub fn unpack(bytes: &[u8]) -> Option<Result<Contents>> {
    let unpacked = match bytes {
        [b'P', b'K', 3, 4, ..] => unzip(bytes),
        [0x1f, 0x8b, ..] => untar(flate2::read::GzDecoder::new(bytes)),
        _ if bytes.get(257..262) == Some(b"ustar") => untar(bytes),
        _ => return None,
    };
    Some(unpacked.context("the archive is refused"))
}

#[derive(Default)]
pub struct Unpacking {
    pub contents: Contents,
    size: usize,
}

impl Unpacking {
    /// `mode` is a Unix mode, with or without the file's type.
    pub fn add(&mut self, name: &str, mode: u32, reader: impl Read) -> Result<()> {
        let parts: Vec<&str> = name
            .split(['/', '\\'])
            .filter(|part| !matches!(*part, "" | "."))
            .collect();
        ensure!(
            !name.starts_with(['/', '\\']) && !parts.contains(&"..") && !parts.is_empty(),
            "{name:?} leads out of its folder"
        );
        ensure!(
            matches!(mode & KIND_BITS, 0 | REGULAR_FILE),
            "{name:?} is a link or a special file"
        );
        ensure!(
            self.contents.len() < MOST_FILES,
            "it has over {MOST_FILES} files"
        );
        let path = parts.join("/");
        let nests = |other: &String| {
            Path::new(other).starts_with(&path) || Path::new(&path).starts_with(other)
        };
        ensure!(
            !self.contents.keys().any(nests),
            "it has {name:?} twice, or as a file and as a folder"
        );
        let mut bytes = Vec::new();
        self.size += reader
            .take((MOST_BYTES - self.size) as u64 + 1)
            .read_to_end(&mut bytes)?;
        ensure!(
            self.size <= MOST_BYTES,
            "it holds over {} MiB",
            MOST_BYTES >> 20
        );
        let mode = if mode & 0o100 == 0 {
            Entry::FILE
        } else {
            Entry::EXECUTABLE
        };
        self.contents.insert(path, (bytes, mode));
        Ok(())
    }
}

fn unzip(bytes: &[u8]) -> Result<Contents> {
    let (mut archive, mut unpacking) = (
        zip::ZipArchive::new(Cursor::new(bytes))?,
        Unpacking::default(),
    );
    for at in 0..archive.len() {
        let file = archive.by_index(at)?;
        if !file.is_dir() {
            let name = String::from_utf8_lossy(file.name_raw()).into_owned();
            unpacking.add(&name, file.unix_mode().unwrap_or(0), file)?;
        }
    }
    Ok(unpacking.contents)
}

fn untar(reader: impl Read) -> Result<Contents> {
    // Headers and skipped entries expand too.
    let (mut archive, mut unpacking) = (
        tar::Archive::new(reader.take(2 * MOST_BYTES as u64)),
        Unpacking::default(),
    );
    for entry in archive.entries()? {
        let entry = entry?;
        let (kind, name) = (
            entry.header().entry_type(),
            String::from_utf8_lossy(&entry.path_bytes()).into_owned(),
        );
        if !kind.is_dir() && !kind.is_pax_global_extensions() {
            ensure!(
                entry.size() <= MOST_BYTES as u64,
                "it holds over {} MiB",
                MOST_BYTES >> 20
            );
            let mode = if kind.is_file() {
                entry.header().mode()? & 0o777
            } else {
                LINK
            };
            unpacking.add(&name, mode, entry)?;
        }
    }
    Ok(unpacking.contents)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn no_damage_panics_or_leads_out() {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("a/.x/SKILL.md", zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(b"text").unwrap();
        let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_ustar());
        header.set_size(4);
        header.set_mode(0o644);
        tar.append_data(&mut header, "a/.x/SKILL.md", &b"text"[..])
            .unwrap();

        for whole in [
            zip.finish().unwrap().into_inner(),
            tar.into_inner().unwrap(),
        ] {
            assert_eq!(unpack(&whole).unwrap().unwrap()["a/.x/SKILL.md"].0, b"text");
            for seed in 0..3000 {
                let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), whole.clone());
                let at = random.usize(..bytes.len().min(520));
                bytes[at] = [b'.', b'/', 0, random.u8(..)][random.usize(..4)];
                let contents = unpack(&bytes).and_then(Result::ok).unwrap_or_default();
                assert!(
                    contents
                        .keys()
                        .flat_map(|path| path.split('/'))
                        .all(|part| !["", ".."].contains(&part))
                );
            }
        }
    }
}
