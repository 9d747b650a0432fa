//! Keeps a step open when its reply has results that the model must see first.
//!
//! The model ends a step in the same reply as its last calls, so it has not read their results.

use crate::run::Dialogue;
use crate::tools::{Action, CallFinding};

/// The facts about a `finish_step` call that decide which findings matter.
pub struct StepEnd {
    /// After the last step, the evidence is taken before the model reads anything.
    pub is_last: bool,
    /// Whether there are left-out files that the model may have meant to be in the patch.
    pub may_lack_files: bool,
}

/// Remembers what `action` showed, until the model is sent its result.
///
/// A failure is forgotten if the same call is made again, or if all tests are run after it.
pub fn record(dialogue: &mut Dialogue, action: &Action, findings: &[CallFinding]) {
    const TEST_RUN: &str = "run_tests";

    let call = match action {
        Action::RunTests { files, name } => format!("{TEST_RUN} {files:?} {name:?}"),
        Action::RunCommand { command } => format!("run_command {command}"),
        _ => String::new(),
    };
    let runs_all_tests = matches!(
        action,
        Action::RunTests { files, .. } if files.as_ref().is_none_or(Vec::is_empty)
    );
    dialogue.unsent_findings.retain(|(earlier_call, finding)| {
        let is_repeated = *earlier_call == call;
        let is_covered = runs_all_tests && earlier_call.starts_with(TEST_RUN);
        *finding == CallFinding::LeftOutFiles || !(is_repeated || is_covered)
    });

    let entries = findings.iter().map(|finding| (call.clone(), *finding));
    dialogue.unsent_findings.extend(entries);
}

/// Returns why the step cannot end in this reply, if it cannot.
///
/// A new test is meant to fail until a later step fixes the code, and the model reads that result
/// with its next instruction. So such a failure holds only the last step open.
pub fn reason_to_stay_open(dialogue: &Dialogue, end: &StepEnd) -> Option<&'static str> {
    let has_found = |wanted: CallFinding| {
        let mut findings = dialogue.unsent_findings.iter();
        findings.any(|(_, finding)| *finding == wanted)
    };

    if dialogue.has_unsent_error() {
        Some("an earlier call in this reply failed")
    } else if has_found(CallFinding::BrokeTests) {
        Some("tests that work on the base failed or did not build in this reply")
    } else if end.is_last && has_found(CallFinding::Failed) {
        Some("a test run or a command in this reply did not pass")
    } else if end.is_last && end.may_lack_files && has_found(CallFinding::LeftOutFiles) {
        Some("a command in this reply made files that are not in the patch")
    } else {
        None
    }
}
