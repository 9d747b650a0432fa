//! Reads a repository's settings from its `patchproof.toml` and its `skills.sh`. The first wins.
//!
//! Neither file has a key for a service's URL, a credential or the sandbox.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use anyhow::Result;
use serde::Deserialize;

use super::policy::Policy;
use super::skills_file::SkillsFile;
use super::toml_file::{invalid_file, parse_toml};
use crate::input::{self, MAX_TEXT_BYTES};
use crate::skills::{ProjectSettings, TestSettings};
use crate::workspace::Tree;

pub const TOML_FILE: &str = "patchproof.toml";
const SKILLS_FILE: &str = "skills.sh";
/// The files in a repository's root that hold its settings. Their letter case does not matter.
pub const SETTINGS_FILES: [&str; 2] = [TOML_FILE, SKILLS_FILE];

/// These top-level keys are about the whole repository. Any other must be a key of
/// [`ProjectSettings`], and sets the default for all projects.
const REPOSITORY_KEYS: [&str; 11] = [
    "version",
    "skills",
    "max_retries",
    "sandbox_timeout",
    "test_paths",
    "code_paths",
    "require",
    "require_fixed",
    "harmless_paths",
    "commit",
    "projects",
];

/// The settings that a repository gives. `docs/settings.md` describes their keys.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RepositorySettings {
    pub max_retries: Option<u32>,
    pub sandbox_timeout: Option<NonZeroU32>,
    /// A change to a file that matches one of these patterns counts as a change to the tests.
    pub test_paths: Vec<String>,
    /// A change to a file that matches one of these patterns counts as part of the fix.
    pub code_paths: Vec<String>,
    /// These skills must match the lock file, and are restored from it if the repository lacks them.
    pub skills: Vec<String>,
    pub commit: CommitStyle,
    /// These are the `[projects.FOLDER]` tables. Parsing moves them into the test settings.
    #[serde(rename = "projects")]
    project_tables: BTreeMap<String, ProjectSettings>,
    #[serde(skip)]
    pub test_settings: TestSettings,
    #[serde(skip)]
    pub policy: Policy,
    /// The model is told the keys of `skills.sh` that are not settings of a project.
    #[serde(skip)]
    pub facts: BTreeMap<String, String>,
    /// These point out keys of `skills.sh` that look misspelt.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// The `[commit]` table. Whatever it leaves out is inferred from the repository's history.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommitStyle {
    pub sign_off: Option<bool>,
    /// This template holds `{title}` or `{lowercase_title}`, and may hold `{issue}`.
    pub subject: Option<String>,
}

impl RepositorySettings {
    /// Reads both files from the root of `tree`. A missing file counts as an empty one.
    pub fn read(tree: &Tree) -> Result<Self> {
        let toml_file = read_file(tree, TOML_FILE)?;
        let mut settings = Self::parse(&toml_file)?;
        settings.add_skills_file(&read_file(tree, SKILLS_FILE)?);
        settings
            .validate()
            .map_err(|problem| invalid_file(&toml_file.name, &problem))?;
        Ok(settings)
    }

    /// Replaces every choice of a runner that the repository makes with `runner`.
    pub(super) fn use_only_runner(&mut self, runner: &str) {
        for project in self.test_settings.projects.values_mut() {
            project.runner = None;
        }
        self.test_settings.defaults.runner = Some(runner.to_owned());
    }

    fn parse(file: &TextFile) -> Result<Self> {
        let invalid = |problem: String| invalid_file(&file.name, &problem);
        let toml = parse_toml(&file.name, &file.text)?;

        // The top level is read three times. It is the last pass that refuses unknown keys.
        let mut settings: Self = toml.deserialize().map_err(invalid)?;
        settings.policy = toml.deserialize().map_err(invalid)?;
        let defaults = toml.deserialize_without(&REPOSITORY_KEYS);
        settings.test_settings.defaults = defaults.map_err(invalid)?;

        for (folder, project) in std::mem::take(&mut settings.project_tables) {
            let folder = normalize_folder(&folder);
            settings.test_settings.projects.insert(folder, project);
        }
        Ok(settings)
    }

    /// Fills in what `patchproof.toml` leaves out from `skills.sh`.
    fn add_skills_file(&mut self, file: &TextFile) {
        let SkillsFile {
            mut values,
            warnings,
        } = SkillsFile::parse(&file.text);
        for warning in warnings {
            self.warnings.push(format!("{}, {warning}", file.name));
        }

        let defaults = &mut self.test_settings.defaults;
        for (key, setting) in [
            ("test_runner", &mut defaults.runner),
            ("setup_command", &mut defaults.setup),
            ("test_command", &mut defaults.test),
            ("code_formatter", &mut defaults.formatter),
            ("type_checker", &mut defaults.type_checker),
            ("package_manager", &mut defaults.package_manager),
            ("requirements_file", &mut defaults.requirements_file),
        ] {
            // The value is removed even if it is overridden, so that it does not become a fact.
            let value = values.remove(key);
            if setting.is_none() {
                *setting = value;
            }
        }

        self.test_settings.language = values.get("language").cloned();
        if let Some(folder) = values.get("test_directory") {
            self.test_paths.extend(pattern_for_subfolder(folder));
        }
        self.facts = values;
    }

