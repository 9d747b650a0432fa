//! What the rules know about a patch: which files are tests, and which tests it touches.

use std::collections::BTreeMap;

use super::similarity::{similarity_if_at_least, words};
use crate::plugin::types::runner::Definition;

/// An added test counts as a removed test under a new name if they share this much of their words.
const MIN_RENAME_SIMILARITY: f32 = 0.7;

/// A changed file that holds tests.
#[derive(Default)]
pub struct TestFile {
    /// This maps the name of each test in the base's version of the file to its source.
    pub base_sources: BTreeMap<String, String>,
    /// This does the same for the patched version.
    pub patched_sources: BTreeMap<String, String>,
    /// These say where each test is written in the patched version.
    pub patched_definitions: Vec<Definition>,
    pub is_deleted: bool,
}

impl TestFile {
    /// Returns whether the test is in the patched file and was not in the base's.
    pub fn adds(&self, name: &str) -> bool {
        self.patched_sources.contains_key(name) && !self.base_sources.contains_key(name)
    }

    /// Returns whether the test is in the patched file, and is new or has a different source.
    pub fn adds_or_edits(&self, name: &str) -> bool {
        match self.patched_sources.get(name) {
            Some(source) => self.base_sources.get(name) != Some(source),
            None => false,
        }
    }

    fn removes(&self, name: &str) -> bool {
        let was_defined = self.base_sources.contains_key(name);
        self.is_deleted || (was_defined && !self.patched_sources.contains_key(name))
    }
}

/// The files that a patch changes, sorted by their role.
#[derive(Default)]
pub struct PatchFacts {
    /// These files hold tests. The keys are their paths.
    pub test_files: BTreeMap<String, TestFile>,
    /// These are fixtures, helpers and test settings, which any test may read.
    pub support_files: Vec<String>,
    /// These files make up the fix. One that also holds tests is in `test_files` too.
    pub code_files: Vec<String>,
}

impl PatchFacts {
    /// Returns whether the patch adds or edits the test `name` in `file`.
    pub fn adds_or_edits(&self, file: &str, name: &str) -> bool {
        self.test_files
            .get(file)
            .is_some_and(|test_file| test_file.adds_or_edits(name))
    }

    /// Returns whether the patch removes the test `name` from `file`, or deletes the file.
    pub(super) fn removes(&self, file: &str, name: &str) -> bool {
        self.test_files
            .get(file)
            .is_some_and(|test_file| test_file.removes(name))
    }

    /// Returns the file and name of the added test that is most like the base's test `name` in
    /// `file`, if any is similar enough to be that test under a new name.
    pub(super) fn successor(&self, file: &str, name: &str) -> Option<(&str, &str)> {
        let old_words = words(self.test_files.get(file)?.base_sources.get(name)?);

        let mut successor = None;
        let mut similarity_to_match = MIN_RENAME_SIMILARITY;
        for (path, test_file) in &self.test_files {
            for (new_name, source) in &test_file.patched_sources {
                if test_file.adds(new_name)
                    && let Some(similarity) =
                        similarity_if_at_least(similarity_to_match, &old_words, &words(source))
                {
                    successor = Some((path.as_str(), new_name.as_str()));
                    similarity_to_match = similarity;
                }
            }
        }
        successor
    }
}
