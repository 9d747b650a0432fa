//! What the rules know about a patch: which files are tests, and which tests it touches.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::suite::TestKey;
use crate::plugin::types::runner::Definition;

/// A changed file that holds tests.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TestFile {
    /// This maps the name of each test in the base's version of the file to its source.
    pub base_sources: BTreeMap<String, String>,
    /// This does the same for the patched version.
    pub patched_sources: BTreeMap<String, String>,
    /// These say where each test is written in the patched version. No rule reads them.
    #[serde(skip)]
    pub patched_definitions: Vec<Definition>,
    /// The patch defines each of these names once more, beside a test that has it already.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub redefined_names: BTreeSet<String>,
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

    /// Returns whether the test was in the base's file and is not in the patched one.
    pub(super) fn removes(&self, name: &str) -> bool {
        let was_defined = self.base_sources.contains_key(name);
        self.is_deleted || (was_defined && !self.patched_sources.contains_key(name))
    }
}

/// The files that a patch changes, sorted by their role.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PatchFacts {
    /// These files hold tests. The keys are their paths.
    pub test_files: BTreeMap<String, TestFile>,
    /// These are fixtures, helpers and test settings, which any test may read.
    pub support_files: Vec<String>,
    /// These files make up the fix. One that also holds tests is in `test_files` too.
    pub code_files: Vec<String>,
    /// The base does not have these files, whatever their role.
    pub added_files: BTreeSet<String>,
    /// This maps each file that the patch moves without changing it to its path on the base.
    pub moved_files: BTreeMap<String, String>,
    /// This is false if before and after are the same tree, so that nothing can be fixed.
    pub has_fix: bool,
}

impl PatchFacts {
    pub(super) fn adds_or_edits(&self, (file, name): TestKey) -> bool {
        self.test_files
            .get(file)
            .is_some_and(|test_file| test_file.adds_or_edits(name))
    }

    /// Returns whether the patch removes the test from its file, or deletes the file.
    pub(super) fn removes(&self, (file, name): TestKey) -> bool {
        self.test_files
            .get(file)
            .is_some_and(|test_file| test_file.removes(name))
    }

    /// Returns whether the patch adds another test with the same name to the test's file.
    pub(super) fn redefines(&self, (file, name): TestKey) -> bool {
        self.test_files
            .get(file)
            .is_some_and(|test_file| test_file.redefined_names.contains(name))
    }

    /// Returns whether the patch changes `file`, or a support file that its tests may read.
    pub(super) fn may_change_tests_in(&self, file: &str) -> bool {
        self.test_files.contains_key(file) || !self.support_files.is_empty()
    }

    /// Returns the test's source on the base and in the patch, if its file changes and has both.
    pub(super) fn sources(&self, (file, name): TestKey) -> Option<(&str, &str)> {
        let test_file = self.test_files.get(file)?;
        let base_source = test_file.base_sources.get(name)?;
        let patched_source = test_file.patched_sources.get(name)?;
        Some((base_source, patched_source))
    }
}
