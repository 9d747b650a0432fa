//! An extractor's project facts, from a table of what to look for.

use std::collections::BTreeMap;

use crate::extractor::Fact;
use crate::{path, repo};

const MOST_LISTED: usize = 8;

pub struct Signs {
    /// A glob for the names of the files that list dependencies.
    pub manifests: &'static str,
    /// A word of a manifest, in lower case, and the framework that it shows.
    pub frameworks: &'static [(&'static str, &'static str)],
    /// Globs for the files where a program or a library starts.
    pub entry_points: &'static [&'static str],
    /// A glob, some text that a file of that name must hold, and the convention that this shows.
    pub conventions: &'static [(&'static str, &'static str, &'static str)],
    /// Starts of the manifests' lines that give the language's version.
    pub versions: &'static [&'static str],
}

impl Signs {
    pub fn facts(&self, tests: &[String]) -> Vec<Fact> {
        let folders = repo::project_folders(self.manifests);
        let folders: Vec<&str> = [""]
            .into_iter()
            .chain(folders.iter().map(String::as_str).take(20))
            .collect();
        let everywhere = |globs: &[&str]| repo::find_in_each(&folders, globs);
        let manifests: String = repo::texts(everywhere(&[self.manifests]))
            .into_iter()
            .map(|(_, text)| text + "\n")
            .collect();

        let lower_case = manifests.to_ascii_lowercase();
        let words: Vec<&str> = lower_case
            .split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c))
            .collect();
        let frameworks = self
            .frameworks
            .iter()
            .filter(|(sign, _)| words.contains(sign))
            .map(|(_, name)| *name);
        let conventions = self.conventions.iter().filter(|(glob, sign, _)| {
            repo::texts(repo::find("", &[glob]))
                .iter()
                .any(|(_, text)| text.contains(sign))
        });
        let version = manifests
            .lines()
            .map(str::trim)
            .find(|line| self.versions.iter().any(|key| line.starts_with(key)));
        let mut entry_points = everywhere(self.entry_points);
        entry_points.retain(|file| !tests.contains(file));
        [
            (
                "language version",
                listed(version.map(|line| line.trim_end_matches(','))),
            ),
            ("frameworks", listed(frameworks)),
            ("entry points", listed(&entry_points)),
            ("tests", listed(test_layout(tests))),
            (
                "conventions",
                listed(conventions.map(|(.., convention)| convention)),
            ),
        ]
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(topic, text)| Fact {
            topic: topic.into(),
            text,
        })
        .collect()
    }
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items
        .into_iter()
        .take(MOST_LISTED)
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// The top folders with the most test files, each with an example.
fn test_layout(tests: &[String]) -> Vec<String> {
    let mut folders: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for file in tests {
        folders
            .entry(file.split_once('/').map_or(".", |(top, _)| top))
            .or_default()
            .push(file);
    }
    let mut folders: Vec<_> = folders.into_iter().collect();
    folders.sort_unstable_by_key(|(folder, files)| (usize::MAX - files.len(), *folder));
    let describe = |(folder, files): (&str, Vec<&String>)| {
        let is_named_as_test = |file: &&&String| {
            let name = path::split(file).1.to_ascii_lowercase();
            !name.starts_with("conf") && (name.contains("test") || name.contains("spec"))
        };
        let example = files.iter().find(is_named_as_test).unwrap_or(&files[0]);
        format!("{} in {folder}/ (as {example})", files.len())
    };
    folders.into_iter().take(3).map(describe).collect()
}
