//! The results of one test run: a selection of tests, run on one tree.

use std::collections::HashMap;
use std::fmt;
use std::ops::{AddAssign, Not};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A rerun may take this many times as long as the first run, plus [`RERUN_MARGIN_SECONDS`].
const RERUN_TIME_FACTOR: f64 = 5.0;
const RERUN_MARGIN_SECONDS: f64 = 20.0;

/// The file and the name of a test, which all of its cases share.
pub type TestKey<'a> = (&'a str, &'a str);

/// How one test case ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseStatus {
    Passed,
    /// The test failed, or it crashed the test process.
    Failed,
    /// The test was still running when the process was stopped at its deadline.
    Hung,
    Skipped,
}

/// A file or folder whose tests could not be compiled or imported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BuildFailure {
    /// The path is empty if nothing in the repository could be built.
    pub path: String,
    pub message: String,
}

/// The result of one test case. A parameterised test has one case for each set of parameters.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Case {
    /// The id includes the parameters, and is unique within its suite.
    pub id: String,
    pub file: String,
    /// This is the test's name within its file, without parameters.
    pub name: String,
    pub status: CaseStatus,
    /// This says why the case failed or was skipped.
    pub message: String,
    /// If [`Suite::add`] had to number the id, this is the id as the runner reported it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeated_id: Option<String>,
    /// This is true if the report calls the case failed although the runner exited with 0. Its
    /// status is then `Skipped`, because it counts neither as a pass nor as a failure.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_disputed: bool,
}

impl Case {
    /// A failure that belongs to no test, such as a crash at exit, is reported as a case with this
    /// name. Such a case exists only when it fails, and cannot be run on its own.
    pub const OUTSIDE_THE_TESTS: &str = "(outside the tests)";

    pub fn new(id: String, test: TestKey, status: CaseStatus, message: String) -> Self {
        let (file, name) = test;
        Self {
            id,
            file: file.to_owned(),
            name: name.to_owned(),
            status,
            message,
            repeated_id: None,
            is_disputed: false,
        }
    }

    /// Returns the id as the runner reported it, which other cases may share.
    pub fn reported_id(&self) -> &str {
        self.repeated_id.as_deref().unwrap_or(&self.id)
    }

    pub fn is_outside_the_tests(&self) -> bool {
        self.name == Self::OUTSIDE_THE_TESTS
    }

    pub fn passed(&self) -> bool {
        self.status == CaseStatus::Passed
    }

    /// Returns whether the case failed, crashed or hung. A skipped case neither passed nor failed.
    pub fn failed(&self) -> bool {
        matches!(self.status, CaseStatus::Failed | CaseStatus::Hung)
    }

    pub fn hung(&self) -> bool {
        self.status == CaseStatus::Hung
    }

    pub fn skipped(&self) -> bool {
        self.status == CaseStatus::Skipped
    }

    /// Returns whether both messages begin with the same line, apart from numbers such as times.
    pub(super) fn has_cause_of(&self, other: &Self) -> bool {
        let cause = |case: &Self| {
            let first_line = case.message.lines().next().unwrap_or_default();
            first_line.replace(|character: char| character.is_ascii_digit(), "")
        };
        cause(self) == cause(other)
    }

    pub fn test(&self) -> TestKey<'_> {
        (&self.file, &self.name)
    }
}

/// The results of running one selection of tests on one tree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Suite {
    cases: Vec<Case>,
    /// This maps each id to its index in `cases`. It is built on first use.
    #[serde(skip)]
    index_by_id: OnceLock<HashMap<String, usize>>,
    /// This maps each id that was reported more than once to the last number that it was given.
    #[serde(skip)]
    last_numbers: HashMap<String, usize>,
    pub build_failures: Vec<BuildFailure>,
    /// If the run did not reach its end, this says why. Results may then be missing.
    pub unfinished: Option<String>,
    /// This is true if the run was stopped at its deadline and no single test was to blame.
    pub too_slow: bool,
    /// This is true if the run was too slow because its results stopped arriving.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_stalled: bool,
    /// This is true if the time ran out in a step that builds the tree, before any test began.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_build_too_slow: bool,
    pub seconds: f64,
    /// Generating and building the tree's files took this long, before those seconds.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub build_seconds: f64,
    /// This is true if the results are those of an earlier run of Patchproof.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_cached: bool,
    /// If no test ran, this holds the command and its output, to help the reader find out why.
    #[serde(skip)]
    pub transcript: Option<String>,
}

