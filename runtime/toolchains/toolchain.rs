//! The toolchain that was chosen for a project, and how to tell its commands and its user.

use super::fetch::FetchProblem;
use super::installation::{Installation, Origin};
use super::installed::expose;
use crate::plugin::types::recipes::{SourceKind, ToolchainRequest};
use crate::sandbox::is_system_path;
use crate::skills::{HostAccess, VersionedToolchain};

const GET_MICROMAMBA: &str = "Install that version, or install micromamba so that Patchproof can \
    fetch it: `\"${SHELL}\" <(curl -L micro.mamba.pm/install.sh)`.";

/// One toolchain of a project.
#[derive(Debug, Clone)]
pub struct Toolchain {
    pub name: String,
    /// This is `None` if the repository does not say which version it needs.
    pub request: Option<ToolchainRequest>,
    pub(super) definition: VersionedToolchain,
    /// This is `None` if there is none, or if the default was taken without a look at it.
    pub(super) installation: Option<Installation>,
    /// If no installation fits, this says why none was fetched.
    pub(super) problem: Option<FetchProblem>,
    /// This is true if a version would be fetched, and the caller only wanted to know that.
    pub(super) awaits_fetch: bool,
}

impl Toolchain {
    /// Gives commands this toolchain in place of the default one.
    pub fn add_to(&self, access: &mut HostAccess) {
        let Some(Installation {
            folder: Some(folder),
            origin,
            ..
        }) = &self.installation
        else {
            return;
        };
        expose(access, &self.definition, folder, origin);

        let programs = folder.join("bin");
        if *origin == Origin::Default && is_system_path(&programs) {
            // That folder is on `PATH` already, and at its front would hide the user's programs.
        } else if self.request.is_some() || access.has_program(&self.definition.program) {
            access.path.insert(0, programs);
        } else {
            // A fetched build tool brings its own compiler, which must not hide the project's.
            access.path.push(programs);
        }
    }

    /// Returns the variable that tells set-up to keep to this version, if a person has pinned it.
    pub fn pin_variable(&self) -> Option<(String, String)> {
        let request = self.request.as_ref()?;
        (request.source.kind > SourceKind::Manifest).then(|| self.flag_variable("PINNED"))
    }

    /// Returns the variable that tells set-up that this toolchain was fetched, and so lacks the
    /// system's settings.
    pub fn fetch_variable(&self) -> Option<(String, String)> {
        let origin = &self.installation.as_ref()?.origin;
        matches!(origin, Origin::Fetched(_)).then(|| self.flag_variable("FETCHED"))
    }

    fn flag_variable(&self, suffix: &str) -> (String, String) {
        let name = format!("PATCHPROOF_{}_{suffix}", self.name.to_uppercase());
        (name, "1".into())
    }

    /// Returns whether tests that ran with this toolchain also speak for a tree that asks for
    /// `wanted`. That is so if it asks for the same, or if this is a version that it asks for.
    pub fn serves_for(&self, wanted: &Self) -> bool {
        let Some(request) = wanted.request.as_ref().filter(|_| self.name == wanted.name) else {
            return false;
        };
        // Without a request, the default was taken and never asked for its version.
        let default = wanted.installation.as_ref();
        let default = default.filter(|installation| installation.is_default());
        let fits = |installation: &Installation| installation.fits_any(&request.versions);
        self.wanted_versions() == wanted.wanted_versions()
            || self.installation.as_ref().or(default).is_some_and(fits)
    }

    /// Returns whether a download went wrong, which may work at the next try.
    pub fn has_fetch_failed(&self) -> bool {
        matches!(self.problem, Some(FetchProblem::Failed(_)))
    }

    /// Describes what commands get, for use in a cache key.
    pub fn identity(&self) -> String {
        format!("{:?}", self.installation)
    }

    /// Returns the name and the version, with where that is from.
    pub fn describe(&self) -> String {
        let name = &self.name;
        match &self.installation {
            _ if self.awaits_fetch => format!("{name} {}, to be fetched", self.wanted_versions()),
            None if self.problem.is_some() => format!("{name}, which is missing"),
            None => format!("{name}, as installed"),
            Some(installation) => match installation.origin {
                Origin::Fetched(_) => format!("{name} {}, from conda-forge", installation.version),
                _ => format!("{name} {}, installed", installation.version),
            },
        }
    }

    /// Returns the versions that will do, in the notation of patchproof.toml.
    pub fn wanted_versions(&self) -> String {
        match &self.request {
            Some(request) => request.versions.join(" || "),
            None => "*".into(),
        }
    }

    /// Returns whether another version is used than the repository asks for. A toolchain that is
    /// missing altogether matters only if the tests then do not run.
    pub fn is_substitute(&self) -> bool {
        self.problem.is_some() && self.installation.is_some()
    }

    /// If the project did not get what it needs, returns a sentence that says so.
    pub fn mismatch(&self) -> Option<String> {
        let name = &self.name;
        let reason = match self.problem.as_ref()? {
            FetchProblem::NoPackage => "there is no package of it to fetch".into(),
            FetchProblem::SwitchedOff => "fetch_toolchains is off".into(),
            FetchProblem::Container => "a container has only its image's toolchains".into(),
            FetchProblem::NoMicromamba => "micromamba is not installed".into(),
            FetchProblem::NoSuchVersion => "conda-forge does not have it".into(),
            FetchProblem::Failed(message) => format!("fetching it failed ({message})"),
        };
        let need = match &self.request {
            Some(request) => {
                let versions = self.wanted_versions();
                format!("{} asks for {name} {versions}", request.source.place)
            }
            None => format!("The project needs {name}"),
        };
        Some(match &self.installation {
            Some(installation) => {
                format!(
                    "{need}, but {} was used, since {reason}.",
                    installation.version
                )
            }
            None => format!("{need}, which is not installed, and {reason}."),
        })
    }

    /// If the project did not get what it needs, says so and says what the user can do.
    pub fn hint(&self) -> Option<String> {
        let next_step = match self.problem.as_ref()? {
            FetchProblem::NoMicromamba => GET_MICROMAMBA,
            FetchProblem::Container => "Name an image that has it with --image.",
            FetchProblem::Failed(_) => "Check the network, or install that version.",
            _ => "Install that version, or name another under `toolchains` in patchproof.toml.",
        };
        Some(format!("{} {next_step}", self.mismatch()?))
    }
}
