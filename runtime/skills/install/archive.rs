//! Unpacks a download: a zip, a tar, a gzipped tar, or a single SKILL.md.
//!
//! It all happens in memory, so a download that is refused leaves nothing behind.

use std::io::{Cursor, Read};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::package::{FileCollector, MAX_PACKAGE_BYTES, MAX_PACKAGE_MIB, PERMISSION_BITS};
use crate::skills::document::Document;
use crate::skills::folder::{DOCUMENT_FILE, Folder, MemoryFile, MemoryFiles};
use crate::workspace::TreeEntry;

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_POSITION: Range<usize> = 257..262;

/// Headers and skipped entries are decompressed too, so a tar's whole stream needs a limit as well.
const MAX_TAR_STREAM_BYTES: u64 = 2 * MAX_PACKAGE_BYTES as u64;

/// Returns the files of an archive, or a folder with just a SKILL.md if that is what `bytes` are.
pub fn unpack_download(bytes: Vec<u8>) -> Result<Folder> {
    let files = match unpack_archive(&bytes)? {
        Some(files) => files,
        None => wrap_single_document(bytes)?,
    };
    Ok(Folder::in_memory(Arc::new(files)))
}

/// Returns `None` if `bytes` are not an archive of any known format.
fn unpack_archive(bytes: &[u8]) -> Result<Option<MemoryFiles>> {
    let files = if bytes.starts_with(ZIP_MAGIC) {
        unpack_zip(bytes)
    } else if bytes.starts_with(GZIP_MAGIC) {
        unpack_tar(flate2::read::GzDecoder::new(bytes))
    } else if bytes.get(TAR_MAGIC_POSITION) == Some(TAR_MAGIC) {
        unpack_tar(bytes)
    } else {
        return Ok(None);
    };
    files.map(Some).context("the archive is refused")
}

fn wrap_single_document(bytes: Vec<u8>) -> Result<MemoryFiles> {
    ensure!(
        Document::parse(&bytes).description.is_some(),
        "it is neither a zip or tar archive nor a SKILL.md with a description"
    );
    let file = MemoryFile {
        bytes,
        mode: TreeEntry::FILE,
    };
    Ok(MemoryFiles::from([(DOCUMENT_FILE.into(), file)]))
}

fn unpack_zip(bytes: &[u8]) -> Result<MemoryFiles> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut collector = FileCollector::default();
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        if entry.is_dir() {
            continue;
        }
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        collector.add(&name, entry.unix_mode().unwrap_or(0), entry)?;
    }
    Ok(collector.finish())
}

fn unpack_tar(reader: impl Read) -> Result<MemoryFiles> {
    let mut archive = tar::Archive::new(reader.take(MAX_TAR_STREAM_BYTES));
    let mut collector = FileCollector::default();
    for entry in archive.entries()? {
        let entry = entry?;
        let entry_type = entry.header().entry_type();
        if entry_type.is_dir() || entry_type.is_pax_global_extensions() {
            continue;
        }
        ensure!(
            entry.size() <= MAX_PACKAGE_BYTES as u64,
            "it holds over {MAX_PACKAGE_MIB} MiB"
        );

        // Anything but a regular file is passed on as a link, which the collector refuses.
        let mode = if entry_type.is_file() {
            entry.header().mode()? & PERMISSION_BITS
        } else {
            TreeEntry::LINK
        };
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        collector.add(&name, mode, entry)?;
    }
    Ok(collector.finish())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// Damaging one byte of this path can make it absolute, or give it a `..` part.
    const PATH: &str = "a/.x/SKILL.md";
    const TEXT: &[u8] = b"text";

    fn sample_zip() -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(PATH, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(TEXT).unwrap();
        zip.finish().unwrap().into_inner()
    }

    fn sample_tar() -> Vec<u8> {
        let mut header = tar::Header::new_ustar();
        header.set_size(TEXT.len() as u64);
        header.set_mode(0o644);

        let mut tar = tar::Builder::new(Vec::new());
        tar.append_data(&mut header, PATH, TEXT).unwrap();
        tar.into_inner().unwrap()
    }

    #[test]
    fn a_damaged_archive_never_panics_or_leads_out_of_its_folder() {
        for archive in [sample_zip(), sample_tar()] {
            let files = unpack_archive(&archive).unwrap().unwrap();
            assert_eq!(files[PATH].bytes, TEXT);

            for seed in 0..3000 {
                let mut random = fastrand::Rng::with_seed(seed);
                let mut damaged_archive = archive.clone();
                // A tar is only padding after its 512-byte header and the text.
                let position = random.usize(..archive.len().min(520));
                damaged_archive[position] = [b'.', b'/', 0, random.u8(..)][random.usize(..4)];

                let Ok(Some(files)) = unpack_archive(&damaged_archive) else {
                    continue;
                };
                let mut parts = files.keys().flat_map(|path| path.split('/'));
                assert!(parts.all(|part| !["", ".."].contains(&part)));
            }
        }
    }
}
