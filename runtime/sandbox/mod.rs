//! The only code that starts a repository's commands.
//!
//! Each command gets a supervisor: this executable, started again, which confines the command and
//! ends its whole process tree. `docs/security.md` says what each backend stops.

mod container;
mod job;
mod launch;
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod linux;
mod output;
mod supervisor;
mod system;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
pub use container::{Container, ContainerSettings};
pub use job::{Access, Finished, Job};
pub use launch::own_executable;
use serde::{Deserialize, Serialize};
pub use supervisor::{SUPERVISOR_ARGUMENT, supervise};
pub use system::{SYSTEM_PATH, is_system};

use crate::failure::{Failure, Kind};
use crate::network::Interrupt;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    #[default]
    Auto,
    Namespaces,
    Landlock,
    Container,
    None,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub choice: Choice,
    /// Landlock has no private loopback, so tests that need one get the host's network or none.
    pub allow_tcp: bool,
    /// Use no Landlock feature newer than this version.
    pub landlock_abi: Option<u8>,
    /// Where the user's `PATH` has bubblewrap.
    pub bubblewrap: Option<PathBuf>,
    /// Where it has Podman or Docker.
    pub container: Option<Container>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Backend {
    Namespaces {
        bubblewrap: PathBuf,
    },
    Landlock {
        abi: u8,
        allow_tcp: bool,
    },
    Container(Container),
    /// For the container engine's own commands.
    Client,
    None,
}

#[derive(Clone)]
pub struct Sandbox {
    backend: Backend,
    /// Raising it stops this sandbox's commands and nothing else.
    pub interrupt: Interrupt,
}

impl Sandbox {
    /// Tries each backend that `options` allow by running a command in it. Also gives the reasons
    /// for which better ones were passed over.
    pub fn probe(options: &Options, interrupt: &Interrupt) -> Result<(Self, Vec<String>)> {
        let candidates = match options.choice {
            Choice::Auto => vec![Choice::Namespaces, Choice::Landlock],
            only => vec![only],
        };
        let mut reasons = Vec::new();
        for choice in candidates {
            match Self::start(choice, options, interrupt) {
                Ok(sandbox) => return Ok((sandbox, reasons)),
                Err(error) if error.is::<Failure>() => return Err(error),
                Err(error) => reasons.push(format!("{choice:?}: {error:#}").to_lowercase()),
            }
            interrupt.check()?;
        }
        Err(Kind::Outside.error(
            format!("no sandbox works here ({})", reasons.join("; ")),
            "Install bubblewrap, or use Linux 6.2 or later for Landlock. `--sandbox container` needs Podman or Docker. \
             `--sandbox none` runs the repository's code unconfined, so use it only on a disposable machine.",
        ))
    }

    fn start(choice: Choice, options: &Options, interrupt: &Interrupt) -> Result<Self> {
        let backend = match (choice, &options.bubblewrap) {
            (Choice::Namespaces | Choice::Auto, Some(path)) => Backend::Namespaces {
                bubblewrap: path.clone(),
            },
            (Choice::Namespaces | Choice::Auto, None) => bail!("bwrap is not installed"),
            (Choice::Landlock, _) => Backend::Landlock {
                abi: linux::usable_landlock_abi(options.landlock_abi)?,
                allow_tcp: options.allow_tcp,
            },
            (Choice::Container, _) => {
                let mut container = options
                    .container
                    .clone()
                    .context("neither podman nor docker is installed")?;
                let Some(image) = container.named_image() else {
                    container.ask(&["version"], interrupt)?;
                    return Ok(Self {
                        backend: Backend::Container(container),
                        interrupt: interrupt.child(),
                    });
                };
                container.use_image(&image, interrupt)?;
                Backend::Container(container)
            }
            (Choice::None, _) => Backend::None,
        };
        let sandbox = Self {
            backend,
            interrupt: interrupt.child(),
        };
        let probe = sandbox.run(&Job::bare(["/bin/sh", "-c", ":"].map(String::from).into()))?;
        ensure!(
            probe.status == Some(0),
            "{}",
            crate::text::headline(&probe.output, 200)
        );
        Ok(sandbox)
    }

    /// Whether commands use an image's toolchains, in place of this machine's.
    pub fn has_own_toolchains(&self) -> bool {
        matches!(self.backend, Backend::Container(_))
    }

    pub fn image_id(&self) -> Option<&str> {
        if let Backend::Container(container) = &self.backend {
            container.image_id.as_deref()
        } else {
            None
        }
    }

    pub fn lacks_image(&self) -> bool {
        self.has_own_toolchains() && self.image_id().is_none()
    }

    pub fn use_image(&mut self, name: &str) -> Result<()> {
        if let Backend::Container(container) = &mut self.backend {
            container.use_image(name, &self.interrupt)
        } else {
            Ok(())
        }
    }

    /// Returns when the command and everything that it started have ended.
    pub fn run(&self, job: &Job) -> Result<Finished> {
        tracing::debug!("running {:?}", job.command);
        launch::run(&self.backend, job, &self.interrupt)
    }

    pub fn name(&self) -> &'static str {
        match self.backend {
            Backend::Namespaces { .. } => "namespaces",
            Backend::Landlock { .. } => "landlock",
            Backend::Container(_) => "container",
            Backend::Client | Backend::None => "none",
        }
    }

    /// Whether commands outside set-up can reach the host's network.
    pub fn allows_network(&self) -> bool {
        matches!(
            self.backend,
            Backend::Landlock {
                allow_tcp: true,
                ..
            } | Backend::None
        )
    }

    /// Whether `message` tells of a socket that this sandbox refused.
    pub fn explains(&self, message: &str) -> bool {
        matches!(self.backend, Backend::Landlock { .. }) && linux::is_refusal(message)
    }
}
