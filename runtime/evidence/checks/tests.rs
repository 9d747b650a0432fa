//! Tests what each combination of a check's runs does to a patch that is otherwise verified.

use super::judge::{add_checks, check_feedback};
use crate::evidence::check_runs::CheckRun::{self, Passed};
use crate::evidence::check_runs::{CheckObservations, OldRulesRun};
use crate::evidence::findings::{Evidence, Finding};
use crate::evidence::verdict::Verdict::{Failed, Unverified, Verified};
use crate::evidence::verdict::{Verdict, verdict};

fn fails(output: &str) -> CheckRun {
    CheckRun::Failed {
        output: output.into(),
    }
}

fn missing() -> CheckRun {
    CheckRun::Unavailable {
        reason: "its tool is not installed".into(),
        output: "lint: not found".into(),
    }
}

fn slow() -> CheckRun {
    CheckRun::Unfinished {
        reason: "it ran out of time".into(),
    }
}

fn check(is_configured: bool, base: CheckRun, after: CheckRun) -> CheckObservations {
    CheckObservations {
        project: ".".into(),
        name: "lint".into(),
        command: "lint".into(),
        is_configured,
        after,
        base: Some(base),
        repeat: None,
        old_rules: Vec::new(),
    }
}

/// Judges the observations as they are after being stored.
fn judge(check: &CheckObservations) -> (Verdict, Evidence) {
    let stored = serde_json::from_str(&serde_json::to_string(check).unwrap()).unwrap();
    let mut evidence = Evidence {
        fixed: vec![Finding::default()],
        code_files: vec!["a".into()],
        ..Evidence::default()
    };
    add_checks(&mut evidence, &[stored]);
    (verdict(&evidence).0, evidence)
}

#[test]
fn only_a_configured_check_changes_the_status() {
    for (base, after, expected) in [
        (Passed, Passed, Verified),
        (Passed, fails("a"), Failed),
        (Passed, missing(), Failed),
        (Passed, slow(), Unverified),
        (slow(), fails("a"), Unverified),
        (slow(), Passed, Verified),
        (fails("a"), fails("a\nb"), Verified),
        (fails("a"), slow(), Verified),
        (missing(), missing(), Verified),
    ] {
        let configured = check(true, base.clone(), after.clone());
        assert_eq!(judge(&configured).0, expected, "{configured:?}");
        assert_eq!(judge(&check(false, base, after)).0, Verified);
    }
}

#[test]
fn a_missing_tool_is_named_and_has_no_result() {
    let check = check(false, missing(), missing());

    let (_, evidence) = judge(&check);

    assert!(evidence.checks.is_empty());
    let note = "The check lint was left out: its tool is not installed.";
    assert_eq!(evidence.check_notes, [note]);
    assert!(check_feedback(&[check]).is_empty());
}

#[test]
fn a_failure_that_does_not_repeat_breaks_nothing() {
    for (repeat, expected) in [
        (Passed, Verified),
        (slow(), Unverified),
        (fails("a"), Failed),
    ] {
        let mut check = check(true, Passed, fails("a"));
        check.repeat = Some(repeat);
        assert_eq!(judge(&check).0, expected);
    }
}

#[test]
fn a_check_must_also_pass_by_the_rules_of_the_base() {
    for (run, expected) in [
        (Passed, Verified),
        (fails("a"), Unverified),
        (slow(), Unverified),
    ] {
        let mut check = check(true, Passed, Passed);
        let files = vec!["lint.cfg".into()];
        check.old_rules.push(OldRulesRun { files, run });

        let (verdict, evidence) = judge(&check);

        assert_eq!(verdict, expected);
        let remarks = [evidence.check_notes, evidence.unproven_checks].concat();
        assert_eq!(remarks.len(), 1);
    }
}
