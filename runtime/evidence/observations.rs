//! The input to the rules: every test run that was made for a patch, as the runner reported it.
//!
//! These types are stored with a run, so their serialised names are fixed.

use std::collections::BTreeSet;
use std::ops::Not;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::check_runs::CheckObservations;
use super::patch::PatchFacts;
use super::request::{Purpose, RunRequest, TreeKind};
use super::suite::Suite;
use crate::text;

const FORMAT_VERSION: u32 = 1;
const MAX_PROBLEM_BYTES: usize = 200;

/// Identifies a project, in every tree and every run. Its folder alone would not, because projects
/// in two languages can share one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProjectId {
    /// This is the project's folder. It is empty for the repository's root.
    pub root: String,
    /// This is the name of the skill that was chosen for the project.
    pub runner: String,
    /// This names a further suite of the project. It is `None` for the main one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite: Option<String>,
}

impl ProjectId {
    /// Returns the name that findings use for the project: its folder, or `.` for the root.
    pub fn label(&self) -> &str {
        if self.root.is_empty() {
            "."
        } else {
            &self.root
        }
    }

    /// Names a further suite that does not run on the base, with the first line of `problem`.
    pub fn describe_unusable_suite(&self, problem: &str) -> String {
        let name = self.suite.as_deref().unwrap_or_default();
        let problem = text::first_line(problem, MAX_PROBLEM_BYTES);
        format!(
            "{name} (in {}): it does not run on the base: {problem}",
            self.label()
        )
    }
}

/// One request, and what came of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TestRun {
    pub request: RunRequest,
    pub suite: Suite,
    /// These cases and paths failed because the sandbox refused them a socket.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub refused_sockets: BTreeSet<String>,
    /// This is true if another run may have gone on beside this one.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_parallel: bool,
}

impl TestRun {
    pub fn new(request: RunRequest, suite: Suite) -> Self {
        Self {
            request,
            suite,
            refused_sockets: BTreeSet::new(),
            is_parallel: false,
        }
    }
}

/// Everything that has been seen of one project while measuring one patch.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Observations {
    pub project: ProjectId,
    /// This is true if another project of the repository has the same folder.
    pub shares_folder: bool,
    /// This is true for a suite that is left out, and named, if it does not run on the base.
    #[serde(default)]
    pub is_optional: bool,
    /// This is true if it is not known which files hold the suite's tests. An edit to one may then
    /// have been taken for the fix.
    #[serde(default)]
    pub may_miss_test_changes: bool,
    /// These are the patch's test files that belong to this project.
    pub test_files: BTreeSet<String>,
    /// If the whole suite is too slow, these test files are run instead.
    pub related_files: BTreeSet<String>,
    /// This is true if the user asked for only those files to run.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_scope_chosen: bool,
    /// This is the user's time limit for one test process.
    pub time_limit: Duration,
    /// The runs are in the order in which they were asked for. None is ever removed.
    pub runs: Vec<TestRun>,
}

impl Observations {
    /// Returns the run on after that the base is compared with, once it has been made.
    pub fn full_after_run(&self) -> Option<&TestRun> {
        let mut runs = self.runs.iter();
        runs.find(|run| run.request.is_full_run_on_after())
    }

    /// Returns the run on the base that after is compared with, once it has been made.
    pub fn full_base_run(&self) -> Option<&TestRun> {
        let mut runs = self.runs.iter();
        runs.rfind(|run| run.request.purpose.is_full_run() && run.request.tree == TreeKind::Base)
    }

    pub(super) fn runs_for(&self, purpose: Purpose) -> impl Iterator<Item = &TestRun> {
        let runs = self.runs.iter();
        runs.filter(move |run| run.request.purpose == purpose)
    }
}

/// The conditions under which a patch was tested. `Evidence` describes the fields that it shares.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Conditions {
    pub sandbox: String,
    pub network_allowed: bool,
    pub stale_setup: Vec<String>,
    pub not_installed: Vec<String>,
    pub stale_generated: Vec<String>,
    #[serde(default)]
    pub untested_projects: Vec<String>,
    #[serde(default)]
    pub changed_recipe: Vec<String>,
    #[serde(default)]
    pub suites_not_run: Vec<String>,
    #[serde(default)]
    pub setup_notes: Vec<String>,
    pub dependencies_as_of: Option<String>,
    /// If the patch itself keeps its dependencies from being installed, this says how.
    pub setup_problem: Option<String>,
}

/// All that the evidence for a patch is judged from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Measurement {
    version: u32,
    pub conditions: Conditions,
    pub patch: PatchFacts,
    /// These are the projects that the patch affects.
    pub projects: Vec<Observations>,
    /// These are the runs of their format, lint and type checks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckObservations>,
}

impl Measurement {
    pub fn new(conditions: Conditions, patch: PatchFacts, projects: Vec<Observations>) -> Self {
        Self {
            version: FORMAT_VERSION,
            conditions,
            patch,
            projects,
            checks: Vec::new(),
        }
    }
}