fn is_zero(seconds: &f64) -> bool {
    *seconds == 0.0
}

impl Suite {
    /// Returns a suite with no results, for a run that `problem` kept from happening.
    pub fn unfinished(problem: &str) -> Self {
        Self {
            unfinished: Some(problem.to_owned()),
            ..Self::default()
        }
    }

    /// Returns the time limit for running some or all of these tests again. It is so generous that
    /// a run which exceeds it has hung.
    pub fn rerun_timeout(&self) -> Duration {
        Duration::from_secs_f64(RERUN_MARGIN_SECONDS + RERUN_TIME_FACTOR * self.seconds)
    }

    /// Returns whether the run was stopped at its deadline while results were still arriving. The
    /// test that was running then is recorded as hung, but it only ran out of time. A build gives
    /// no sign of progress, so it is never taken to hang.
    pub fn ran_out_of_time(&self) -> bool {
        let has_results = self.cases.iter().any(|case| !case.hung());
        self.is_build_too_slow || (self.too_slow && !self.has_stalled && has_results)
    }

    /// Returns whether any process of the run was stopped at its deadline.
    pub fn has_met_deadline(&self) -> bool {
        self.too_slow || self.cases.iter().any(Case::hung)
    }

    /// Adds a case. If its id is taken, a number is appended, as in `test_add (2)`.
    pub fn add(&mut self, mut case: Case) {
        if self.get(&case.id).is_some() {
            let taken_id = case.id.clone();
            let mut number = self.last_numbers.get(&taken_id).copied().unwrap_or(1);
            while self.get(&case.id).is_some() {
                number += 1;
                case.id = format!("{taken_id} ({number})");
            }
            self.last_numbers.insert(taken_id.clone(), number);
            case.repeated_id.get_or_insert(taken_id);
        }

        if let Some(index_by_id) = self.index_by_id.get_mut() {
            index_by_id.insert(case.id.clone(), self.cases.len());
        }
        self.cases.push(case);
    }

    /// Returns the cases in the order in which they were reported.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    pub fn passed_cases(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.passed())
    }

    pub fn failed_cases(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.failed())
    }

    pub fn get(&self, id: &str) -> Option<&Case> {
        let index_by_id = self.index_by_id.get_or_init(|| {
            let ids = self.cases.iter().map(|case| case.id.clone());
            ids.zip(0..).collect()
        });
        self.cases.get(*index_by_id.get(id)?)
    }

    /// Returns whether the case with this id is present and passed.
    pub fn has_passed(&self, id: &str) -> bool {
        self.get(id).is_some_and(Case::passed)
    }

    /// Returns whether the case with this id is present and failed, crashed or hung.
    pub fn has_failed(&self, id: &str) -> bool {
        self.get(id).is_some_and(Case::failed)
    }

    /// Returns the build failure that kept the tests of `file` from running, if there is one.
    pub fn build_failure(&self, file: &str) -> Option<&BuildFailure> {
        self.build_failures
            .iter()
            .find(|failure| Path::new(file).starts_with(&failure.path))
    }

    /// Adds a remark to each failure that `base` has too, so that the model does not chase a
    /// failure that it did not cause.
    pub fn mark_failures_shared_with(&mut self, base: &Self) {
        const REMARK: &str = "(fails on the base too) ";

        for case in &mut self.cases {
            if case.failed() && base.has_failed(&case.id) {
                case.message.insert_str(0, REMARK);
            }
        }
        for failure in &mut self.build_failures {
            if base.build_failure(&failure.path).is_some() {
                failure.message.insert_str(0, REMARK);
            }
        }
    }

    pub fn counts(&self) -> Counts {
        let passed = self.passed_cases().count();
        let failed = self.failed_cases().count();
        Counts {
            passed,
            failed,
            skipped: self.cases.len() - passed - failed,
            unbuilt: self.build_failures.len(),
        }
    }
}

/// How many cases of a run ended in each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// This counts the files or folders whose tests could not be compiled or imported.
    pub unbuilt: usize,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
        self.unbuilt += other.unbuilt;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} passed, {} failed", self.passed, self.failed)?;
        if self.skipped > 0 {
            write!(formatter, ", {} skipped", self.skipped)?;
        }
        if self.unbuilt > 0 {
            write!(formatter, ", {} did not build", self.unbuilt)?;
        }
        Ok(())
    }
}
