//! Stores what outlives a run: its journal and files, the server's ledger of runs, and the caches.

mod archive;
pub mod caches;
mod disk;
mod journal;
pub mod ledger;
mod records;
mod resume_notices;
mod run_folders;
pub mod sql;
mod sqlite;
pub mod vectors;

pub use archive::SharedArchive;
#[cfg(feature = "fleet")]
pub use archive::{Archive, RunWriter};
pub use caches::Caches;
pub use disk::{
    IN_USE_LOCK_FILE, create_private_folder, lock_file, mark_in_use, read_or_build,
    write_atomically,
};
pub use journal::{Journal, StoredRun};
pub use records::{RecordCache, RecordKey};
pub use resume_notices::ResumeNotices;
pub use run_folders::RunFolders;
