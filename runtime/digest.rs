//! Hashing for cache keys and checksums.

use sha2::{Digest, Sha256};

/// Returns the SHA-256 of a sequence of parts, in hexadecimal.
///
/// Each part's length is hashed before the part, so `["ab", "c"]` and `["a", "bc"]` differ.
pub fn sha256_hex<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        let length = part.as_ref().len() as u64;
        hasher.update(length.to_le_bytes());
        hasher.update(part);
    }
    format!("{:x}", hasher.finalize())
}
