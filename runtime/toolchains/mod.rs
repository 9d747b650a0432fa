//! Provides a project's toolchains in the versions that its repository asks for.
//!
//! A skill's `[toolchains.NAME]` table says how to recognise a toolchain and which packages hold it.
//! An installation that the machine has is used if it fits. Otherwise one is fetched from
//! conda-forge into the cache.

mod choose;
mod fetch;
mod installation;
mod installed;
mod provider;
mod toolchain;
mod version;

pub use provider::{Fetching, ToolchainProvider};
pub use toolchain::Toolchain;
