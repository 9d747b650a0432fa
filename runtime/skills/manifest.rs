//! Parses skill.toml, which says when a plugin applies and what permissions it asks for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::input::{self, Toml};
use crate::text;

pub const MANIFEST_FILE: &str = "skill.toml";
pub const COMPONENT_FILE: &str = "plugin.wasm";
const FORMAT_VERSION: u32 = 1;

static PACKAGE_NAME: LazyLock<Regex> = text::pattern!(r"\A[a-z0-9][a-z0-9_-]*\z");

/// The contents of a skill.toml. It has a table for each world that the plugin implements.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The version is checked before the rest is read. This field only makes its key known.
    #[serde(rename = "version")]
    _version: u32,
    pub runner: Option<Runner>,
    pub context: Option<Context>,
    pub tool: Option<Tool>,
    pub recipe: Option<Recipe>,
    #[serde(default)]
    pub toolchain: Toolchain,
    /// The host can provide these toolchains in the version that a repository asks for.
    #[serde(default)]
    pub toolchains: BTreeMap<String, VersionedToolchain>,
    #[serde(default)]
    pub setup: Setup,
    /// This maps a framework's name to the lower-case text that marks it in a project's list of
    /// dependencies. The `## Name` section of SKILL.md is shown only for projects with that text.
    #[serde(default)]
    pub frameworks: BTreeMap<String, String>,
    /// This maps the name of a formatter or a type checker to its command.
    #[serde(default)]
    pub checkers: BTreeMap<String, String>,
}

/// The `[runner]` table, which says which repositories and files a runner is for.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    /// The component is compiled only for a repository with a file that matches one of these globs.
    pub when: Vec<String>,
    /// If this lists any words, one of those files must also contain one of them.
    #[serde(default)]
    pub mentions: Vec<String>,
    /// Runners of one language compete for a folder. A runner without a language is used only if no
    /// runner with one finds a project.
    pub language: Option<String>,
    /// These globs match the language's source files.
    #[serde(default)]
    pub sources: Vec<String>,
    /// These globs match the test files among the sources.
    #[serde(default)]
    pub tests: Vec<String>,
    /// Settings may also ask for the runner by these names.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The runner follows a suite's command to find its tests. Otherwise that is run as a plain one.
    #[serde(default)]
    pub reads_commands: bool,
}

/// The `[context]` table, which says which files an extractor outlines.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Context {
    /// These globs match the files to outline.
    pub sources: Vec<String>,
    /// These globs match the test files among the sources.
    #[serde(default)]
    pub tests: Vec<String>,
}

/// The `[tool]` table, which says when a plugin's tools are offered and what they ask to do.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tool {
    /// The tools are offered only in a repository with a file that matches one of these globs.
    /// Without this key, they are offered everywhere.
    pub when: Option<Vec<String>>,
    /// The tools ask to change the patch.
    pub edit: bool,
    /// The tools ask to run commands in the sandbox.
    pub process: bool,
}

/// The `[recipe]` table, which says when a plugin is asked for the recipes of projects.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The plugin is asked only in a repository with a file that matches one of these globs.
    pub when: Vec<String>,
}

/// A `[toolchains.NAME]` table, which says how to find and how to fetch versions of one toolchain.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VersionedToolchain {
    /// An installation has this program in its `bin` folder.
    pub program: String,
    /// This shell command prints the version of the program that is first on `PATH`.
    pub print_version: String,
    /// This shell command prints the folder of that program's installation. It is needed where a
    /// version manager would choose another installation inside the repository.
    pub print_folder: Option<String>,
    /// Only a project with a file that matches one of these globs needs the toolchain. Without this
    /// key, every project does.
    pub when: Option<Vec<String>>,
    /// These match the folders of installations. Each may start with `~` or `$VARIABLE`, and may
    /// have a `*` at the end of one of its parts.
    #[serde(default)]
    pub installed: Vec<String>,
    /// These are the conda-forge packages to fetch. The first has the toolchain's version.
    #[serde(default)]
    pub packages: Vec<String>,
    /// The installation is in this subfolder, if the packages create it.
    pub package_folder: Option<String>,
    /// This version is fetched if the repository leaves the choice open.
    pub usual_version: Option<String>,
    /// This variable is set to the folder of the chosen installation.
    pub home_variable: Option<String>,
}

