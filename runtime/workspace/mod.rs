//! Handles git and files: the trees that are tested, and the private copy in which commands run.
//!
//! - A [`Checkout`] is the user's clone, which is only ever read.
//! - An [`ObjectStore`] is Patchproof's git directory, which borrows the clone's objects.
//! - A [`Tree`] is one immutable version of the repository's files in that store.
//! - A [`PrivateCopy`] is a folder on disk that holds one tree at a time, for commands to run in.

mod apply;
mod attributes;
mod cache_limit;
mod checkout;
pub mod clean;
mod clone;
mod conversion;
mod copy;
mod damaged_objects;
mod disposable_git;
mod entry;
mod files;
mod git_program;
mod git_tree;
mod glob;
mod hunks;
mod ignore_rules;
mod merge;
mod objects;
mod pack;
mod patch_view;
mod reader;
mod remote;
mod scratch;
mod server_message;
mod submodules;
#[cfg(test)]
mod tests;
mod transport;
mod tree;
mod untracked;
mod whole_folder;
mod working_tree;

pub use apply::apply_patch;
pub use cache_limit::{forget_size, trim_cache};
pub use checkout::Checkout;
pub use clone::clone_repository;
pub use copy::{FileIdentity, Inventory, Overlay, PrivateCopy};
pub use entry::TreeEntry;
pub use files::ConfinedFolder;
pub use git_program::GitProgram;
pub use git2::Oid;
pub use glob::glob_set;
pub use hunks::diff_hunks;
pub use ignore_rules::IgnoreRules;
pub use merge::merge_trees;
pub use objects::ObjectStore;
pub use pack::{pack_changes, unpack_changes};
pub use patch_view::{ChangedFile, changed_files};
pub use remote::{AccessDenied, PushRefused, Remote};
pub use scratch::Scratch;
pub use submodules::load_submodules;
pub use tree::{DEFAULT_CONTEXT_LINES, Tree};
pub use untracked::may_hold_credentials;
pub use whole_folder::{copy_folder, folder_digest, make_empty_folder};
pub use working_tree::{WorkingTree, read_working_tree};
