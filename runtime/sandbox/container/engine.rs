//! Finds the container engine, and holds the settings with which it is run.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// These are the engines and their programs, with the preferred one first.
const ENGINES: [(Engine, &str); 2] = [(Engine::Podman, "podman"), (Engine::Docker, "docker")];

/// The engine's client needs variables with these prefixes to find its service, its images and a
/// registry.
const CLIENT_VARIABLE_PREFIXES: [&str; 7] = [
    "DOCKER_",
    "CONTAINER",
    "REGISTRY_",
    "XDG_",
    "DBUS_",
    "SSL_",
    "SSH_AUTH_SOCK",
];
/// The client also needs these variables, in any letter case.
const CLIENT_VARIABLE_NAMES: [&str; 7] = [
    "PATH",
    "HOME",
    "USER",
    "TMPDIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];

/// The `[container]` table of config.toml.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContainerSettings {
    /// Only this engine is used. Without it, the first one that is installed is used.
    pub engine: Option<Engine>,
    /// Commands run in this image. Without it, a runner suggests one.
    pub image: Option<String>,
    /// One command may use this much memory.
    pub memory_mib: Option<NonZeroU32>,
    /// One command may have this many processes at a time.
    pub(super) processes: Option<NonZeroU32>,
}

/// A program that runs containers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Podman,
    Docker,
}

/// An installed engine, with all that is needed to start containers through it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ContainerBackend {
    pub(super) engine: Engine,
    /// This is the path of the engine's client, `podman` or `docker`.
    pub(in crate::sandbox) program: PathBuf,
    /// This is the client's environment. None of it reaches a container.
    pub(in crate::sandbox) variables: BTreeMap<String, String>,
    pub(in crate::sandbox) settings: ContainerSettings,
    /// This is set once an image has been chosen and the engine has it.
    pub(in crate::sandbox) image_id: Option<String>,
}

impl ContainerBackend {
    /// Looks for an engine that `settings` allow, and returns `None` if none is installed.
    /// `find_program` searches the user's `PATH`.
    pub fn find_engine(
        settings: ContainerSettings,
        host_variables: &BTreeMap<String, String>,
        find_program: impl Fn(&str) -> Option<PathBuf>,
    ) -> Option<Self> {
        let (engine, program) = ENGINES
            .into_iter()
            .filter(|(engine, _)| settings.engine.is_none_or(|required| required == *engine))
            .find_map(|(engine, name)| Some((engine, find_program(name)?)))?;

        let mut variables = host_variables.clone();
        variables.retain(|name, _| is_needed_by_client(name));

        Some(Self {
            engine,
            program,
            variables,
            settings,
            image_id: None,
        })
    }
}

fn is_needed_by_client(variable: &str) -> bool {
    let is_listed = CLIENT_VARIABLE_NAMES.contains(&variable.to_uppercase().as_str());
    let has_listed_prefix = CLIENT_VARIABLE_PREFIXES
        .iter()
        .any(|prefix| variable.starts_with(prefix));
    is_listed || has_listed_prefix
}
