//! Turns what a skill.toml asks for into the folders and variables of this machine that the skill's
//! commands may see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::host_environment::HostEnvironment;
use super::manifest::{Setup, Toolchain};
use crate::sandbox::{Access, Job, SYSTEM_PATH, Sandbox, is_system_path};
use crate::workspace::Scratch;

const MAX_SCRATCH_JOB_OUTPUT_BYTES: usize = 3000;

/// Every set-up that has the network gets the user's proxy and certificate settings.
const NETWORK_VARIABLES: [&str; 11] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
];

/// A program needs these folders of its installation. The installation as a whole stays hidden,
/// because settings and credentials may lie beside them.
const INSTALLATION_FOLDERS: [&str; 5] = ["bin", "lib", "lib64", "libexec", "include"];

/// What one skill's sandboxed commands get from this machine.
#[derive(Clone, Default)]
pub struct HostAccess {
    /// Commands may read these files and folders, as well as the system's.
    pub readable_paths: Vec<PathBuf>,
    /// These are the folders of `PATH`, in order.
    pub path: Vec<PathBuf>,
    pub variables: BTreeMap<String, String>,
    /// This says whether commands may use the network.
    pub network: bool,
}

impl HostAccess {
    /// Gives access to the system's programs, and to nothing of the user's.
    pub(super) fn system_only() -> Self {
        let mut access = Self::default();
        access.add_system_path();
        access
    }

    /// Gives access to the user's installation of `toolchain`, ahead of the system's programs.
    pub(super) fn for_toolchain(toolchain: &Toolchain, host: &HostEnvironment) -> Self {
        let mut access = Self::default();
        for pattern in &toolchain.folders {
            access.readable_paths.extend(host.expand_wildcard(pattern));
        }

        access.variables = host.select_variables(toolchain.variables.iter().map(String::as_str));
        for (variable, default_folder) in &toolchain.homes {
            access.add_home_variable(variable, default_folder, host);
        }

        for name in &toolchain.programs {
            // Use the real file, because the first on `PATH` may be a link in the user's checkout.
            if let Some(program) = host.find_program(name)
                && let Ok(program) = program.canonicalize()
            {
                access.add_program(&program, &toolchain.parts, host);
            }
        }

        for folder in host.path_folders() {
            if access.can_read(&folder) {
                access.path.push(folder);
            }
        }
        access.add_system_path();
        access
    }

    /// Gives access to one program of the user's and to the network, with the user's `variables`.
    pub fn for_download(
        program: &Path,
        variables: &[&str],
        host: &HostEnvironment,
        sandbox: &Sandbox,
    ) -> Self {
        let mut access = Self::default();
        access.add_program(program, &[], host);
        access.add_system_path();

        let setup = Setup {
            variables: variables.iter().map(|name| name.to_string()).collect(),
            ..Setup::default()
        };
        access.allow_network(&setup, host, sandbox);
        access
    }

    /// Returns whether a folder of the commands' `PATH` has a file called `name`.
    pub fn has_program(&self, name: &str) -> bool {
        self.path.iter().any(|folder| folder.join(name).is_file())
    }

    /// Returns all the environment variables of a command: these, and the few that every command
    /// gets.
    pub fn command_variables(&self, scratch: &Scratch) -> BTreeMap<String, String> {
        let to_string = |path: &Path| path.to_string_lossy().into_owned();

        let mut search_path: Vec<String> = Vec::new();
        for folder in &self.path {
            let folder = to_string(folder);
            if !search_path.contains(&folder) {
                search_path.push(folder);
            }
        }

        // The grant may override these two defaults.
        let mut variables = BTreeMap::new();
        variables.insert("LANG".into(), "C.UTF-8".into());
        // Under Landlock, /etc/gitconfig exists but cannot be read, which would make git give up.
        variables.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());

