//! Works out an extractor's project facts from a table of what to look for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::extractor::Fact;
use crate::{path, repo};

const MAX_ITEMS_PER_FACT: usize = 8;
const MAX_PROJECT_FOLDERS: usize = 20;
const MAX_TEST_FOLDERS: usize = 3;

/// A table of what to look for in the projects of one language.
///
/// An extractor declares one as a constant, and answers the host's `facts` call with
/// [`Signs::facts`].
pub struct Signs {
    /// This glob matches the names of the manifests, which are the files that list dependencies.
    pub manifests: &'static str,
    /// Each entry is `(word, framework)`. The project uses the framework if a manifest contains the
    /// word, which must be given in lower case.
    pub frameworks: &'static [(&'static str, &'static str)],
    /// These globs match the files where a program or a library starts.
    pub entry_points: &'static [&'static str],
    /// Each entry is `(glob, text, convention)`. The project follows the convention if a file that
    /// matches the glob contains the text. With an empty text, the file only has to exist.
    pub conventions: &'static [(&'static str, &'static str, &'static str)],
    /// A manifest line that starts with one of these prefixes gives the language's version.
    pub versions: &'static [&'static str],
}

impl Signs {
    /// Searches the repository and returns one fact for each topic that it found something on.
    /// `tests` holds the paths of this language's test files.
    pub fn facts(&self, tests: &[String]) -> Vec<Fact> {
        let project_folders = repo::project_folders(self.manifests);
        // The empty path is the repository's root.
        let mut folders = vec![""];
        for folder in project_folders.iter().take(MAX_PROJECT_FOLDERS) {
            folders.push(folder);
        }

        let manifest_text = self.read_manifests(&folders);
        let mut entry_points = repo::find_in_each(&folders, self.entry_points);
        entry_points.retain(|file| !tests.contains(file));

        let facts = [
            fact("language version", self.find_version(&manifest_text)),
            fact("frameworks", self.find_frameworks(&manifest_text)),
            fact("entry points", entry_points),
            fact("tests", describe_test_folders(tests)),
            fact("conventions", self.find_conventions()),
        ];
        facts.into_iter().flatten().collect()
    }

    /// Returns the text of all manifests in `folders`, joined together.
    fn read_manifests(&self, folders: &[&str]) -> String {
        let paths = repo::find_in_each(folders, &[self.manifests]);
        repo::texts(paths)
            .into_iter()
            .map(|(_, text)| text + "\n")
            .collect()
    }

    fn find_version<'a>(&self, manifest_text: &'a str) -> Option<&'a str> {
        let line = manifest_text
            .lines()
            .map(str::trim)
            .find(|line| self.versions.iter().any(|prefix| line.starts_with(prefix)))?;
        Some(line.trim_end_matches(','))
    }

    fn find_frameworks(&self, manifest_text: &str) -> Vec<&'static str> {
        let is_word_char = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let lower_case = manifest_text.to_ascii_lowercase();
        let words: Vec<&str> = lower_case.split(|c| !is_word_char(c)).collect();

        self.frameworks
            .iter()
            .filter(|(word, _)| words.contains(word))
            .map(|(_, framework)| *framework)
            .collect()
    }

    fn find_conventions(&self) -> impl Iterator<Item = &'static str> {
        self.conventions
            .iter()
            .filter(|(glob, text, _)| any_file_contains(glob, text))
            .map(|(_, _, convention)| *convention)
    }
}

fn any_file_contains(glob: &str, needle: &str) -> bool {
    let files = repo::texts(repo::find("", &[glob]));
    files.iter().any(|(_, text)| text.contains(needle))
}

/// Makes a fact that lists the first few `items`, unless there is nothing to list.
fn fact(topic: &str, items: impl IntoIterator<Item = impl ToString>) -> Option<Fact> {
    let items: Vec<String> = items
        .into_iter()
        .take(MAX_ITEMS_PER_FACT)
        .map(|item| item.to_string())
        .collect();
    let text = items.join(", ");
    if text.is_empty() {
        return None;
    }
    Some(Fact {
        topic: topic.into(),
        text,
    })
}

/// Describes the top-level folders that hold the most test files, each with one file as an example.
fn describe_test_folders(test_files: &[String]) -> Vec<String> {
    let mut files_by_folder: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in test_files {
        let top_folder = file.split_once('/').map_or(".", |(top, _)| top);
        files_by_folder.entry(top_folder).or_default().push(file);
    }

    let mut folders: Vec<_> = files_by_folder.into_iter().collect();
    folders.sort_unstable_by_key(|(folder, files)| (Reverse(files.len()), *folder));

    let mut descriptions = Vec::new();
    for (folder, files) in folders.into_iter().take(MAX_TEST_FOLDERS) {
        let example = files.iter().find(|file| is_named_as_test(file));
        let example = example.unwrap_or(&files[0]);
        descriptions.push(format!("{} in {folder}/ (as {example})", files.len()));
    }
    descriptions
}

/// Tells a test's file name from that of a helper, or of a configuration such as `conftest.py`.
/// Any name that starts with `conf` is left out, since a few missed examples do no harm.
fn is_named_as_test(file: &str) -> bool {
    let (_, name) = path::split(file);
    let name = name.to_ascii_lowercase();
    !name.starts_with("conf") && (name.contains("test") || name.contains("spec"))
}