    /// Checks what the types cannot. The error completes "cannot use FILE: ".
    fn validate(&self) -> Result<(), String> {
        let lists = [
            &self.test_paths,
            &self.code_paths,
            &self.policy.harmless_paths,
        ];
        for pattern in lists.into_iter().flatten() {
            globset::Glob::new(pattern).map_err(|error| error.to_string())?;
        }

        // An empty command would pass, whatever the code does.
        let mut projects = self.test_settings.projects.values();
        if projects.any(has_empty_test_command)
            || has_empty_test_command(&self.test_settings.defaults)
        {
            return Err("`test` is empty".into());
        }

        let projects = self.test_settings.projects.values();
        let mut checks = projects
            .chain([&self.test_settings.defaults])
            .flat_map(|project| &project.checks);
        if let Some((name, _)) = checks.find(|(_, check)| !check.is_valid()) {
            return Err(format!(
                "the check `{name}` needs a command, or false to leave it out"
            ));
        }

        if let Some(subject) = &self.commit.subject
            && !is_valid_subject(subject)
        {
            return Err("`subject` is one line that holds {title} or {lowercase_title}".into());
        }
        Ok(())
    }
}

struct TextFile {
    /// The name is in the letter case that the repository uses.
    name: String,
    text: String,
}

/// Reads the file that has `name` in any letter case. Its text is empty if there is no such file.
fn read_file(tree: &Tree, name: &str) -> Result<TextFile> {
    let Some(name) = tree.find_ignoring_case(name) else {
        return Ok(TextFile {
            name: name.to_owned(),
            text: String::new(),
        });
    };

    let target = tree.follow_link(name.as_ref());
    let Some(bytes) = target.and_then(|path| tree.read(path, MAX_TEXT_BYTES)) else {
        let too_large = input::too_large_message(MAX_TEXT_BYTES);
        let problem = format!("{too_large}, or it links to no file of the repository");
        return Err(invalid_file(name, &problem));
    };
    Ok(TextFile {
        name: name.to_owned(),
        text: input::decode(&bytes).map_err(|problem| invalid_file(name, &problem))?,
    })
}

/// Turns `./web/` into `web`, and `.` into the empty text that stands for the root.
fn normalize_folder(folder: &str) -> String {
    let parts: Vec<&str> = folder
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    parts.join("/")
}

/// Returns a pattern for everything in `folder`, unless that is the repository's root.
fn pattern_for_subfolder(folder: &str) -> Option<String> {
    match folder.trim_start_matches("./").trim_end_matches('/') {
        "" | "." => None,
        folder => Some(format!("{}/**", globset::escape(folder))),
    }
}

fn has_empty_test_command(project: &ProjectSettings) -> bool {
    let suite_commands = project.suites.values().map(|suite| &suite.test);
    let mut commands = suite_commands.chain([&project.test]).flatten();
    commands.any(|command| command.trim().is_empty())
}

fn is_valid_subject(subject: &str) -> bool {
    let has_title = subject.contains("{title}") || subject.contains("{lowercase_title}");
    has_title && !subject.contains('\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(toml: &str, skills_file: &str) -> RepositorySettings {
        let file = |name: &str, text: &str| TextFile {
            name: name.into(),
            text: text.into(),
        };
        let mut settings = RepositorySettings::parse(&file("patchproof.toml", toml)).unwrap();
        settings.add_skills_file(&file("skills.sh", skills_file));
        settings
    }

    #[test]
    fn the_toml_file_beats_the_skills_file_whose_other_keys_are_facts() {
        let skills_file = "test_runner: b\nsetup_command: c\ntest_directory: ./spec/\nteam: d";
        let settings = parse("runner = 'a'", skills_file);

        assert_eq!(settings.test_settings.defaults.runner.as_deref(), Some("a"));
        assert_eq!(settings.test_settings.defaults.setup.as_deref(), Some("c"));
        assert_eq!(settings.test_paths, ["spec/**"]);
        let fact_keys: Vec<&String> = settings.facts.keys().collect();
        assert_eq!(fact_keys, ["team", "test_directory"]);
    }

    #[test]
    fn the_runner_flag_beats_the_runner_of_every_project() {
        let mut settings = parse("runner = 'a'\n[projects.'./web/']\nrunner = 'b'", "");
        settings.use_only_runner("c");

        assert_eq!(settings.test_settings.defaults.runner.as_deref(), Some("c"));
        assert_eq!(settings.test_settings.projects["web"].runner, None);
    }

    #[test]
    fn values_that_cannot_work_are_refused() {
        for (toml, expected) in [
            ("test = ' '", "`test` is empty"),
            ("projects.web.test = ''", "`test` is empty"),
            ("suites.slow.test = ''", "`test` is empty"),
            ("checks.lint = ' '", "the check `lint` needs a command"),
            ("projects.web.checks.lint = true", "the check `lint` needs"),
            ("code_paths = ['[']", "error parsing glob"),
            ("commit.subject = 'fix'", "`subject` is one line"),
            (r#"commit.subject = "{title}\n""#, "`subject` is one line"),
        ] {
            let problem = parse(toml, "").validate().unwrap_err();
            assert!(problem.starts_with(expected), "{toml}: {problem}");
        }
    }
}
