//! What was measured, and the verdict that follows from it alone.

use serde::{Deserialize, Serialize};

use super::{Counts, Suite};
use crate::plugin::contract::Selection;
use crate::sandbox::Sandbox;
use crate::testbed::hunks::Hunk;
use crate::text::{self, counted};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The test ran without the fix, and failed, crashed or hung.
    Test,
    /// Its file did not build without the fix, which shows less.
    Build,
}

/// One test, or one file that did not build.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Finding {
    pub project: String,
    pub id: String,
    /// The first line of its failure, or what happened to it.
    pub cause: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    /// Whether the patch added it.
    pub new: bool,
    pub file: String,
    /// Without parameters.
    pub name: String,
    /// More of the failure, for a broken test.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub details: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub fixed: Vec<Finding>,
    pub broken: Vec<Finding>,
    pub changed: Vec<Finding>,
    pub lost: Vec<Finding>,
    pub already_failing: Vec<Finding>,
    pub flaky: Vec<Finding>,
    /// New tests that failed and were taken out of the patch.
    pub dropped: Vec<Finding>,
    /// The patch's own tests that were skipped, and its test files that gave no result through no fault of the fix.
    pub not_run: Vec<Finding>,
    /// How many cases that the patch added or edited gave a result on after.
    #[serde(default)]
    pub own_tests_run: usize,
    /// Tests that failed on a socket that the sandbox refused.
    pub refused_sockets: Vec<Finding>,
    pub scope: String,
    pub sandbox: String,
    /// Whether the tests could reach the host's network.
    pub network_allowed: bool,
    pub base: Counts,
    pub after: Counts,
    /// How the patch was split.
    pub test_files: Vec<String>,
    pub code_files: Vec<String>,
    /// Changed files that set-up had read in their old form.
    pub stale_setup: Vec<String>,
    /// Why the tests did not finish on the patched tree.
    pub unfinished: Option<String>,
    /// The day as of which dependencies were resolved, where today's break the base.
    pub dependencies_as_of: Option<String>,
    /// Only if they were tried.
    pub hunks: Option<Vec<Hunk>>,
    /// Each measured project, with its scope and its results on after.
    #[serde(skip)]
    pub after_runs: Vec<(usize, Selection, Suite)>,
}

/// The best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    Unverified,
    Failed,
}

impl Evidence {
    /// With nothing measured yet.
    pub fn in_sandbox(sandbox: &Sandbox) -> Self {
        Self {
            scope: "all".into(),
            sandbox: sandbox.name().into(),
            network_allowed: sandbox.allows_network(),
            ..Self::default()
        }
    }

    pub fn is_of_empty_patch(&self) -> bool {
        self.test_files.is_empty() && self.code_files.is_empty()
    }

    /// The verdict, with its reason as a sentence.
    pub fn verdict(&self) -> (Verdict, String) {
        let tests = |findings: &[Finding]| counted(findings.len(), "test");
        if self.is_of_empty_patch() {
            (Verdict::Failed, "The patch is empty.".into())
        } else if let Some(problem) = &self.unfinished {
            (
                Verdict::Failed,
                format!(
                    "The tests did not finish with the patch: {}.",
                    text::headline(problem, 200)
                ),
            )
        } else if !self.broken.is_empty() {
            let hint = if self.stale_setup.is_empty() {
                ""
            } else {
                " If it needs new dependencies, pass --allow-new-deps."
            };
            (
                Verdict::Failed,
                format!("The patch leaves {} broken.{hint}", tests(&self.broken)),
            )
        } else if !self.dropped.is_empty() {
            (
                Verdict::Unverified,
                format!(
                    "{} that failed had to be dropped from the patch.",
                    tests(&self.dropped)
                ),
            )
        } else if !self.lost.is_empty() {
            (
                Verdict::Unverified,
                format!("With the patch, {} stopped running.", tests(&self.lost)),
            )
        } else if self.fixed.is_empty() {
            // A file's id is its path only where it did not build.
            let unbuilt = self
                .already_failing
                .iter()
                .find(|finding| self.test_files.contains(&finding.id));
            let cause = unbuilt.map(|file| {
                format!(
                    " {} does not build on the base either: {}",
                    file.id, file.cause
                )
            });
            let reason = "No test fails without the change and passes with it.";
            (
                Verdict::Unverified,
                reason.to_owned() + &cause.unwrap_or_default(),
            )
        } else {
            let fixed = tests(&self.fixed);
            (
                Verdict::Verified,
                format!("{fixed} failed without the change and passed with it, and none broke."),
            )
        }
    }

    /// Only broken tests are shown in detail, and the evidence is stored with every step.
    pub fn shorten_details(&mut self) {
        self.broken
            .iter_mut()
            .for_each(|finding| finding.details = text::ends(&finding.details, 1500));
        let Self {
            fixed,
            changed,
            lost,
            already_failing,
            flaky,
            not_run,
            refused_sockets,
            ..
        } = self;
        let others = [
            fixed,
            changed,
            lost,
            already_failing,
            flaky,
            not_run,
            refused_sockets,
        ];
        others
            .into_iter()
            .flatten()
            .for_each(|finding| finding.details.clear());
    }

    /// Whether all that is wrong lies in tests that the patch itself added.
    pub fn only_new_tests_fail(&self) -> bool {
        let added = |finding: &Finding| finding.new && self.test_files.contains(&finding.file);
        self.unfinished.is_none()
            && self.stale_setup.is_empty()
            && !self.code_files.is_empty()
            && !self.broken.is_empty()
            && self.broken.iter().all(added)
    }
}
