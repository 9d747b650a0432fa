//! A repository's own settings: `patchproof.toml`, over a `skills.sh` file.
//! Neither has a key for a service's URL, a credential or the sandbox.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use anyhow::Result;
use serde::Deserialize;

use super::files::{broken, parse};
use crate::skills::{ProjectWishes, Wishes};
use crate::workspace::Tree;

const OWN_KEYS: [&str; 7] =
    ["version", "skills", "max_retries", "sandbox_timeout", "test_paths", "code_paths", "projects"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RepositorySettings {
    pub max_retries: Option<u32>,
    pub sandbox_timeout: Option<NonZeroU32>,
    pub test_paths: Vec<String>,
    pub code_paths: Vec<String>,
    /// Those that must be as the lock pins them, and are restored from it if the repository lacks them.
    pub skills: Vec<String>,
    projects: BTreeMap<String, ProjectWishes>,
    #[serde(skip)]
    pub wishes: Wishes,
    /// The other keys of `skills.sh`, for the model.
    #[serde(skip)]
    pub facts: BTreeMap<String, String>,
}

impl RepositorySettings {
    pub fn read(tree: &Tree) -> Result<Self> {
        let read = |name| match tree.read(name, 1 << 20) {
            None if tree.entry(name).is_some() => Err(broken(name, "it is a link, or over 1 MiB")),
            bytes => Ok(bytes.unwrap_or_default()),
        };
        let (name, bytes) = ("patchproof.toml", read("patchproof.toml")?);
        let mut settings: Self = parse(name, &bytes)?;
        // The keys of a project may also stand at the top.
        let mut rest: toml::Table = parse(name, &bytes)?;
        rest.retain(|key, _| !OWN_KEYS.contains(&key));
        let explain = |error: toml::de::Error| {
            broken(name, &error.message().replace("one of ", &format!("one of `{}`, ", OWN_KEYS.join("`, `"))))
        };
        settings.wishes.everywhere = rest.try_into().map_err(explain)?;
        let folder =
            |name: String| name.split('/').filter(|part| !["", "."].contains(part)).collect::<Vec<_>>().join("/");
        settings.wishes.projects =
            std::mem::take(&mut settings.projects).into_iter().map(|(name, own)| (folder(name), own)).collect();

        settings.take_from(pairs(&String::from_utf8_lossy(&read("skills.sh")?)));
        for glob in settings.test_paths.iter().chain(&settings.code_paths) {
            globset::Glob::new(glob).map_err(|error| broken(name, &error.to_string()))?;
        }
        Ok(settings)
    }

    fn take_from(&mut self, mut pairs: BTreeMap<String, String>) {
        let own = &mut self.wishes.everywhere;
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
        let folder = pairs.get("test_directory").map(|folder| folder.trim_start_matches("./").trim_end_matches('/'));
        self.test_paths.extend(
            folder.filter(|folder| !["", "."].contains(folder)).map(|folder| format!("{}/**", globset::escape(folder))),
        );
        self.facts = pairs;
    }
}

/// The `key: "value"` lines of a `skills.sh`. It is never executed, and any other line is passed over.
fn pairs(text: &str) -> BTreeMap<String, String> {
    let pair = |line: &str| {
        let (key, value) = line.trim_start_matches('\u{feff}').split_once(':')?;
        let (key, value) = (key.trim(), value.trim());
        let quoted = ['"', '\''].into_iter().find_map(|quote| Some(value.strip_prefix(quote)?.split_once(quote)?.0));
        let value = quoted.unwrap_or_else(|| value.split(" #").next().unwrap_or_default()).trim();
        let is_key = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_key && !value.is_empty() && value != "none").then(|| (key.to_lowercase(), value.to_owned()))
    };
    text.split(['\n', '\r']).filter_map(pair).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_survives_any_spelling_and_any_neighbour() {
        let spellings = ["key: \"a: b\"", "  KEY:'a: b' # why", "key : a: b  # why", "\u{feff}key: a: b"];
        let others = ["#!/bin/sh", "# key: no", "echo key: no", "", ":", "other: \"", "key:", "é: x"];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut lines: Vec<_> = (0..5).map(|_| others[random.usize(..others.len())]).collect();
            lines.insert(random.usize(..6), spellings[random.usize(..4)]);
            let text = lines.join(["\n", "\r\n", "\r"][random.usize(..3)]);
            assert_eq!(pairs(&text)["key"], "a: b", "{text:?}");
        }
    }
}
