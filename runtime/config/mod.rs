//! Turns flags, variables and settings files into one validated [`Settings`].
//!
//! When several sources give a setting, the first of these wins:
//!
//! 1. the flags ([`Flags`]),
//! 2. the environment, and then `.env` (`variables`),
//! 3. the repository's `patchproof.toml`, and then its `skills.sh` ([`RepositorySettings`]),
//! 4. the user's `config.toml` (`user`).
//!
//! [`Settings::load`] is the place to start reading. The repository's files are read later, once
//! the repository has been opened.
//!
//! Serde's errors for a settings file name the structs that it is read into, and list their keys in
//! order. Renaming such a struct or reordering its fields therefore changes what users see.

mod budget;
mod collector;
mod dotenv;
mod embeddings;
mod flags;
mod fleet;
mod github_access;
mod model_endpoint;
mod paths;
mod policy;
mod repository;
mod repository_limits;
mod server;
mod settings;
mod skill_servers;
mod skills_file;
mod sources;
#[cfg(test)]
mod tests;
mod toml_file;
mod user;
mod variable_names;
mod variables;

pub use budget::Budget;
pub use collector::Collector;
pub use flags::{Flags, Limits};
pub use fleet::DEFAULT_QUEUE;
#[cfg(feature = "fleet")]
pub use fleet::FleetSettings;
pub use paths::StoragePaths;
pub use policy::{ChangeDescription, Policy};
pub use repository::{RepositorySettings, SETTINGS_FILES, TOML_FILE};
pub use server::{OAuthClient, ServerSettings};
pub use settings::Settings;
pub use variable_names::is_credential;
