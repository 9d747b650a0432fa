//! The keys under which the index's records are cached.

use crate::digest;
use crate::store::RecordKey;
use crate::workspace::Oid;

/// Returns the key for what is derived from one git object: a blob's terms, or a commit's summary.
pub fn object_key(id: Oid) -> RecordKey {
    id.as_bytes().first_chunk().copied().unwrap_or_default()
}

/// Returns the key for a file's outline. That depends on the file's contents, on the extension that
/// selects a grammar, and on the extractor's code.
pub fn outline_key(blob: Oid, extension: &str, extractor_digest: &str) -> Option<RecordKey> {
    let hex_digest = digest::sha256_hex([
        blob.as_bytes(),
        extension.as_bytes(),
        extractor_digest.as_bytes(),
    ]);

    // A key is as long as a git id, so `Oid` can decode the hexadecimal digits.
    let hex_key = &hex_digest[..2 * size_of::<RecordKey>()];
    Oid::from_str(hex_key).ok().map(object_key)
}
