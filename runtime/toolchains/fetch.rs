//! Fetches a toolchain from conda-forge into the cache, with micromamba in the sandbox.
//!
//! Each list of packages has a folder of its own, so that one package's install script cannot touch
//! another toolchain:
//!
//! ```text
//! lock              is held while a version is fetched
//! in-use.lock       keeps the folder from being removed to make room
//! downloads/        micromamba's cache
//! ID/               one version, with the packages that it needs
//! ID.ready          says that the folder is complete
//! ID.unavailable    says that the channel had no such version
//! ```

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::version::Range;
use crate::sandbox::Sandbox;
use crate::secret::without_url_credentials;
use crate::skills::{HostAccess, HostEnvironment};
use crate::workspace::{Scratch, forget_size, make_empty_folder};
use crate::{digest, store, text};

/// conda writes a folder's path into programs, which have room for only 255 bytes.
const ID_DIGITS: usize = 12;
const READY_EXTENSION: &str = "ready";
const UNAVAILABLE_EXTENSION: &str = "unavailable";
/// A version that the channel lacks is not asked for again until this time has passed.
const UNAVAILABLE_FOR: Duration = Duration::from_secs(24 * 60 * 60);
/// micromamba prints this if the channel can be read, and has no such version.
const NO_SUCH_VERSION: &str = "Could not solve for environment specs";
/// micromamba prints this before the error that ends it.
const FATAL_ERROR_MARK: &str = "critical libmamba";
const MAX_PROBLEM_BYTES: usize = 200;

/// micromamba gets the user's values of these, which name a mirror and its certificates.
const MIRROR_VARIABLES: [&str; 3] = [
    "MAMBA_CHANNEL_ALIAS",
    "MAMBA_SSL_VERIFY",
    "REQUESTS_CA_BUNDLE",
];
const SETTINGS_FILES: [&str; 2] = [".condarc", ".mambarc"];

/// Why a toolchain was not fetched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FetchProblem {
    /// The skill names no package.
    NoPackage,
    /// The user's settings forbid it.
    SwitchedOff,
    /// A container has only the toolchains of its image.
    Container,
    NoMicromamba,
    NoSuchVersion,
    /// This is micromamba's message.
    Failed(String),
}

/// Fetches the versions of one toolchain.
pub(super) struct Fetcher<'a> {
    /// The first package has the toolchain's version.
    pub packages: &'a [String],
    pub host: &'a HostEnvironment,
    pub sandbox: &'a Sandbox,
    pub cache_folder: &'a Path,
    pub timeout: Duration,
}

