//! Where Patchproof keeps things: the XDG folders, or everything under `PATCHPROOF_HOME`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::failure::FailureKind;
use crate::sandbox;
use crate::skills::HostEnvironment;

pub struct Places {
    pub config_file: PathBuf,
    pub grants_file: PathBuf,
    pub runs: PathBuf,
    /// The server's ledger.
    pub server: PathBuf,
    pub cache: PathBuf,
    /// Each repository's git directory and private copies.
    pub repositories: PathBuf,
    pub user_skills: Option<PathBuf>,
}

impl Places {
    /// Holds a place like `repositories` for each instance that `eval` has not finished.
    pub fn evaluation_copies(&self) -> PathBuf {
        self.cache.join("eval/copies")
    }

    /// Relative paths start at `folder`.
    pub fn find(host: &HostEnvironment, folder: &Path) -> Result<Self> {
        let path = |name| {
            host.0
                .get(name)
                .filter(|value| !value.is_empty())
                .map(|value| folder.join(value))
        };
        let (own, home) = (path("PATCHPROOF_HOME"), path("HOME"));
        let place = |inside_own: &str, variable, inside_home: &str| {
            let standard = || path(variable).or(home.as_ref().map(|home| home.join(inside_home)));
            let place = own
                .as_ref()
                .map(|own| own.join(inside_own))
                .or_else(|| Some(standard()?.join("patchproof")));
            place.ok_or_else(|| {
                FailureKind::Usage.error("HOME is not set", "Set HOME or PATCHPROOF_HOME.")
            })
        };
        let cache = place("cache", "XDG_CACHE_HOME", ".cache")?;
        let settings = place("", "XDG_CONFIG_HOME", ".config")?;
        let state = place("", "XDG_STATE_HOME", ".local/state")?;
        Ok(Self {
            config_file: settings.join("config.toml"),
            grants_file: settings.join("grants.json"),
            runs: state.join("runs"),
            server: state.join("server"),
            repositories: cache.join("repositories"),
            user_skills: own
                .as_ref()
                .map(|own| own.join("skills"))
                .or(home.as_ref().map(|home| home.join(".agents/skills"))),
            cache,
        })
    }

    pub fn check_private(&self) -> Result<()> {
        match [&self.runs, &self.cache, &self.repositories]
            .into_iter()
            .find(|place| sandbox::is_system_path(place))
        {
            Some(place) => Err(FailureKind::Usage.error(
                format!(
                    "{} is in a system folder, which sandboxed commands can read",
                    place.display()
                ),
                "Set PATCHPROOF_HOME and WORKSPACE_DIR to folders outside /usr and /lib.",
            )),
            None => Ok(()),
        }
    }
}
