//! skill.toml: when a skill applies, and what it asks for.

use anyhow::{Result, ensure};
use serde::Deserialize;

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "version")]
    _version: u32,
    pub runner: Runner,
    #[serde(default)]
    pub toolchain: Toolchain,
    #[serde(default)]
    pub setup: Setup,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    /// The component is compiled only for a repository with a file that matches one of these.
    pub when: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Toolchain {
    pub programs: Vec<String>,
    pub folders: Vec<String>,
    pub variables: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Setup {
    pub network: bool,
    pub files: Vec<String>,
    pub variables: Vec<String>,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = toml::from_str(text)?;
        ensure!(version == FORMAT_VERSION, "it has version {version}, and this Patchproof reads {FORMAT_VERSION}");
        Ok(toml::from_str(text)?)
    }
}
