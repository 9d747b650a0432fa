//! The ways in which a supervisor can confine a command.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::container::ContainerBackend;

/// How a command is confined. The host sends this to the supervisor along with each job.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Backend {
    /// Bubblewrap runs the command in new Linux namespaces.
    Namespaces {
        bubblewrap: PathBuf,
        memory_mib: u32,
    },
    /// Version `abi` of Landlock limits the command's files, and seccomp limits its sockets.
    Landlock {
        abi: u8,
        allow_tcp: bool,
        memory_mib: u32,
    },
    /// Podman or Docker runs the command in a new container.
    Container(ContainerBackend),
    /// The command is `podman` or `docker` itself, as when it pulls an image. It is not confined,
    /// and any service that it starts may outlive it.
    #[serde(rename = "Client")]
    EngineClient,
    /// The command is not confined, but it still has a deadline and its processes are cleaned up.
    None,
}
