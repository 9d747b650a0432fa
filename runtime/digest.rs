//! Keys for caches.

use sha2::{Digest, Sha256};

/// The SHA-256 of a sequence, in hexadecimal. Moving a byte from one part to the next changes it.
pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    format!("{:x}", hasher.finalize())
}
