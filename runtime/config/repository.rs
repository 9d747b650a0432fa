//! A repository's own settings: `patchproof.toml`, over a `skills.sh` file.
//! Neither has a key for a service's URL, a credential or the sandbox.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use anyhow::Result;
use serde::Deserialize;

use super::files::{broken, parse};
use super::skills_file::Pairs;
use crate::input::{self, MAX_TEXT_BYTES};
use crate::skills::{ProjectSettings, TestSettings};
use crate::workspace::Tree;

const OWN_KEYS: [&str; 8] = [
    "version",
    "skills",
    "max_retries",
    "sandbox_timeout",
    "test_paths",
    "code_paths",
    "commit",
    "projects",
];

/// What is left out is inferred from the repository's history.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommitStyle {
    pub sign_off: Option<bool>,
    /// With `{title}` or `{lowercase_title}`, and perhaps `{issue}`.
    pub subject: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RepositorySettings {
    pub max_retries: Option<u32>,
    pub sandbox_timeout: Option<NonZeroU32>,
    pub test_paths: Vec<String>,
    pub code_paths: Vec<String>,
    /// Those that must be as the lock pins them, and are restored from it if the repository lacks them.
    pub skills: Vec<String>,
    pub commit: CommitStyle,
    projects: BTreeMap<String, ProjectSettings>,
    #[serde(skip)]
    pub wishes: TestSettings,
    /// The other keys of `skills.sh`, for the model.
    #[serde(skip)]
    pub facts: BTreeMap<String, String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl RepositorySettings {
    pub fn read(tree: &Tree) -> Result<Self> {
        let (name, text) = read(tree, "patchproof.toml")?;
        let (toml, wrong) = (parse(&name, &text)?, |problem: String| {
            broken(&name, &problem)
        });
        let mut settings: Self = toml.deserialize().map_err(wrong)?;
        // The keys of a project may also stand at the top.
        settings.wishes.defaults = toml.deserialize_without(&OWN_KEYS).map_err(wrong)?;
        let folder = |name: String| {
            name.split('/')
                .filter(|part| !["", "."].contains(part))
                .collect::<Vec<_>>()
                .join("/")
        };
        settings.wishes.projects = std::mem::take(&mut settings.projects)
            .into_iter()
            .map(|(name, own)| (folder(name), own))
            .collect();

        let (script_name, script) = read(tree, "skills.sh")?;
        let Pairs { values, warnings } = Pairs::parse(&script);
        settings.warnings = warnings
            .iter()
            .map(|warning| format!("{script_name}, {warning}"))
            .collect();
        settings.take_from(values);
        for glob in settings.test_paths.iter().chain(&settings.code_paths) {
            globset::Glob::new(glob).map_err(|error| wrong(error.to_string()))?;
        }
        // It would pass whatever the code does.
        let is_blank = |own: &ProjectSettings| {
            own.test
                .as_ref()
                .is_some_and(|command| command.trim().is_empty())
        };
        if settings
            .wishes
            .projects
            .values()
            .chain([&settings.wishes.defaults])
            .any(is_blank)
        {
            return Err(wrong("`test` is empty".into()));
        }
        if let Some(subject) = &settings.commit.subject
            && (subject.contains('\n')
                || !["{title}", "{lowercase_title}"]
                    .iter()
                    .any(|name| subject.contains(name)))
        {
            return Err(wrong(
                "`subject` is one line that holds {title} or {lowercase_title}".into(),
            ));
        }
        Ok(settings)
    }

    fn take_from(&mut self, mut pairs: BTreeMap<String, String>) {
        let own = &mut self.wishes.defaults;
        for (key, setting) in [
            ("test_runner", &mut own.runner),
            ("setup_command", &mut own.setup),
            ("test_command", &mut own.test),
            ("code_formatter", &mut own.formatter),
            ("type_checker", &mut own.type_checker),
            ("package_manager", &mut own.package_manager),
            ("requirements_file", &mut own.requirements_file),
        ] {
            *setting = setting.take().or(pairs.remove(key));
        }
        self.wishes.language = pairs.get("language").cloned();
        let folder = pairs
            .get("test_directory")
            .map(|folder| folder.trim_start_matches("./").trim_end_matches('/'));
        self.test_paths.extend(
            folder
                .filter(|folder| !["", "."].contains(folder))
                .map(|folder| format!("{}/**", globset::escape(folder))),
        );
        self.facts = pairs;
    }
}

/// The file's name in the letter case that it has, and its text, which is empty if it is not there.
fn read(tree: &Tree, name: &str) -> Result<(String, String)> {
    let Some(name) = tree.find_ignoring_case(name) else {
        return Ok((name.into(), String::new()));
    };
    let bytes = tree
        .follow_link(name.as_ref())
        .and_then(|path| tree.read(path, MAX_TEXT_BYTES));
    let bytes = bytes.ok_or_else(|| {
        format!(
            "{}, or it links to no file of the repository",
            input::too_large_message(MAX_TEXT_BYTES)
        )
    });
    Ok((
        name.into(),
        bytes
            .and_then(|bytes| input::decode(&bytes))
            .map_err(|problem| broken(name, &problem))?,
    ))
}
