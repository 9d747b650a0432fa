//! Finds the installations of a toolchain that this machine has, and asks each for its version.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::installation::{Installation, Origin};
use super::version::Version;
use crate::sandbox::Sandbox;
use crate::skills::{HostAccess, HostEnvironment, VersionedToolchain};
use crate::workspace::Scratch;
use crate::{digest, store};

const PROBE_TIMEOUT: Duration = Duration::from_secs(60);
/// The probe prints this at the start of the line with the installation's folder.
const FOLDER_MARK: &str = "patchproof-folder ";

/// Runs a skill's commands for one toolchain in the sandbox, outside any repository.
pub(super) struct Prober<'a> {
    pub definition: &'a VersionedToolchain,
    /// This is what the skill's commands get from the machine.
    pub access: &'a HostAccess,
    pub sandbox: &'a Sandbox,
    pub cache_folder: &'a Path,
}

impl Prober<'_> {
    /// Returns the installation that the commands' `PATH` leads to, if it works.
    pub fn find_default(&self) -> Result<Option<Installation>> {
        let mut script = self.definition.print_version.clone();
        if let Some(print_folder) = &self.definition.print_folder {
            script += &format!("\necho \"{FOLDER_MARK}$({print_folder})\"");
        }
        let Some(output) = self.run(&script, self.access)? else {
            return Ok(None);
        };

        let (version_text, folder) = output.split_once(FOLDER_MARK).unwrap_or((&output, ""));
        let folder = Some(PathBuf::from(folder.trim())).filter(|folder| folder.is_absolute());
        Ok(installation_of(version_text, folder, Origin::Default))
    }

    /// Returns the working installations in the folders that the skill lists.
    pub fn find_others(&self, host: &HostEnvironment) -> Result<Vec<Installation>> {
        let mut installations = Vec::new();
        for pattern in &self.definition.installed {
            for folder in host.expand_wildcard(pattern) {
                installations.extend(self.inspect(&folder, Origin::Installed)?);
            }
        }
        Ok(installations)
    }

    /// Returns the installation in `folder`, if it works. A machine may have dozens, so the answer
    /// is cached for as long as the program's file stays the same.
    pub fn inspect(&self, folder: &Path, origin: Origin) -> Result<Option<Installation>> {
        let program = folder.join("bin").join(&self.definition.program);
        let (Ok(metadata), Ok(folder)) = (program.metadata(), folder.canonicalize()) else {
            return Ok(None);
        };
        let script = &self.definition.print_version;
        let facts = (&folder, metadata.modified().ok(), metadata.len(), script);
        let versions_folder = store::create_private_folder(&self.cache_folder.join("versions"))?;
        let cache_path = versions_folder.join(digest::sha256_hex([format!("{facts:?}")]));

        let mut access = self.access.clone();
        access.path.insert(0, folder.join("bin"));
        expose(&mut access, self.definition, &folder, &origin);
        let output = store::read_or_build(&cache_path, || {
            let output = self.run(script, &access)?;
            Ok(output.context("it does not work")?.into_bytes())
        });
        self.sandbox.interrupt.check()?;

        let output = String::from_utf8_lossy(&output.unwrap_or_default()).into_owned();
        Ok(installation_of(&output, Some(folder), origin))
    }

    /// Returns what `script` prints, if it succeeds.
    fn run(&self, script: &str, access: &HostAccess) -> Result<Option<String>> {
        let scratch = Scratch::new()?;
        let command = ["sh", "-ec", script].map(String::from).into();
        let job = access.job_in_scratch(command, &scratch, PROBE_TIMEOUT);
        let finished = self.sandbox.run(&job)?;
        self.sandbox.interrupt.check()?;
        Ok((finished.status == Some(0)).then_some(finished.output))
    }
}

/// Lets commands read the installation in `folder`, and sets the variable that names it.
pub(super) fn expose(
    access: &mut HostAccess,
    definition: &VersionedToolchain,
    folder: &Path,
    origin: &Origin,
) {
    match origin {
        // The skill's `[toolchain]` table has said which parts of it may be read.
        Origin::Default => return,
        Origin::Installed => access.readable_paths.push(folder.into()),
        Origin::Fetched(prefix) => access.readable_paths.push(prefix.clone()),
    }
    if let Some(name) = &definition.home_variable {
        let value = folder.to_string_lossy().into_owned();
        access.variables.insert(name.clone(), value);
    }
}

fn installation_of(output: &str, folder: Option<PathBuf>, origin: Origin) -> Option<Installation> {
    Some(Installation {
        version: Version::find_in(output)?,
        is_pre_release: Version::is_pre_release_in(output),
        folder,
        origin,
    })
}
