//! The container backend: Docker or Podman, one container for each command.

mod attend;
mod frame;
mod lend;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
pub use attend::attend;
pub use frame::Frame;
use serde::{Deserialize, Serialize};

use super::{Backend, Job, launch};
use crate::failure::Kind;
use crate::network::Interrupt;
use crate::text;

const TIME_TO_PULL: Duration = Duration::from_secs(1800);
/// What the engine's client needs to find its service, its images and a registry. None of it reaches a container.
const CLIENT_PREFIXES: [&str; 7] = [
    "DOCKER_",
    "CONTAINER",
    "REGISTRY_",
    "XDG_",
    "DBUS_",
    "SSL_",
    "SSH_AUTH_SOCK",
];
const CLIENT_NAMES: [&str; 7] = [
    "PATH",
    "HOME",
    "USER",
    "TMPDIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];

/// `[container]` in config.toml.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContainerSettings {
    pub engine: Option<Engine>,
    pub image: Option<String>,
    memory_mib: Option<NonZeroU32>,
    processes: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Podman,
    Docker,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Container {
    engine: Engine,
    program: PathBuf,
    variables: BTreeMap<String, String>,
    settings: ContainerSettings,
    /// Once the image is on this machine.
    pub image_id: Option<String>,
}

impl Container {
    pub fn new(
        settings: ContainerSettings,
        variables: &BTreeMap<String, String>,
        find: impl Fn(&str) -> Option<PathBuf>,
    ) -> Option<Self> {
        let engines = [(Engine::Podman, "podman"), (Engine::Docker, "docker")].into_iter();
        let mut wanted =
            engines.filter(|(engine, _)| settings.engine.is_none_or(|named| named == *engine));
        let (engine, program) = wanted.find_map(|(engine, name)| Some((engine, find(name)?)))?;
        let mut variables = variables.clone();
        variables.retain(|name, _| {
            CLIENT_NAMES.contains(&&*name.to_uppercase())
                || CLIENT_PREFIXES.iter().any(|own| name.starts_with(own))
        });
        Some(Self {
            engine,
            program,
            variables,
            settings,
            image_id: None,
        })
    }

    pub fn named_image(&self) -> Option<String> {
        self.settings.image.clone()
    }

    /// The last line that the engine's client prints.
    pub fn ask(&self, words: &[&str], interrupt: &Interrupt) -> Result<String> {
        let program = self
            .program
            .to_str()
            .context("the engine's path is not text")?;
        let command = [program, "--log-level=error"]
            .into_iter()
            .chain(words.iter().copied())
            .map(String::from);
        let job = Job {
            variables: self.variables.clone(),
            timeout: TIME_TO_PULL,
            ..Job::bare(command.collect())
        };
        let finished = launch::run(&Backend::Client, &job, interrupt)?;
        let said = text::start(
            finished.output.trim().lines().last().unwrap_or_default(),
            300,
        );
        ensure!(finished.status == Some(0), "{said}");
        Ok(said)
    }

    /// Pulls it if it is missing. From here on its id is used, so that a tag that moves changes nothing in a run.
    pub fn use_image(&mut self, name: &str, interrupt: &Interrupt) -> Result<()> {
        let find = || {
            self.ask(
                &["image", "inspect", "--format={{.Id}}", "--", name],
                interrupt,
            )
        };
        let found = find().or_else(|_| {
            self.ask(&["pull", "--quiet", "--", name], interrupt)
                .and_then(|_| find())
        });
        interrupt.check()?;
        let missing = |error| {
            Kind::Outside.error(
                format!("cannot get the image {name}: {error:#}"),
                "Pull it, or name another with --image.",
            )
        };
        self.image_id = Some(found.map_err(missing)?);
        Ok(())
    }
}
