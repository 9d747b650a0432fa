//! Installs, updates, removes, restores and discovers skills.
//!
//! Every skill arrives in the same way. `source` parses where it is, and `fetch` downloads it into
//! memory as a `Package`. Only after the package has been checked is it written to disk, with a pin
//! that records its source and its hash.

mod archive;
mod discover;
mod discovery_cache;
mod fetch;
mod installed_skills;
mod installer;
mod lock;
mod package;
mod request;
mod restore;
mod source;
mod web;

pub use discover::{BackgroundDiscovery, TrustedOwners, discover_skills, list_discovered_skills};
pub use installed_skills::InstalledSkills;
pub use installer::{InstallOutcome, Installer};
pub use lock::LOCK_FILE;
pub use restore::restore_pinned_skills;
