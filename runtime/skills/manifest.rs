//! skill.toml: when a skill applies, and what it asks for.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "version")]
    _version: u32,
    pub runner: Option<Runner>,
    pub context: Option<Context>,
    #[serde(default)]
    pub toolchain: Toolchain,
    #[serde(default)]
    pub setup: Setup,
    /// For each `## Name` section of SKILL.md that is only for some projects, the text in a manifest that calls for it.
    #[serde(default)]
    pub frameworks: BTreeMap<String, String>,
    /// The command for each formatter or type checker that settings may give by name.
    #[serde(default)]
    pub checkers: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    /// The component is compiled only for a repository with a file that matches one of these.
    pub when: Vec<String>,
    /// Runners of one language compete for a folder. One without is used only where no other is.
    pub language: Option<String>,
    /// The language's source files, and the test files among them.
    #[serde(default)]
    pub sources: Vec<String>,
    #[serde(default)]
    pub tests: Vec<String>,
    /// Other names by which settings may ask for this runner.
    #[serde(default)]
    pub aliases: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Context {
    /// The files that the extractor outlines, and the test files among them.
    pub sources: Vec<String>,
    #[serde(default)]
    pub tests: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Toolchain {
    pub programs: Vec<String>,
    /// More parts of a program's installation, beside its `bin` and `lib`.
    pub parts: Vec<String>,
    pub folders: Vec<String>,
    /// Variables that name a folder, with the folder to use if the user has not set them.
    pub homes: BTreeMap<String, String>,
    /// A shell line that shows whether the toolchain works.
    pub check: Option<String>,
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
        let manifest: Self = toml::from_str(text)?;
        ensure!(manifest.runner.is_some() || manifest.context.is_some(), "it has neither [runner] nor [context]");
        Ok(manifest)
    }
}
