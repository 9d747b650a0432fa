//! Decides where Patchproof keeps its files: in the XDG folders, or all under `PATCHPROOF_HOME`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::failure::FailureKind;
use crate::sandbox;
use crate::skills::HostEnvironment;

/// The files and folders in which Patchproof keeps its settings, its state and its cache.
pub struct StoragePaths {
    /// This is the user's `config.toml`.
    pub config_file: PathBuf,
    /// This records the access that the user has granted to skills.
    pub grants_file: PathBuf,
    /// This holds one folder for each run.
    pub runs: PathBuf,
    /// This holds the server's ledger.
    pub server: PathBuf,
    pub cache: PathBuf,
    /// This holds each repository's git directory and private copies.
    pub repositories: PathBuf,
    /// This holds the skills that the user has installed for all repositories.
    pub user_skills: Option<PathBuf>,
}

impl StoragePaths {
    /// Finds the paths from the environment. A relative path in a variable starts at `folder`.
    pub(super) fn find(host: &HostEnvironment, folder: &Path) -> Result<Self> {
        let path_in = |variable: &str| {
            let value = host.0.get(variable).filter(|value| !value.is_empty())?;
            Some(folder.join(value))
        };

        if let Some(root) = path_in("PATCHPROOF_HOME") {
            let user_skills = Some(root.join("skills"));
            return Ok(Self::new(&root, &root, root.join("cache"), user_skills));
        }

        let home = path_in("HOME");
        let xdg_folder = |variable: &str, default_in_home: &str| {
            let default = home.as_ref().map(|home| home.join(default_in_home));
            match path_in(variable).or(default) {
                Some(parent) => Ok(parent.join("patchproof")),
                None => {
                    Err(FailureKind::Usage.error("HOME is not set", "Set HOME or PATCHPROOF_HOME."))
                }
            }
        };
        let cache = xdg_folder("XDG_CACHE_HOME", ".cache")?;
        let config = xdg_folder("XDG_CONFIG_HOME", ".config")?;
        let state = xdg_folder("XDG_STATE_HOME", ".local/state")?;
        let user_skills = home.map(|home| home.join(".agents/skills"));
        Ok(Self::new(&config, &state, cache, user_skills))
    }

    fn new(config: &Path, state: &Path, cache: PathBuf, user_skills: Option<PathBuf>) -> Self {
        Self {
            config_file: config.join("config.toml"),
            grants_file: config.join("grants.json"),
            runs: state.join("runs"),
            server: state.join("server"),
            repositories: cache.join("repositories"),
            cache,
            user_skills,
        }
    }

    /// Returns the folder in which each unfinished instance of `eval` has a folder that it uses as
    /// its `repositories`.
    pub fn evaluation_copies(&self) -> PathBuf {
        self.cache.join("eval/copies")
    }

    /// Returns the folder of the toolchains that have been fetched.
    pub fn toolchains(&self) -> PathBuf {
        self.cache.join("toolchains")
    }

    /// Returns the folders whose contents count towards the cache's size limit.
    pub fn limited_folders(&self) -> [PathBuf; 3] {
        let skills = self.cache.join("skills");
        [self.repositories.clone(), self.toolchains(), skills]
    }

    /// Fails if runs, the cache or repositories would be kept where sandboxed commands can read.
    pub(super) fn check_private(&self) -> Result<()> {
        for folder in [&self.runs, &self.cache, &self.repositories] {
            if sandbox::is_system_path(folder) {
                return Err(FailureKind::Usage.error(
                    format!(
                        "{} is in a system folder, which sandboxed commands can read",
                        folder.display()
                    ),
                    "Set PATCHPROOF_HOME and WORKSPACE_DIR to folders outside /usr and /lib.",
                ));
            }
        }
        Ok(())
    }
}
