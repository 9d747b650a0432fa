//! The size limit for input files, and the message for a file that exceeds a limit.

const BYTES_PER_MIB: usize = 1 << 20;

/// The size limit for every text file that a user writes.
pub const MAX_TEXT_BYTES: usize = BYTES_PER_MIB;

/// Explains that a file exceeds `max_bytes`. The message completes "cannot use FILE: ".
pub fn too_large_message(max_bytes: usize) -> String {
    format!("it is over the limit of {} MiB", max_bytes / BYTES_PER_MIB)
}
