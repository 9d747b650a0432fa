//! Describes one test run that the rules ask for.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::suite::Case;
use crate::plugin::types::runner::{Selection, TestName};
use crate::text::pluralize;

/// The four versions of the repository that tests are run on.
///
/// |              | old tests  | new tests |
/// |--------------|------------|-----------|
/// | **old code** | `Base`     | `Before`  |
/// | **new code** | `OldTests` | `After`   |
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

    pub fn has_new_tests(self) -> bool {
        matches!(self, Self::Before | Self::After)
    }

    pub(super) fn has_new_code(self) -> bool {
        matches!(self, Self::After | Self::OldTests)
    }
}

/// Why a run is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// This is the first run of the whole scope, on base or after. A cache may answer for the base.
    Full,
    /// This runs the base's tests whose cached results matter, to see whether those still hold.
    CheckCache,
    /// This runs the whole base, in place of cached results that cannot be relied on.
    ReplaceCache,
    /// This looks for tests that fail on before.
    FindFix,
    /// This repeats a few tests, without the rest of the suite.
    RepeatAlone,
    /// This repeats the whole scope, because a result may depend on the rest of the suite.
    RepeatAll,
    /// This runs only the base's passing tests, since a failing one hides any other reason for the
    /// runner's exit status.
    PassingOnly,
    /// This runs the base's version of the changed tests on the patched code.
    OldTests,
}

impl Purpose {
    /// Returns whether such a run is one that the later runs are compared with.
    pub(super) fn is_full_run(self) -> bool {
        matches!(self, Self::Full | Self::ReplaceCache)
    }
}

/// The tests that a run must include. A runner may run more.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestSelection {
    All,
    /// These are test files, or folders of them.
    Files(BTreeSet<String>),
    /// Each of these is a test's file and name, and stands for all of its cases.
    Named(BTreeSet<(String, String)>),
}

impl TestSelection {
    /// Selects each test that any of `cases` belongs to.
    pub(super) fn tests_of<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Self {
        let tests = cases
            .into_iter()
            .map(|case| (case.file.clone(), case.name.clone()));
        Self::Named(tests.collect())
    }

    /// Returns whether the selection names the test or the file of `case`, or is everything.
    pub(super) fn includes(&self, case: &Case) -> bool {
        match self {
            Self::All => true,
            Self::Files(files) => files.contains(&case.file),
            Self::Named(tests) => tests.contains(&(case.file.clone(), case.name.clone())),
        }
    }

    /// Says how many tests or files are selected.
    pub fn describe(&self) -> String {
        match self {
            Self::All => "all tests".into(),
            Self::Files(files) => pluralize(files.len(), "file"),
            Self::Named(tests) => pluralize(tests.len(), "test"),
        }
    }

    /// Returns the selection in the form that a runner takes.
    pub fn for_runner(&self) -> Selection {
        match self {
            Self::All => Selection::All,
            Self::Files(files) => Selection::Files(files.iter().cloned().collect()),
            Self::Named(tests) => {
                let names = tests.iter().cloned().map(|(file, name)| TestName {
                    file,
                    name,
                    except: Vec::new(),
                });
                Selection::Named(names.collect())
            }
        }
    }
}

/// A request to run some tests once, on one tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunRequest {
    pub tree: TreeKind,
    pub selection: TestSelection,
    pub purpose: Purpose,
    /// This is the time limit for each test process.
    pub timeout: Duration,
}

impl RunRequest {
    /// Returns whether `other` asks for the same run, whatever its time limit.
    pub fn asks_the_same(&self, other: &Self) -> bool {
        self.tree == other.tree
            && self.purpose == other.purpose
            && self.selection == other.selection
    }

    /// Returns whether this is the run on after that the base is compared with.
    pub fn is_full_run_on_after(&self) -> bool {
        self.purpose == Purpose::Full && self.tree == TreeKind::After
    }
}
