//! Stores what outlives a run: its journal and files, the server's ledger of runs, and the caches.

mod archive;
pub mod caches;
mod disk;
mod journal;
pub mod ledger;
mod records;
mod run_folders;
pub mod sql;
mod sqlite;

pub use archive::{Archive, Held, Runs};
pub use caches::Caches;
pub use disk::{cached, lock, private_folder, write_whole};
pub use journal::{Journal, Stored};
pub use records::{Key, Records};
pub use run_folders::Folders;
