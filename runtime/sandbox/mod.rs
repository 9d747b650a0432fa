//! Runs a repository's commands in confinement. No other module may start them.
//!
//! Three processes take part in each command:
//!
//! ```text
//! host          Patchproof itself. It collects the output and keeps the deadline (`launch`).
//!  supervisor   This executable, started again. It confines the command, and kills whatever the
//!               command leaves running (`supervisor`).
//!   command     The repository's code.
//! ```
//!
//! The host holds the supervisor's standard input open. When that pipe closes, because the deadline
//! passed or because the host died, the supervisor ends the command.
//!
//! `docs/security.md` says what each backend stops.

mod backend;
mod container;
mod image;
mod job;
mod launch;
#[cfg_attr(not(target_os = "linux"), path = "not_linux.rs")]
mod linux;
mod options;
mod output;
mod process;
mod process_group;
mod supervisor;
mod system;

use anyhow::{Context, Result, bail, ensure};
use backend::Backend;
pub use container::{ContainerBackend, ContainerSettings};
use job::DEFAULT_MEMORY_MIB;
pub use job::{Access, Job, JobOutcome};
pub use launch::current_executable;
pub use options::{BackendChoice, Options};
pub use process::address_space_limit;
pub use supervisor::{SUPERVISOR_ARGUMENT, supervisor_main};
pub use system::{SYSTEM_PATH, is_system_path};

use crate::failure::{Failure, FailureKind};
use crate::network::Interrupt;
use crate::text;

/// How much of a failed probe's output is quoted as the reason.
const MAX_REASON_BYTES: usize = 200;

/// Runs commands under one backend, which is known to work on this machine.
#[derive(Clone)]
pub struct Sandbox {
    backend: Backend,
    /// Raising this interrupt stops this sandbox's commands and nothing else.
    pub interrupt: Interrupt,
}

impl Sandbox {
    /// Finds the best backend that `options` allow, by running a command in each until one works.
    /// Also returns the reason why each better backend was rejected.
    pub fn probe(options: &Options, interrupt: &Interrupt) -> Result<(Self, Vec<String>)> {
        let candidates = match options.choice {
            BackendChoice::Auto => vec![BackendChoice::Namespaces, BackendChoice::Landlock],
            choice => vec![choice],
        };

        let mut reasons = Vec::new();
        for choice in candidates {
            match Self::start(choice, options, interrupt) {
                Ok(sandbox) => return Ok((sandbox, reasons)),
                // A `Failure` has its own hint, which is more useful than the general one below.
                Err(error) if error.is::<Failure>() => return Err(error),
                Err(error) => reasons.push(format!("{choice:?}: {error:#}").to_lowercase()),
            }
            interrupt.check()?;
        }

        Err(FailureKind::External.error(
            format!("no sandbox works here ({})", reasons.join("; ")),
            "Install bubblewrap, or use Linux 6.2 or later for Landlock. \
             `--sandbox container` needs Podman or Docker. \
             `--sandbox none` runs the repository's code unconfined, \
             so use it only on a disposable machine.",
        ))
    }

    /// Sets up one backend and checks that it can run a command.
    fn start(choice: BackendChoice, options: &Options, interrupt: &Interrupt) -> Result<Self> {
        let sandbox = Self {
            backend: prepare_backend(choice, options, interrupt)?,
            interrupt: interrupt.child(),
        };
        // A container cannot run anything until a runner has suggested its image.
        if sandbox.needs_image() {
            return Ok(sandbox);
        }

        let do_nothing = ["/bin/sh", "-c", ":"].map(String::from);
        let probe = sandbox.run(&Job::internal(do_nothing.into()))?;
        ensure!(
            probe.status == Some(0),
            "{}",
            text::first_line(&probe.output, MAX_REASON_BYTES)
        );
        Ok(sandbox)
    }

    /// Whether commands run in a container, and so use its image's toolchains instead of the
    /// host's.
    pub fn is_container(&self) -> bool {
        matches!(self.backend, Backend::Container(_))
    }