        variables.extend(self.variables.clone());
        variables.extend([
            ("PATH".into(), search_path.join(":")),
            ("HOME".into(), to_string(&scratch.home())),
            ("TMPDIR".into(), to_string(&scratch.temporary())),
        ]);
        variables
    }

    /// Describes a command that needs no repository, and that starts in an empty home folder.
    pub fn job_in_scratch(
        &self,
        command: Vec<String>,
        scratch: &Scratch,
        timeout: Duration,
    ) -> Job {
        Job {
            command,
            folder: scratch.home(),
            variables: self.command_variables(scratch),
            access: Access {
                readable: self.readable_paths.clone(),
                writable: scratch.folders().into(),
                substitutes: BTreeMap::new(),
                network: self.network,
            },
            timeout,
            output_limit: MAX_SCRATCH_JOB_OUTPUT_BYTES,
            result_lines: None,
        }
    }

    /// Adds the network, with the variables and files that configure mirrors, proxies and
    /// certificates.
    pub(super) fn allow_network(
        &mut self,
        setup: &Setup,
        host: &HostEnvironment,
        sandbox: &Sandbox,
    ) {
        self.network = true;

        let variable_names = setup.variables.iter().map(String::as_str);
        let variables = host.select_variables(variable_names.chain(NETWORK_VARIABLES));

        // A variable may name files, such as a certificate bundle or a local mirror.
        let paths_in_variables = variables
            .values()
            .flat_map(|value| value.split_whitespace())
            .map(|word| word.trim_start_matches("file://"))
            .filter(|word| word.starts_with('/'));
        // Files in the user's home appear in set-up's home instead; see `home_files`.
        let files_outside_home = setup
            .files
            .iter()
            .map(String::as_str)
            .filter(|file| !file.starts_with('~'));

        for pattern in paths_in_variables.chain(files_outside_home) {
            let Some(path) = host.expand_path(pattern) else {
                continue;
            };
            // This machine's system folders are visible already, except in a container.
            if sandbox.is_container() || !is_system_path(&path) {
                self.readable_paths.push(path);
            }
        }
        self.variables.extend(variables);
    }

    fn can_read(&self, path: &Path) -> bool {
        is_system_path(path)
            || self
                .readable_paths
                .iter()
                .any(|folder| path.starts_with(folder))
    }

    fn add_system_path(&mut self) {
        self.path.extend(SYSTEM_PATH.map(PathBuf::from));
    }

    /// Sets `variable` to the folder that the user set it to, or else to `default_folder`, and
    /// makes that folder readable. Commands have a fresh home, so they would not find the default.
    fn add_home_variable(&mut self, variable: &str, default_folder: &str, host: &HostEnvironment) {
        let folder = host
            .expand_path(&format!("${variable}"))
            .or_else(|| host.expand_path(default_folder));
        let Some(folder) = folder else {
            return;
        };

        let value = folder.to_string_lossy().into_owned();
        self.variables.insert(variable.to_owned(), value);
        if !is_system_path(&folder) {
            self.readable_paths.push(folder);
        }
    }

    /// Makes a program and its installation readable, and puts its folder on `PATH`.
    fn add_program(&mut self, program: &Path, extra_folders: &[String], host: &HostEnvironment) {
        let Some(program_folder) = program.parent() else {
            return;
        };

        if !self.can_read(program) {
            match installation_prefix(program_folder, host) {
                Some(prefix) => {
                    let extra_folders = extra_folders.iter().map(String::as_str);
                    for name in INSTALLATION_FOLDERS.into_iter().chain(extra_folders) {
                        self.readable_paths.push(prefix.join(name));
                    }
                }
                None => self.readable_paths.push(program.to_owned()),
            }
            self.readable_paths.retain(|path| path.exists());
        }

        // A system program is still found through the link that led to it. Putting its folder first
        // on `PATH` would hide the user's versions of other programs.
        if !is_system_path(program) {
            self.path.push(program_folder.to_owned());
        }
    }
}

/// Returns `PREFIX` for a program in `PREFIX/bin`, if that looks like a separate installation.
fn installation_prefix<'a>(program_folder: &'a Path, host: &HostEnvironment) -> Option<&'a Path> {
    if !program_folder.ends_with("bin") {
        return None;
    }
    let prefix = program_folder.parent()?;

    // A program in ~/bin or ~/.local/bin shares its prefix with the user's personal files.
    let home = host.expand_path("~").unwrap_or_default();
    let holds_personal_files = home.starts_with(prefix) || prefix == home.join(".local");
    (!holds_personal_files).then_some(prefix)
}

/// Returns each file of `setup.files` that exists in the user's home, as its path relative to the
/// home and its absolute path.
pub fn home_files(setup: &Setup, host: &HostEnvironment) -> Vec<(PathBuf, PathBuf)> {
    let mut files = Vec::new();
    for pattern in &setup.files {
        if let Some(relative_path) = pattern.strip_prefix("~/")
            && let Some(absolute_path) = host.expand_path(pattern)
        {
            files.push((relative_path.into(), absolute_path));
        }
    }
    files
}
