//! skill.toml: when a skill applies, and what it asks for.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::input::{self, Toml};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "version")]
    _version: u32,
    pub runner: Option<Runner>,
    pub context: Option<Context>,
    pub tool: Option<Tool>,
    #[serde(default)]
    pub toolchain: Toolchain,
    #[serde(default)]
    pub setup: Setup,
    /// For each framework, the text in a manifest that shows it. Its `## Name` section of SKILL.md is only for those projects.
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
pub struct Tool {
    /// Its tools are offered only in a repository with a file that matches one of these. Without it, in any.
    pub when: Option<Vec<String>>,
    pub edit: bool,
    pub process: bool,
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
    /// A container image that has the toolchain.
    pub image: Option<String>,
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
    /// For a manifest that does not load: the globs for the repositories whose runner it may be.
    pub fn possible_runner_of(text: &str) -> Vec<String> {
        let table: toml::Table = toml::from_str(text).unwrap_or_default();
        let when = table
            .get("runner")
            .and_then(|runner| runner.get("when")?.clone().try_into().ok());
        // Line by line, as the TOML may not parse.
        let has = |kind| {
            text.lines()
                .any(|line| line.trim_start_matches(['[', ' ']).starts_with(kind))
        };
        let is_other = !has("runner") && (has("context") || has("tool"));
        when.unwrap_or_else(|| Vec::from_iter((!is_other).then(|| "**".into())))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = input::decode(bytes)?;
        let toml = Toml::parse(&text)?;
        toml.check_version(FORMAT_VERSION)?;
        let mut manifest: Self = toml.read()?;
        manifest
            .frameworks
            .values_mut()
            .for_each(|sign| *sign = sign.to_lowercase());
        if manifest.runner.is_none() && manifest.context.is_none() && manifest.tool.is_none() {
            return Err("it has none of [runner], [context] and [tool]".into());
        }
        Ok(manifest)
    }
}
