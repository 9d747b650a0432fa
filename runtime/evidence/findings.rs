//! The evidence for a patch: what was found out about each test, and under which conditions.
//!
//! These types are stored with a run and printed by `--json`, so their serialised names are fixed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cause::cause_of;
use super::challenge::ChallengeResult;
use super::check_runs::CheckResult;
use super::observations::{Measurement, ProjectId};
use super::provenance::Provenance;
use super::strength::{Echo, Mutant};
use super::suite::{Case, Counts};
use crate::text;

const MAX_DETAILS_BYTES: usize = 1500;

/// How a fixed test failed without the fix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The test ran, and failed, crashed or hung.
    Test,
    /// The test's file did not build. That is weaker evidence, since no assertion was reached.
    Build,
}

/// One entry in the evidence. It describes a test case, or a file that gave no results.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Finding {
    /// This is the label of the project that the test belongs to.
    pub project: String,
    /// This names the project's runner, but only if another project has the same label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    /// This names the suite that ran the test, unless that is the project's main one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite: Option<String>,
    /// This is the id of the case, or the path of the file.
    pub id: String,
    /// This is the first line of the failure, or a phrase that says what happened to the test.
    pub cause: String,
    /// Only a fixed test has a basis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    /// This is true if the patch added the test or the file.
    pub new: bool,
    pub file: String,
    /// `verify` gives a broken test the line at which it begins in the patched file, if it can.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// This is the test's name without parameters. It is empty for a file.
    pub name: String,
    /// This holds more of the failure than `cause`. Only a broken test keeps it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub details: String,
}

impl Finding {
    pub fn belongs_to(&self, project: &ProjectId) -> bool {
        let runner = self.runner.as_ref();
        self.project == project.label()
            && self.suite == project.suite
            && runner.is_none_or(|runner| *runner == project.runner)
    }

    /// Returns a finding about one test case, which `message` explains.
    pub(super) fn for_case(project: &str, case: &Case, message: &str) -> Self {
        Self {
            id: case.id.clone(),
            name: case.name.clone(),
            ..Self::for_path(project, &case.file, message)
        }
    }

    /// Returns a finding about a file or folder. An empty path stands for the whole project.
    pub(super) fn for_path(project: &str, path: &str, message: &str) -> Self {
        let id = if path.is_empty() { project } else { path };
        Self {
            project: project.to_owned(),
            id: id.to_owned(),
            file: path.to_owned(),
            cause: cause_of(message),
            details: message.to_owned(),
            ..Self::default()
        }
    }
}

/// The tests of one project, sorted into classes. [`Evidence`] describes the fields.
#[derive(Debug, Default)]
pub struct Findings {
    pub fixed: Vec<Finding>,
    pub broken: Vec<Finding>,
    pub changed: Vec<Finding>,
    pub lost: Vec<Finding>,
    pub already_failing: Vec<Finding>,
    pub flaky: Vec<Finding>,
    pub not_run: Vec<Finding>,
    pub unreached: Vec<Finding>,
    pub failed_under_load: Vec<String>,
    pub patch_tests_run: usize,
    /// If a test passes alone but has no time left in the whole suite, this says so.
    pub lack_of_time: Option<String>,
}

impl Findings {
    pub(super) fn classes_mut(&mut self) -> [&mut Vec<Finding>; 8] {
        [
            &mut self.fixed,
            &mut self.broken,
            &mut self.changed,
            &mut self.lost,
            &mut self.already_failing,
            &mut self.flaky,
            &mut self.not_run,
            &mut self.unreached,
        ]
    }
}

/// One hunk of the fix, and whether the tests depend on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hunk {
    pub path: PathBuf,
    /// This is the hunk's first changed line in the patched file, counted from 1.
    pub line: usize,
    /// This is true if reverting the hunk makes a test fail that passes with the whole patch.
    pub noticed: bool,
}

