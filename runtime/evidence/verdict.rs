//! Turns the evidence for a patch into a verdict.

use serde::Serialize;

use super::checks::is_check;
use super::findings::{Evidence, Finding};
use crate::text::{self, pluralize};

const MAX_PROBLEM_BYTES: usize = 200;

/// What the evidence says about a patch. The variants are ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// A test is fixed, and none is broken, lost or dropped.
    Verified,
    /// No test is broken, but none is fixed, or the patch could not be tested in full.
    Unverified,
    /// A test is broken, the patch keeps the tests from finishing, or it is empty.
    Failed,
}

/// Returns the verdict, and its reason as a sentence.
pub fn verdict(evidence: &Evidence) -> (Verdict, String) {
    if let Some(objection) = objection(evidence) {
        return objection;
    }
    if evidence.is_harmless {
        let reason = "The change edits only paths that the base's settings declare harmless, so \
                      no test ran.";
        return (Verdict::Unverified, reason.into());
    }
    if evidence.fixed.is_empty() {
        return (Verdict::Unverified, explain_nothing_fixed(evidence));
    }

    let tests = count_tests(&evidence.fixed);
    let reason = format!("{tests} failed without the change and passed with it, and none broke.");
    (Verdict::Verified, reason)
}

/// Returns the verdict on a patch that does harm or was not tested in full, whatever it fixes. The
/// first rule that applies decides.
pub fn objection(evidence: &Evidence) -> Option<(Verdict, String)> {
    if evidence.is_patch_empty() && evidence.untested_submodules.is_empty() {
        return Some((Verdict::Failed, "The patch is empty.".into()));
    }

    if let Some(problem) = &evidence.unfinished
        && !evidence.too_slow
    {
        let problem = text::first_line(problem, MAX_PROBLEM_BYTES);
        let reason = format!("The tests did not finish with the patch: {problem}.");
        return Some((Verdict::Failed, reason));
    }

    if !evidence.broken.is_empty() {
        let mut reason = explain_broken(&evidence.broken);
        if !evidence.stale_setup.is_empty() {
            reason.push_str(" If it needs new dependencies, pass --allow-new-deps.");
        }
        return Some((Verdict::Failed, reason));
    }

    if evidence.too_slow {
        let reason = "With the patch, the tests need more than their time limit. \
                      Raise SANDBOX_TIMEOUT.";
        return Some((Verdict::Unverified, reason.into()));
    }

    if let [id, others @ ..] = evidence.failed_under_load.as_slice() {
        let id = text::first_line(id, MAX_PROBLEM_BYTES);
        let others = text::and_more(others.len());
        let reason = format!(
            "{id}{others} failed with the patch while another test run went on, and passed without \
             one. Make it steady, or set parallel_runs = false in config.toml."
        );
        return Some((Verdict::Unverified, reason));
    }

    if !evidence.dropped.is_empty() {
        let tests = count_tests(&evidence.dropped);
        let reason = format!("{tests} that failed had to be dropped from the patch.");
        return Some((Verdict::Unverified, reason));
    }

    if let [project, others @ ..] = evidence.untested_projects.as_slice() {
        let others = text::and_more(others.len());
        let reason = format!(
            "The patch affects a test suite that did not run (in {project}{others}). Either the \
             base lacks that suite, or it needs a test command in patchproof.toml."
        );
        return Some((Verdict::Unverified, reason));
    }

    if let Some(folder) = evidence.untested_submodules.first() {
        let reason = format!(
            "The patch moves the submodule {folder}, and was tested without its files. Run \
             `git submodule update --init` in a clone of the change, and verify it there."
        );
        return Some((Verdict::Unverified, reason));
    }

    if let [test, others @ ..] = evidence.unreached.as_slice() {
        let id = text::first_line(&test.id, MAX_PROBLEM_BYTES);
        let others = text::and_more(others.len());
        let reason = format!(
            "{id}{others} failed with the patch, and the tests stop before that on the base. Let \
             the test command go on after a failure."
        );
        return Some((Verdict::Unverified, reason));
    }

    if !evidence.lost.is_empty() {
        let tests = count_tests(&evidence.lost);
        let reason = format!("With the patch, {tests} stopped running.");
        return Some((Verdict::Unverified, reason));
    }

    if !evidence.not_installed.is_empty() {
        let files = text::truncate(&evidence.not_installed.join(", "), MAX_PROBLEM_BYTES);
        let reason = format!(
            "The patch changes what would be installed ({files}), and was tested without that. \
             Pass --allow-new-deps."
        );
        return Some((Verdict::Unverified, reason));
    }

    if !evidence.changed_recipe.is_empty() {
        let places = text::truncate(&evidence.changed_recipe.join("; "), MAX_PROBLEM_BYTES);
        let reason = format!(
            "The patch changes how the project is set up ({places}), and was tested without that. \
             Commit that change first."
        );
        return Some((Verdict::Unverified, reason));
    }

    if let Some(reason) = evidence.unproven_checks.first() {
        return Some((Verdict::Unverified, reason.clone()));
    }

    if let [file, others @ ..] = evidence.stale_generated.as_slice() {
        let others = text::and_more(others.len());
        let reason = format!(
            "Set-up made {file}{others}, which cannot be made again for the patch without the \
             network. Give the steps that need none as `prepare` in patchproof.toml."
        );
        return Some((Verdict::Unverified, reason));
    }

    None
}

fn explain_broken(broken: &[Finding]) -> String {
    let checks: Vec<&Finding> = broken.iter().filter(|finding| is_check(finding)).collect();
    let mut effects = Vec::new();
    if checks.len() < broken.len() {
        let tests = pluralize(broken.len() - checks.len(), "test");
        effects.push(format!("leaves {tests} broken"));
    }
    if let [check, others @ ..] = checks.as_slice() {
        let name = text::first_line(&check.name, MAX_PROBLEM_BYTES);
        effects.push(format!(
            "makes the check {name}{} fail",
            text::and_more(others.len())
        ));
    }
    format!("The patch {}.", effects.join(", and "))
}

/// Says that no test is fixed, and names a test of the patch that never built or never ran.
fn explain_nothing_fixed(evidence: &Evidence) -> String {
    const REASON: &str = "No test fails without the change and passes with it.";

    // A finding has a path for its id only if it describes a file that did not build.
    let unbuilt_test_file = evidence
        .already_failing
        .iter()
        .find(|finding| evidence.test_files.contains(&finding.id));

    if let Some(Finding { id, cause, .. }) = unbuilt_test_file {
        format!("{REASON} {id} does not build on the base either: {cause}")
    } else if let Some(Finding { id, cause, .. }) = evidence.not_run.first() {
        let id = text::first_line(id, MAX_PROBLEM_BYTES);
        let cause = text::first_line(cause, MAX_PROBLEM_BYTES);
        format!("{REASON} {id} did not run ({cause}).")
    } else {
        REASON.to_owned()
    }
}

fn count_tests(findings: &[Finding]) -> String {
    pluralize(findings.len(), "test")
}
