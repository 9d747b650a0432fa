//! The user's `config.toml`, and reading any of our TOML files. All refuse unknown keys.

use std::collections::BTreeMap;
use std::io;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::failure::Kind;
use crate::model::Price;
use crate::sandbox;

const FORMAT_VERSION: i64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    #[serde(rename = "version")]
    _version: i64,
    pub model: Option<String>,
    pub max_retries: Option<u32>,
    pub max_tokens: Option<NonZeroU32>,
    pub context_tokens: Option<u32>,
    pub max_cost: Option<f64>,
    pub base_branch: Option<String>,
    pub workspace_dir: Option<String>,
    pub drafts: Option<bool>,
    pub sandbox: Option<sandbox::Choice>,
    pub sandbox_timeout: Option<NonZeroU32>,
    pub allow_tcp: bool,
    pub landlock_abi: Option<u8>,
    pub plugins: PluginLimits,
    pub discovery: Discovery,
    /// For a repository, as `owner/name` or its folder, an environment to use in place of set-up.
    pub environments: BTreeMap<String, PathBuf>,
    pub prices: BTreeMap<String, Price>,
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
        Self { enabled: true, trusted: vec!["anthropics".into(), "vercel-labs".into()] }
    }
}

impl UserSettings {
    pub fn read(path: &Path) -> Result<Self> {
        match std::fs::read(path) {
            Ok(bytes) => parse(&path.display().to_string(), &bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => {
                Err(Kind::Usage.error(format!("cannot read {}: {error}", path.display()), "Mend or remove it."))
            }
        }
    }
}

pub fn parse<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    let text = str::from_utf8(bytes).map_err(|_| broken(name, "it is not UTF-8"))?;
    // Only the line's number is given, as a credential may have been put on it by mistake.
    let explain = |error: toml::de::Error| {
        let line = text.as_bytes()[..error.span().map_or(0, |span| span.start)].split(|byte| *byte == b'\n').count();
        broken(name, &format!("line {line}: {}", error.message()))
    };
    let table: toml::Table = toml::from_str(text).map_err(explain)?;
    match table.get("version").and_then(toml::Value::as_integer) {
        None | Some(FORMAT_VERSION) => toml::from_str(text).map_err(explain),
        Some(version) => Err(Kind::Usage.error(
            format!("{name} has version {version}, and this Patchproof reads version {FORMAT_VERSION}"),
            "Upgrade Patchproof.",
        )),
    }
}

pub fn broken(name: &str, problem: &str) -> anyhow::Error {
    Kind::Usage.error(format!("cannot use {name}: {problem}"), "Mend the file; docs/settings.md lists its keys.")
}
