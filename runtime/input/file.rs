//! Reading a file from disk within a size limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::encoding::decode;
use super::size_limit::{MAX_TEXT_BYTES, too_large_message};

/// Reads a file, and fails if it is larger than `max_bytes`.
///
/// Reading stops just past the limit, so an endless file such as `/dev/zero` is refused as quickly
/// as a large one.
pub fn read(path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
    read_within_limit(File::open(path)?, max_bytes)
}

/// Works like [`read`], but takes the path `-` to mean standard input.
pub fn read_file_or_standard_input(path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_within_limit(io::stdin(), max_bytes);
    }
    read(path, max_bytes)
}

fn read_within_limit(source: impl Read, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes {
        return Err(io::Error::other(too_large_message(max_bytes)));
    }
    Ok(bytes)
}

/// Reads and decodes a text file. The error completes "cannot use FILE: ".
pub fn read_text(path: &Path) -> Result<String, String> {
    let bytes = read(path, MAX_TEXT_BYTES).map_err(|error| error.to_string())?;
    decode(&bytes)
}