/// Everything that was measured about one patch, across all the projects that it affects.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// These tests fail without the fix and pass with it, every time.
    pub fixed: Vec<Finding>,
    /// These tests fail with the patch, and are new or did not fail on the base.
    pub broken: Vec<Finding>,
    /// These tests pass with the patch, but their old versions fail on the patched code.
    pub changed: Vec<Finding>,
    /// These tests passed on the base, and are skipped or missing with the patch.
    pub lost: Vec<Finding>,
    /// These tests fail both on the base and with the patch.
    pub already_failing: Vec<Finding>,
    /// These tests give both results on one tree, so they count for nothing.
    pub flaky: Vec<Finding>,
    /// These new tests failed and were taken out of the patch.
    pub dropped: Vec<Finding>,
    /// These are new tests that were skipped, and changed test files that gave no result although
    /// the fix is not to blame.
    pub not_run: Vec<Finding>,
    /// These tests fail with the patch, and the base's run stopped before it reached them.
    #[serde(default)]
    pub unreached: Vec<Finding>,
    /// These are the ids of flaky tests that would be broken, had they not failed only beside
    /// another run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_under_load: Vec<String>,
    /// This counts the cases that the patch added or edited and that passed or failed on after.
    #[serde(default, rename = "own_tests_run")]
    pub patch_tests_run: usize,
    /// These tests failed because the sandbox refused them a socket.
    pub refused_sockets: Vec<Finding>,
    /// This is [`Self::SCOPE_ALL`] or [`Self::SCOPE_RELATED`].
    pub scope: String,
    /// This is true if the user asked for the related tests only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_scope_chosen: bool,
    /// This is true if no test ran, because the base's settings declare every changed path harmless.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_harmless: bool,
    /// If the evidence is that of an earlier `verify`, this is when it was taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_at: Option<Timestamp>,
    /// This names the sandbox backend that the tests ran in.
    pub sandbox: String,
    /// This is true if the tests could reach the host's network.
    pub network_allowed: bool,
    pub base: Counts,
    pub after: Counts,
    /// These changed files were counted as tests, or as support for tests.
    pub test_files: Vec<String>,
    /// These changed files were counted as the fix. A file with both code and tests is in both
    /// lists.
    pub code_files: Vec<String>,
    /// The patch changes these files, but set-up read them in their old form.
    pub stale_setup: Vec<String>,
    /// These changed files would change what is installed, and that was not installed.
    #[serde(default)]
    pub not_installed: Vec<String>,
    /// Set-up made these files from the base's sources, and they could not be made again.
    #[serde(default)]
    pub stale_generated: Vec<String>,
    /// The patch affects a suite in each of these folders that no runner was set up for.
    #[serde(default)]
    pub untested_projects: Vec<String>,
    /// The patch moves each of these submodules to a commit whose files could not be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untested_submodules: Vec<String>,
    /// If the patch leaves the repository's settings unreadable, this says why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings_problem: Option<String>,
    /// The patch changes how set-up is done in these places, and the base's way was used.
    #[serde(default)]
    pub changed_recipe: Vec<String>,
    /// The project runs these suites elsewhere, and they did not run here. Each has its reason.
    #[serde(default)]
    pub suites_not_run: Vec<String>,
    /// Each sentence tells of a way in which set-up departed from what the repository asks for.
    #[serde(default)]
    pub setup_notes: Vec<String>,
    /// These format, lint and type checks gave a result on both the base and after.
    #[serde(default)]
    pub checks: Vec<CheckResult>,
    /// Each sentence tells what a check newly reports, or why one was left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub check_notes: Vec<String>,
    /// Each says why a configured check is not shown to pass by the rules of the base.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unproven_checks: Vec<String>,
    /// The model's commands made these new files, which are not in the patch and were not tested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out_files: Vec<String>,
    /// These are the challenge tests' results with the patch. It is `None` without `--challenge`.
    #[serde(default)]
    pub challenge: Option<Vec<ChallengeResult>>,
    /// If the tests did not finish on the after tree, this says why.
    pub unfinished: Option<String>,
    /// This is true if they did not finish only because they need more than the time limit.
    #[serde(default)]
    pub too_slow: bool,
    /// If today's dependencies break the base, this is the day whose dependencies were used.
    pub dependencies_as_of: Option<String>,
    /// This is `None` unless the user asked for each hunk to be reverted and tested.
    pub hunks: Option<Vec<Hunk>>,
    /// This is `None` unless mutants were asked for. It lacks those that did not build.
    #[serde(default)]
    pub mutants: Option<Vec<Mutant>>,
    /// This counts the lines whose mutants were not tried, to save time.
    #[serde(default)]
    pub mutants_left_out: usize,
    #[serde(default)]
    pub echoes: Vec<Echo>,
    /// Each sentence says why some mutants or echoes may be missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strength_notes: Vec<String>,
    /// This is `None` for an empty patch, and in evidence that an earlier release stored.
    #[serde(default)]
    pub provenance: Option<Provenance>,
    /// The evidence was judged from this. It is large, so it is stored in a file of its own.
    #[serde(skip)]
    pub measurement: Option<Arc<Measurement>>,
}