/// The `[toolchain]` table, which lists what the skill's commands need from the user's machine.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Toolchain {
    /// These programs are looked up on the user's `PATH`.
    pub programs: Vec<String>,
    /// The programs need these folders of their installation too, beside `bin` and `lib`.
    pub parts: Vec<String>,
    /// Commands may read these folders. Each may start with `~` or `$VARIABLE`, and end in `*`.
    pub folders: Vec<String>,
    /// This maps a variable that names a folder to the folder to use if the user has not set it.
    pub homes: BTreeMap<String, String>,
    /// This container image has the toolchain.
    pub image: Option<String>,
    /// This shell command shows whether the toolchain works.
    pub check: Option<String>,
    /// Commands get the user's values of these variables.
    pub variables: Vec<String>,
}

/// The `[setup]` table, which lists what more the skill needs while it installs dependencies.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Setup {
    pub network: bool,
    /// Set-up may read these settings files, such as a package manager's choice of mirror.
    pub files: Vec<String>,
    /// Set-up gets the user's values of these variables, and may read the files that they name.
    pub variables: Vec<String>,
}

impl Manifest {
    /// Parses a skill.toml. The error is a phrase that can follow the file's name.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = input::decode(bytes)?;
        let toml = Toml::parse(&text)?;
        toml.check_version(FORMAT_VERSION)?;

        let mut manifest: Self = toml.deserialize()?;
        if !manifest.has_plugin() {
            return Err("it has none of [runner], [context], [tool] and [recipe]".into());
        }
        let toolchains = manifest.toolchains.values();
        for package in toolchains.flat_map(|toolchain| &toolchain.packages) {
            // Any other text could name a file, an address or another channel.
            if !PACKAGE_NAME.is_match(package) {
                return Err(format!("{package:?} is not the name of a package"));
            }
        }
        for marker in manifest.frameworks.values_mut() {
            *marker = marker.to_lowercase();
        }
        Ok(manifest)
    }

    /// Returns whether the manifest names at least one world for a plugin to implement.
    pub fn has_plugin(&self) -> bool {
        self.runner.is_some()
            || self.context.is_some()
            || self.tool.is_some()
            || self.recipe.is_some()
    }
}

/// Guesses `runner.when` from the skill.toml of a plugin that does not load.
///
/// The result matches the repositories that the plugin might have been the runner for. That is all
/// of them, unless the text narrows it down or shows that the plugin is no runner.
pub fn guess_runner_globs(text: &str) -> Vec<String> {
    if let Some(globs) = declared_runner_globs(text) {
        return globs;
    }

    // The text may not be valid TOML, so look at it line by line.
    let mentions_table = |name| {
        text.lines()
            .any(|line| line.trim_start_matches(['[', ' ']).starts_with(name))
    };
    let is_another_kind = mentions_table("context") || mentions_table("tool");
    if is_another_kind && !mentions_table("runner") {
        Vec::new()
    } else {
        vec!["**".into()]
    }
}

fn declared_runner_globs(text: &str) -> Option<Vec<String>> {
    let table: toml::Table = toml::from_str(text).ok()?;
    let globs = table.get("runner")?.get("when")?;
    globs.clone().try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_that_does_not_load_says_why() {
        for (text, expected) in [
            ("version = 2\nnovelty = true", "it has version 2"),
            ("version = 1\n[runer]", "unknown field `runer`"),
            (
                "version = 1\n[tool]\n[toolchains.a]\nprogram = 'a'\nprint_version = 'a'\n\
                 packages = ['other::a']",
                "is not the name of a package",
            ),
            ("version = 1", "it has none of [runner]"),
        ] {
            let error = Manifest::parse(text.as_bytes()).err().unwrap();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn a_broken_plugin_may_be_any_repositorys_runner_unless_its_manifest_says_otherwise() {
        for (text, expected) in [
            ("[runner]\nwhen = ['*.sh']\ntypo = 1", &["*.sh"][..]),
            ("[runner]\nwhen = [", &["**"]),
            ("[tool]\n[runner]", &["**"]),
            ("version = 2", &["**"]),
            ("[context]\nsources = [", &[]),
        ] {
            assert_eq!(guess_runner_globs(text), expected, "{text}");
        }
    }
}