impl Fetcher<'_> {
    /// Keeps this toolchain's versions in the cache until the returned file is dropped.
    pub fn mark_in_use(&self) -> Result<File> {
        store::mark_in_use(&store::create_private_folder(&self.folder())?)
    }

    /// Returns the folders of the versions that have been fetched before, sorted.
    pub fn fetched_prefixes(&self) -> Vec<PathBuf> {
        let entries = self.folder().read_dir().into_iter().flatten().flatten();
        let mut prefixes: Vec<PathBuf> = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == READY_EXTENSION))
            .filter_map(|marker| marker.with_extension("").canonicalize().ok())
            .collect();
        prefixes.sort();
        prefixes
    }

    /// Returns the program that would fetch, or why nothing can be fetched.
    pub fn find_micromamba(&self) -> Result<PathBuf, FetchProblem> {
        if self.packages.is_empty() {
            return Err(FetchProblem::NoPackage);
        }
        // micromamba's shell hook sets this variable, and need not change `PATH`.
        let hooked_program = self.host.0.get("MAMBA_EXE").map(PathBuf::from);
        let hooked_program = hooked_program.filter(|path| path.ends_with("micromamba"));
        let program = self.host.find_program("micromamba").or(hooked_program);
        let program = program.and_then(|program| program.canonicalize().ok());
        program.ok_or(FetchProblem::NoMicromamba)
    }

    /// Fetches the newest version in `range`, and returns its folder. `announce` gets the request
    /// just before a download starts.
    pub fn fetch(
        &self,
        range: Range,
        announce: &dyn Fn(&str),
    ) -> Result<Result<PathBuf, FetchProblem>> {
        let micromamba = match self.find_micromamba() {
            Ok(program) => program,
            Err(problem) => return Ok(Err(problem)),
        };
        let mut requests = self.packages.to_vec();
        requests[0] += &range.conda_constraint();

        let folder = store::create_private_folder(&self.folder())?;
        let prefix = folder.join(&digest::sha256_hex([&requests[0]])[..ID_DIGITS]);
        let ready_marker = prefix.with_extension(READY_EXTENSION);
        let unavailable_marker = prefix.with_extension(UNAVAILABLE_EXTENSION);

        let _lock = store::lock_file(&folder.join("lock"))?;
        // Another process may have fetched it while this one waited for the lock.
        if ready_marker.exists() && prefix.exists() {
            return Ok(Ok(prefix));
        }
        if is_recent(&unavailable_marker) {
            return Ok(Err(FetchProblem::NoSuchVersion));
        }

        announce(&requests[0]);
        let Some(output) = self.run_micromamba(&micromamba, &prefix, &requests)? else {
            store::write_atomically(&ready_marker, b"")?;
            forget_size(&folder);
            return Ok(Ok(prefix));
        };
        tracing::debug!("micromamba said: {output}");
        if output.contains(NO_SUCH_VERSION) && !has_download_failed(&output) {
            store::write_atomically(&unavailable_marker, b"")?;
            return Ok(Err(FetchProblem::NoSuchVersion));
        }
        let problem = output.rsplit(FATAL_ERROR_MARK).next().unwrap_or_default();
        let words: Vec<&str> = problem.split_whitespace().collect();
        let message = text::truncate(&words.join(" "), MAX_PROBLEM_BYTES);
        Ok(Err(FetchProblem::Failed(message)))
    }

    /// Installs `requests` into `prefix`. Returns what micromamba printed, if it failed.
    fn run_micromamba(
        &self,
        micromamba: &Path,
        prefix: &Path,
        requests: &[String],
    ) -> Result<Option<String>> {
        // An interrupted download may have left a part behind.
        make_empty_folder(prefix)?;
        fs::remove_dir(prefix)?;

        let scratch = Scratch::new()?;
        for name in SETTINGS_FILES {
            for original in self.host.expand_wildcard(&format!("~/{name}")) {
                fs::copy(original, scratch.home().join(name))?;
            }
        }

        let folder = prefix.parent().unwrap_or(prefix);
        let to_string = |path: &Path| path.to_string_lossy().into_owned();
        let mut command = vec![to_string(micromamba)];
        // With `--quiet`, micromamba would not print its errors either.
        let options = "create --yes --override-channels --channel conda-forge";
        command.extend(options.split(' ').map(String::from));
        command.extend(["--root-prefix".into(), to_string(&folder.join("downloads"))]);
        command.extend(["--prefix".into(), to_string(prefix)]);
        command.extend_from_slice(requests);

        let access =
            HostAccess::for_download(micromamba, &MIRROR_VARIABLES, self.host, self.sandbox);
        let mut job = access.job_in_scratch(command, &scratch, self.timeout);
        job.access.writable.push(folder.into());
        let finished = self.sandbox.run(&job)?;
        self.sandbox.interrupt.check()?;

        Ok(match finished.status {
            Some(0) => None,
            Some(_) => Some(without_url_credentials(&finished.output).into_owned()),
            None => Some(format!("it was stopped after {} s", self.timeout.as_secs())),
        })
    }

    fn folder(&self) -> PathBuf {
        let id = digest::sha256_hex([self.packages.join(" ")]);
        self.cache_folder.join(&id[..ID_DIGITS])
    }
}

/// If the channel's index cannot be read, micromamba may go on and find no such version.
fn has_download_failed(output: &str) -> bool {
    ["Download error", "not loaded"]
        .iter()
        .any(|phrase| output.contains(phrase))
}

fn is_recent(marker: &Path) -> bool {
    let modified = marker.metadata().and_then(|metadata| metadata.modified());
    let age = modified.ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age < UNAVAILABLE_FOR)
}
