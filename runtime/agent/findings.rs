//! Keeps a step open when its reply has results that the model must see first.
//!
//! The model ends a step in the same reply as its last calls, so it has not read their results.

use crate::run::Dialogue;
use crate::tools::CallFinding;

/// The facts about a `finish_step` call that decide which findings matter.
pub struct StepEnd {
    /// After the last step, the evidence is taken before the model reads anything.
    pub is_last: bool,
    /// Whether there are left-out files that the model may have meant to be in the patch.
    pub may_lack_files: bool,
    /// Whether the model may still want to mend a failure.
    pub heeds_failures: bool,
}

/// Remembers what a call showed, until the model is sent its result.
///
/// A failure says nothing of a patch that has changed since, so it is then forgotten.
pub fn record(dialogue: &mut Dialogue, findings: &[CallFinding], has_changed_patch: bool) {
    let unsent_findings = &mut dialogue.unsent_findings;
    unsent_findings.retain(|finding| !has_changed_patch || *finding == CallFinding::LeftOutFiles);
    unsent_findings.extend(findings);
}

/// Returns why the step cannot end in this reply, if it cannot.
///
/// A new test is meant to fail until a later step fixes the code, and the model reads that result
/// with its next instruction. So such a failure holds only the last step open.
pub fn reason_to_stay_open(dialogue: &Dialogue, end: &StepEnd) -> Option<&'static str> {
    let has_found = |finding| dialogue.unsent_findings.contains(&finding);

    if dialogue.has_unsent_error() {
        Some("an earlier call in this reply failed")
    } else if end.heeds_failures && has_found(CallFinding::BrokeTests) {
        Some("tests that work on the base failed or did not build in this reply")
    } else if end.is_last && end.heeds_failures && has_found(CallFinding::Failed) {
        Some("a test run or a command in this reply did not pass")
    } else if end.is_last && end.may_lack_files && has_found(CallFinding::LeftOutFiles) {
        Some("a command in this reply made files that are not in the patch")
    } else {
        None
    }
}
