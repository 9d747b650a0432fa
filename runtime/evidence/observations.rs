//! The input to the rules: the results of every test run that was made for one project.

use std::collections::HashSet;

use super::patch::PatchFacts;
use super::suite::{Case, Suite};
use crate::plugin::types::runner::Selection;

/// The four versions of the repository that tests are run on.
///
/// |              | old tests  | new tests |
/// |--------------|------------|-----------|
/// | **old code** | `Base`     | `Before`  |
/// | **new code** | `OldTests` | `After`   |
#[derive(Debug, Clone, Copy)]
pub enum TreeKind {
    /// This is the base commit.
    Base,
    /// This is the base with only the patch's test changes.
    Before,
    /// This is the base with the whole patch.
    After,
    /// This is the base with only the fix.
    OldTests,
}

impl TreeKind {
    /// Returns the name that users see.
    pub fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Before => "before",
            Self::After => "after",
            Self::OldTests => "old tests",
        }
    }
}

/// Everything that was seen of one project while measuring one patch.
///
/// The runs are listed in the order in which they are made. Their ids are aligned (see
/// [`Suite::aligned_with`]), so one id means the same case in all of them.
pub struct Observations<'a> {
    /// This is the project's label, which each finding carries.
    pub project: String,
    pub patch: &'a PatchFacts,
    /// These are the patch's test files that belong to this project.
    pub project_test_files: HashSet<String>,
    /// These paths did not build on after, and the base has no such file.
    pub new_unbuilt_paths: HashSet<String>,

    /// This is the full run on base. It finished.
    pub base: Suite,
    /// This is the full run on after. It finished too, and has the same scope as `base`.
    pub after: Suite,
    /// A search for fixed tests may be followed by a wider one.
    pub fix_searches: Vec<FixSearch>,
    /// These runs repeat, on base, the tests that may be flaky.
    pub base_repeats: Vec<Suite>,
    /// These runs repeat, on after, the tests that passed on base and then failed.
    pub regression_repeats: Vec<Suite>,
    /// This is the run of the base's tests on the patched code, if one was needed.
    pub old_tests: Option<Suite>,
}

impl Observations<'_> {
    /// Returns whether the patch added `case`.
    pub(super) fn is_new(&self, case: &Case) -> bool {
        if self.base.get(&case.id).is_some() {
            return false;
        }
        // An old test is missing from the base's results too if its file did not build there. Only
        // the source can then tell whether the test is new.
        let built_on_base = self.base.build_failure(&case.file).is_none();
        built_on_base || self.patch.adds_or_edits(&case.file, &case.name)
    }
}

/// The runs that look for fixed tests within one selection.
pub struct FixSearch {
    pub selection: Selection,
    /// This is the run of `selection` on before. Its failures are the candidates for a fix.
    pub before: Suite,
    /// These runs repeat the candidates on before, except for those that hung there.
    pub before_repeats: Vec<Suite>,
    /// These runs repeat the candidates on after.
    pub after_repeats: Vec<Suite>,
}
