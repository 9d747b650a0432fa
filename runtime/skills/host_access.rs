//! Turns what a skill asks for into folders and variables of this machine.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Skill;
use crate::sandbox::{SYSTEM_PATH, Sandbox, is_system};

/// Proxy and certificate settings, which every set-up with the network gets.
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
/// The parts of an installation that a program needs. Its settings and credentials lie beside them.
const INSTALLATION: [&str; 5] = ["bin", "lib", "lib64", "libexec", "include"];

/// The user's environment variables.
#[derive(Clone, Default)]
pub struct Host(pub BTreeMap<String, String>);

/// What one skill's commands get from this machine.
#[derive(Clone, Default)]
pub struct Grant {
    pub readable: Vec<PathBuf>,
    /// The folders of `PATH`.
    pub path: Vec<PathBuf>,
    pub variables: BTreeMap<String, String>,
    pub network: bool,
}

impl Host {
    fn path(&self) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(self.0.get("PATH").map_or("", String::as_str))
            .filter(|folder| folder.is_absolute())
    }

    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let runs = |file: &PathBuf| {
            file.metadata()
                .is_ok_and(|m| m.is_file() && m.permissions().mode() & 0o111 != 0)
        };
        self.path().map(|folder| folder.join(name)).find(runs)
    }

    /// An existing path that starts with `/`, `~` or a `$VARIABLE`.
    fn expand(&self, pattern: &str) -> Option<PathBuf> {
        let (first, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let path: PathBuf = match first.strip_prefix('$').or((first == "~").then_some("HOME")) {
            Some(variable) => Path::new(self.0.get(variable)?)
                .join(rest)
                .components()
                .collect(),
            None => pattern.into(),
        };
        (path.is_absolute() && path.exists()).then_some(path)
    }

    /// As [`Self::expand`], where the last name may end in `*`.
    fn expand_all(&self, pattern: &str) -> Vec<PathBuf> {
        let Some((folder, start)) = pattern
            .strip_suffix('*')
            .and_then(|rest| rest.rsplit_once('/'))
        else {
            return self.expand(pattern).into_iter().collect();
        };
        let entries = self
            .expand(folder)
            .and_then(|folder| folder.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(start))
            .map(|entry| entry.path())
            .collect()
    }

    fn pick<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> BTreeMap<String, String> {
        names
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), self.0.get(name)?.clone())))
            .collect()
    }
}

impl Skill {
    /// For the tests and the model's commands.
    pub fn grant(&self, host: &Host, sandbox: &Sandbox) -> Grant {
        let mut grant = Grant::default();
        if self.granted && !sandbox.has_own_toolchains() {
            let toolchain = &self.manifest.toolchain;
            grant.readable.extend(
                toolchain
                    .folders
                    .iter()
                    .flat_map(|folder| host.expand_all(folder)),
            );
            grant.variables = host.pick(toolchain.variables.iter().map(String::as_str));
            for (name, usual) in &toolchain.homes {
                if let Some(folder) = host
                    .expand(&format!("${name}"))
                    .or_else(|| host.expand(usual))
                {
                    grant
                        .variables
                        .insert(name.clone(), folder.to_string_lossy().into_owned());
                    grant
                        .readable
                        .extend(Some(folder).filter(|folder| !is_system(folder)));
                }
            }
            // The real file, because the first on `PATH` may be a link in the user's own checkout.
            for program in toolchain
                .programs
                .iter()
                .filter_map(|name| host.find_program(name)?.canonicalize().ok())
            {
                grant.add_program(&program, &toolchain.parts, host);
            }
            let visible: Vec<_> = host
                .path()
                .filter(|folder| grant.can_read(folder))
                .collect();
            grant.path.extend(visible);
        }
        grant.path.extend(SYSTEM_PATH.map(PathBuf::from));
        grant
    }

    /// The container image that it suggests.
    pub fn image(&self) -> Option<&str> {
        self.manifest
            .toolchain
            .image
            .as_deref()
            .filter(|_| self.granted)
    }

    /// For set-up: the same, with the network and the user's mirror, proxy and certificate settings.
    pub fn setup_grant(&self, host: &Host, sandbox: &Sandbox) -> Grant {
        let (mut grant, setup) = (self.grant(host, sandbox), &self.manifest.setup);
        if self.granted && setup.network {
            grant.network = true;
            let variables = host.pick(
                setup
                    .variables
                    .iter()
                    .map(String::as_str)
                    .chain(NETWORK_VARIABLES),
            );
            let words = variables
                .values()
                .flat_map(|value| value.split_whitespace());
            let named = words
                .map(|word| word.trim_start_matches("file://"))
                .filter(|word| word.starts_with('/'));
            let files = setup
                .files
                .iter()
                .map(String::as_str)
                .filter(|file| !file.starts_with('~'));
            let readable: Vec<_> = named
                .chain(files)
                .filter_map(|path| host.expand(path))
                .collect();
            grant.readable.extend(
                readable
                    .into_iter()
                    .filter(|path| sandbox.has_own_toolchains() || !is_system(path)),
            );
            grant.variables.extend(variables);
        }
        grant
    }

    /// Settings files that set-up finds in its home: each one's place there, and the original.
    pub fn setup_home_files(&self, host: &Host) -> Vec<(PathBuf, PathBuf)> {
        let files = self.manifest.setup.files.iter().filter(|_| self.granted);
        files
            .filter_map(|file| Some((file.strip_prefix("~/")?.into(), host.expand(file)?)))
            .collect()
    }
}

impl Grant {
    fn can_read(&self, path: &Path) -> bool {
        is_system(path) || self.readable.iter().any(|folder| path.starts_with(folder))
    }

    fn add_program(&mut self, program: &Path, parts: &[String], host: &Host) {
        let Some(folder) = program.parent() else {
            return;
        };
        if !self.can_read(program) {
            let home = host.expand("~").unwrap_or_default();
            // A program in ~/bin or ~/.local/bin shares its prefix with the user's own files.
            let shared =
                |prefix: &&Path| home.starts_with(prefix) || **prefix == home.join(".local");
            match folder
                .parent()
                .filter(|prefix| folder.ends_with("bin") && !shared(prefix))
            {
                Some(prefix) => {
                    self.readable.extend(
                        INSTALLATION
                            .into_iter()
                            .chain(parts.iter().map(String::as_str))
                            .map(|part| prefix.join(part)),
                    );
                }
                None => self.readable.push(program.to_owned()),
            }
            self.readable.retain(|path| path.exists());
        }
        // A system's program is found through its link, and its own folder would hide the user's others.
        self.path
            .extend((!is_system(program)).then(|| folder.to_owned()));
    }
}