    /// The id of the image that commands run in, if this is a container and its image is chosen.
    pub fn image_id(&self) -> Option<&str> {
        match &self.backend {
            Backend::Container(container) => container.image_id.as_deref(),
            _ => None,
        }
    }

    /// Whether [`Self::use_image`] must be called before a command can run.
    pub fn needs_image(&self) -> bool {
        self.is_container() && self.image_id().is_none()
    }

    /// Runs later commands in the image `name`, which is pulled if it is missing. This does nothing
    /// unless the sandbox is a container.
    pub fn use_image(&mut self, name: &str) -> Result<()> {
        if let Backend::Container(container) = &mut self.backend {
            container.image_id = Some(image::resolve_id(container, name, &self.interrupt)?);
        }
        Ok(())
    }

    /// Runs `job`, and returns when the command and everything that it started have ended.
    pub fn run(&self, job: &Job) -> Result<JobOutcome> {
        tracing::debug!("running {:?}", job.command);
        ensure!(
            job.access.substitutes.is_empty() || self.isolates_commands(),
            "this sandbox cannot show a folder at another path"
        );
        launch::run(&self.backend, job, &self.interrupt)
    }

    /// The backend's name, as `--sandbox` spells it.
    pub fn name(&self) -> &'static str {
        match self.backend {
            Backend::Namespaces { .. } => "namespaces",
            Backend::Landlock { .. } => "landlock",
            Backend::Container(_) => "container",
            Backend::EngineClient | Backend::None => "none",
        }
    }

    /// Whether two commands can run at once without meeting, because each has ports, a `/tmp` and
    /// paths of its own.
    pub fn isolates_commands(&self) -> bool {
        matches!(self.backend, Backend::Namespaces { .. })
    }

    /// Describes the backend and its limits, for use in a cache key.
    pub fn identity(&self) -> String {
        match &self.backend {
            Backend::Container(container) => {
                format!("{:?}", (&container.image_id, &container.settings))
            }
            backend => format!("{backend:?}"),
        }
    }

    /// Whether commands can reach the host's network even outside set-up.
    pub fn allows_network(&self) -> bool {
        match self.backend {
            Backend::Landlock { allow_tcp, .. } => allow_tcp,
            Backend::None => true,
            Backend::Namespaces { .. } | Backend::Container(_) | Backend::EngineClient => false,
        }
    }

    /// Whether a test's failure `message` describes a socket that this sandbox refused to open.
    pub fn is_socket_refusal(&self, message: &str) -> bool {
        matches!(self.backend, Backend::Landlock { .. }) && linux::is_socket_refusal(message)
    }
}

/// Gathers what the backend `choice` needs, or fails with the reason why it is unavailable.
fn prepare_backend(
    choice: BackendChoice,
    options: &Options,
    interrupt: &Interrupt,
) -> Result<Backend> {
    let memory_mib = options.memory_mib.map_or(DEFAULT_MEMORY_MIB, u32::from);
    match choice {
        BackendChoice::Namespaces | BackendChoice::Auto => {
            let Some(bubblewrap) = options.bubblewrap.clone() else {
                bail!("bwrap is not installed");
            };
            Ok(Backend::Namespaces {
                bubblewrap,
                memory_mib,
            })
        }
        BackendChoice::Landlock => Ok(Backend::Landlock {
            abi: linux::usable_landlock_abi(options.landlock_abi)?,
            allow_tcp: options.allow_tcp,
            memory_mib,
        }),
        BackendChoice::Container => prepare_container(options, interrupt).map(Backend::Container),
        BackendChoice::None => Ok(Backend::None),
    }
}

/// Obtains the image that the user named. If they named none, only checks that the engine answers.
fn prepare_container(options: &Options, interrupt: &Interrupt) -> Result<ContainerBackend> {
    let mut container = options
        .container
        .clone()
        .context("neither podman nor docker is installed")?;

    match &container.settings.image {
        Some(name) => container.image_id = Some(image::resolve_id(&container, name, interrupt)?),
        None => image::check_engine(&container, interrupt)?,
    }
    Ok(container)
}
