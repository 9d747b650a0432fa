//! The user's settings for the sandbox.

use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::container::ContainerBackend;

// The variants have no doc comments, because clap would print them in `--help`.
/// The backend that the user asks for with `--sandbox` or in config.toml.
///
/// `Auto` tries `Namespaces` and then `Landlock`. It never picks `Container`, or `None`, which
/// confines nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum BackendChoice {
    #[default]
    Auto,
    Namespaces,
    Landlock,
    Container,
    None,
}

/// The user's settings for the sandbox, and the programs on their machine that can provide one.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub choice: BackendChoice,
    /// Whether commands under Landlock may use TCP. Landlock has no private loopback, so a test
    /// that needs one gets either the host's network or no network.
    pub allow_tcp: bool,
    /// The newest Landlock version whose features may be used.
    pub landlock_abi: Option<u8>,
    /// The memory that one command may use outside a container.
    pub memory_mib: Option<NonZeroU32>,
    /// The path of bubblewrap, if it is on the user's `PATH`.
    pub bubblewrap: Option<PathBuf>,
    /// The container engine, if Podman or Docker is on the user's `PATH`.
    pub container: Option<ContainerBackend>,
}
