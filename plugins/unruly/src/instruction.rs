//! Reads the instruction with which a test chooses how the plugin misbehaves.

use patchproof_sdk::repo;

/// Returns the text of the repository's `unruly.txt`, or an empty string if there is no such file.
pub fn read_instruction() -> String {
    repo::text("", "unruly.txt").unwrap_or_default()
}

/// Splits an instruction such as `hoard 64` into its action and its argument, which may be empty.
pub fn split_instruction(instruction: &str) -> (&str, &str) {
    instruction.split_once(' ').unwrap_or((instruction, ""))
}
