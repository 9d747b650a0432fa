//! Describes one file in a tree.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use git2::Oid;

/// Git looks at no other permission bit.
const OWNER_EXECUTE_BIT: u32 = 0o100;

/// One version of a file: its contents, and whether it is plain, executable or a symbolic link.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TreeEntry {
    /// This git object holds the file's contents, or a link's target.
    pub blob: Oid,
    /// This is git's mode for the file, which is one of the constants on this type.
    pub mode: u32,
}

impl TreeEntry {
    pub const FILE: u32 = 0o100_644;
    pub const EXECUTABLE: u32 = 0o100_755;
    pub const LINK: u32 = 0o120_000;
}

/// A path and the entry that it should have, where `None` means that the file is removed.
pub type FileChange = (PathBuf, Option<TreeEntry>);

/// Returns the mode that git would give a regular file that has this `metadata`.
pub fn regular_file_mode(metadata: &Metadata) -> u32 {
    if metadata.mode() & OWNER_EXECUTE_BIT == 0 {
        TreeEntry::FILE
    } else {
        TreeEntry::EXECUTABLE
    }
}