impl Evidence {
    /// This scope says that every project ran its whole suite.
    pub const SCOPE_ALL: &str = "all";
    /// This scope says that only the tests related to the change ran, for some suite.
    pub const SCOPE_RELATED: &str = "related";

    /// Adds the findings of one project.
    pub fn add(&mut self, findings: Findings) {
        self.fixed.extend(findings.fixed);
        self.broken.extend(findings.broken);
        self.changed.extend(findings.changed);
        self.lost.extend(findings.lost);
        self.already_failing.extend(findings.already_failing);
        self.flaky.extend(findings.flaky);
        self.not_run.extend(findings.not_run);
        self.unreached.extend(findings.unreached);
        self.failed_under_load.extend(findings.failed_under_load);
        self.patch_tests_run += findings.patch_tests_run;
        if let Some(problem) = findings.lack_of_time {
            self.add_unfinished(&problem, true);
        }
    }

    /// Records that a project's tests did not finish on after. If several projects' did not, a
    /// problem that is the patch's fault outranks a lack of time.
    pub(super) fn add_unfinished(&mut self, problem: &str, too_slow: bool) {
        if self.unfinished.is_none() || (self.too_slow && !too_slow) {
            self.unfinished = Some(problem.to_owned());
            self.too_slow = too_slow;
        }
    }

    pub fn is_patch_empty(&self) -> bool {
        self.test_files.is_empty() && self.code_files.is_empty()
    }

    /// For a test file that does not build, returns the last line of its message that names a file of
    /// the fix. The cause alone may not say which file is at fault.
    pub fn line_naming_the_fix<'a>(&self, finding: &'a Finding) -> Option<&'a str> {
        let names_fix = |text: &str| self.code_files.iter().any(|file| text.contains(file));
        if !finding.name.is_empty() || names_fix(&finding.cause) {
            return None;
        }
        let mut lines = finding.details.lines();
        lines.rfind(|line| names_fix(line)).map(str::trim)
    }

    /// Returns whether there are no results, because the patch is empty or harmless.
    pub fn needed_no_test(&self) -> bool {
        self.is_patch_empty() || self.is_harmless
    }

    /// Returns whether the patch has a fix, and its only problem is that tests which it added
    /// fail. Such tests can be dropped if the review finds them wrong.
    pub fn has_only_new_test_failures(&self) -> bool {
        let is_added_test =
            |finding: &Finding| finding.new && self.test_files.contains(&finding.file);

        self.unfinished.is_none()
            && self.stale_setup.is_empty()
            && !self.code_files.is_empty()
            && !self.broken.is_empty()
            && self.broken.iter().all(is_added_test)
    }

    /// Returns each class that reports list test by test, with its label, in the order of display.
    pub fn sections(&self) -> [(&'static str, &[Finding]); 6] {
        [
            ("changed", &self.changed),
            ("fixed", &self.fixed),
            ("broken", &self.broken),
            ("lost", &self.lost),
            ("dropped", &self.dropped),
            ("flaky", &self.flaky),
        ]
    }

    /// Groups the already failing tests by cause, with the largest group first. A problem with the
    /// sandbox then stands out as one large group.
    pub fn already_failing_by_cause(&self) -> Vec<(&str, Vec<&Finding>)> {
        let mut by_cause: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
        for finding in &self.already_failing {
            by_cause.entry(&finding.cause).or_default().push(finding);
        }

        let mut groups: Vec<_> = by_cause.into_iter().collect();
        groups.sort_by_key(|(_, findings)| std::cmp::Reverse(findings.len()));
        groups
    }

    /// Shortens the details of broken tests and removes those of the others, which no report
    /// shows. The evidence is stored with every step of a run, so it has to stay small.
    pub fn shorten_details(&mut self) {
        for finding in &mut self.broken {
            finding.details = text::truncate_middle(&finding.details, MAX_DETAILS_BYTES);
        }

        let other_classes = [
            &mut self.fixed,
            &mut self.changed,
            &mut self.lost,
            &mut self.already_failing,
            &mut self.flaky,
            &mut self.not_run,
            &mut self.unreached,
            &mut self.refused_sockets,
        ];
        for finding in other_classes.into_iter().flatten() {
            finding.details.clear();
        }
    }
}
