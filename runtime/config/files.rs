//! The user's `config.toml`, and reading any of our settings files. All refuse unknown keys.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::failure::FailureKind;
use crate::input::{self, Toml};
use crate::model::Facts;
use crate::sandbox;

const FORMAT_VERSION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    #[serde(rename = "version")]
    _version: i64,
    pub model: Option<String>,
    pub review_model: Option<String>,
    pub max_retries: Option<u32>,
    pub max_tokens: Option<NonZeroU32>,
    pub context_tokens: Option<u32>,
    pub max_cost: Option<f64>,
    pub max_total_tokens: Option<NonZeroU64>,
    pub max_turns: Option<NonZeroU32>,
    pub max_minutes: Option<f64>,
    pub base_branch: Option<String>,
    pub workspace_dir: Option<String>,
    pub drafts: Option<bool>,
    pub fork: Option<bool>,
    pub sandbox: Option<sandbox::BackendChoice>,
    pub sandbox_timeout: Option<NonZeroU32>,
    pub allow_tcp: bool,
    pub landlock_abi: Option<u8>,
    pub container: sandbox::ContainerSettings,
    pub plugins: PluginLimits,
    pub discovery: Discovery,
    pub server: super::ServerSettings,
    pub fleet: super::FleetSettings,
    /// For a repository, as `owner/name` or its folder, an environment to use in place of set-up.
    pub environments: BTreeMap<String, PathBuf>,
    pub models: BTreeMap<String, Facts>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginLimits {
    pub timeout: Option<NonZeroU32>,
    pub memory_mib: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Discovery {
    pub enabled: bool,
    pub trusted: Vec<String>,
}

impl Default for Discovery {
    fn default() -> Self {
        Self {
            enabled: true,
            trusted: vec!["anthropics".into(), "vercel-labs".into()],
        }
    }
}

impl UserSettings {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = input::read_text(path).map_err(|problem| broken(&name, &problem))?;
        parse(&name, &text)?
            .deserialize()
            .map_err(|problem| broken(&name, &problem))
    }
}

pub fn parse<'a>(name: &str, text: &'a str) -> Result<Toml<'a>> {
    let toml = Toml::parse(text).map_err(|problem| broken(name, &problem))?;
    let newer = |problem| {
        FailureKind::Usage.error(
            format!("cannot use {name}: {problem}"),
            "Upgrade Patchproof.",
        )
    };
    toml.check_version(FORMAT_VERSION)
        .map_err(newer)
        .map(|()| toml)
}

pub fn broken(name: &str, problem: &str) -> anyhow::Error {
    FailureKind::Usage.error(
        format!("cannot use {name}: {problem}"),
        "Mend the file; docs/settings.md lists its keys.",
    )
}
