//! The user's `config.toml`. `docs/settings.md` describes its keys.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;

use super::fleet::FleetSettings;
use super::server::ServerSettings;
use super::toml_file::{invalid_file, parse_toml};
use super::variables::host_variable;
use crate::failure::FailureKind;
use crate::model::{Effort, Facts};
use crate::skills::{HostEnvironment, TrustedOwners};
use crate::{input, plugin, sandbox};

/// The contents of `config.toml`, before flags and variables override them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    /// [`parse_toml`] checks the version. The field only makes the key a known one.
    #[serde(rename = "version")]
    _version: i64,
    pub model: Option<String>,
    pub review_model: Option<String>,
    pub reasoning_effort: Option<Effort>,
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
    pub sandbox_memory_mib: Option<NonZeroU32>,
    pub fetch_toolchains: Option<bool>,
    pub parallel_runs: Option<bool>,
    pub cache_limit_mib: Option<NonZeroU32>,
    mutants: Option<bool>,
    pub allow_tcp: bool,
    pub landlock_abi: Option<u8>,
    pub container: sandbox::ContainerSettings,
    pub plugins: PluginLimits,
    pub discovery: Discovery,
    pub embeddings: EmbeddingSettings,
    pub server: ServerSettings,
    pub fleet: FleetSettings,
    /// This maps a repository's `owner/name` or folder to an environment that replaces set-up.
    pub environments: BTreeMap<String, PathBuf>,
    /// This maps a model's `PROVIDER/NAME` to facts that override the built-in ones.
    pub models: BTreeMap<String, Facts>,
}

impl UserSettings {
    /// Reads the file at `path`. A missing file counts as an empty one.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let file_name = path.display().to_string();
        let invalid = |problem: String| invalid_file(&file_name, &problem);

        let text = input::read_text(path).map_err(invalid)?;
        let toml = parse_toml(&file_name, &text)?;
        toml.deserialize().map_err(invalid)
    }

    /// Returns whether a run tries mutants. The variable overrides the file.
    pub fn try_mutants(&self, host: &HostEnvironment) -> Result<bool> {
        let Some(value) = host_variable(host, "PATCHPROOF_MUTANTS") else {
            return Ok(self.mutants.unwrap_or(true));
        };
        value.parse().map_err(|_| {
            FailureKind::Usage.error(
                format!("PATCHPROOF_MUTANTS cannot be {value:?}"),
                "Set it to true or false.",
            )
        })
    }
}

/// The `[plugins]` table, which limits each call to a plugin.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginLimits {
    #[serde(rename = "timeout")]
    timeout_seconds: Option<NonZeroU32>,
    memory_mib: Option<NonZeroUsize>,
}

impl PluginLimits {
    /// Returns the limits, with the default for each one that the table leaves out.
    pub fn with_defaults(&self) -> plugin::Limits {
        let mut limits = plugin::Limits::default();
        if let Some(seconds) = self.timeout_seconds {
            limits.timeout = Duration::from_secs(seconds.get().into());
        }
        if let Some(memory_mib) = self.memory_mib {
            limits.memory_mib = memory_mib.get();
        }
        limits
    }
}

/// The `[discovery]` table, which controls the search for skills in the registry.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Discovery {
    enabled: bool,
    trusted: Vec<String>,
}

impl Default for Discovery {
    fn default() -> Self {
        Self {
            enabled: true,
            trusted: vec!["anthropics".into(), "vercel-labs".into()],
        }
    }
}

impl Discovery {
    /// Returns the owners whose skills discovery trusts, or `None` if it is switched off.
    pub fn trusted_owners(&self) -> Option<TrustedOwners> {
        self.enabled.then(|| TrustedOwners(self.trusted.clone()))
    }
}

/// The `[embeddings]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EmbeddingSettings {
    pub query_prefix: String,
    pub code_prefix: String,
    pub weight: Option<Weight>,
    pub max_passages: Option<u32>,
    pub max_seconds: Option<u32>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f32")]
pub struct Weight(pub f32);

impl TryFrom<f32> for Weight {
    type Error = &'static str;

    fn try_from(weight: f32) -> Result<Self, Self::Error> {
        let is_valid = (0.0..=100.0).contains(&weight);
        is_valid
            .then_some(Self(weight))
            .ok_or("a weight is a number from 0 to 100")
    }
}
