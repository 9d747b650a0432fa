//! Writes what the checks say, into the evidence and for the model.

use super::messages::new_messages;
use super::reading::{Reading, read};
use crate::evidence::check_runs::{CheckObservations, CheckResult, CheckRun, CheckStatus};
use crate::evidence::findings::{Evidence, Finding};
use crate::text;

const MAX_NOTED_MESSAGES: usize = 5;
const MAX_MESSAGE_BYTES: usize = 200;
const MAX_FEEDBACK_BYTES: usize = 3000;

/// Adds each check's results to `evidence`, with what they mean for the status.
pub fn add_checks(evidence: &mut Evidence, checks: &[CheckObservations]) {
    for check in checks {
        let title = title(&check.name, &check.project);
        let reading = read(check);
        if !matches!(reading, Reading::LeftOut(_)) {
            evidence.checks.extend(result(check));
        }
        match reading {
            Reading::NothingNew => evidence.check_notes.extend(changed_rules_note(check)),
            Reading::Reports(messages) => evidence.check_notes.push(format!(
                "The check {title} reports something new: {}",
                summary(&messages)
            )),
            Reading::Broken(output) => evidence.broken.push(Finding {
                project: check.project.clone(),
                id: finding_id(&check.name),
                name: check.name.clone(),
                cause: summary(&new_messages("", output)),
                details: format!("`{}` failed:\n{output}", check.command),
                ..Finding::default()
            }),
            Reading::Loosened(old) => evidence.unproven_checks.push(format!(
                "The check {title} passes only because the patch changes {}. Commit that change \
                 first.",
                file_list(&old.files)
            )),
            Reading::Unproven(reason) => evidence.unproven_checks.push(format!(
                "The check {title} gave no result: {reason}. Run it yourself, or raise \
                 SANDBOX_TIMEOUT."
            )),
            Reading::LeftOut(reason) => {
                let note = format!("The check {title} was left out: {reason}.");
                evidence.check_notes.push(note);
            }
        }
    }
}

/// Returns a paragraph for each check that has something new to report, for the patch's author.
pub fn check_feedback(checks: &[CheckObservations]) -> Vec<String> {
    let describe = |check: &CheckObservations| {
        let body = match read(check) {
            Reading::Reports(messages) if check.base != Some(CheckRun::Passed) => {
                let messages = messages.join("\n");
                format!("fails on the base too, but this is new:\n{messages}")
            }
            Reading::Reports(_) | Reading::Broken(_) => {
                let output = check.after.failure_output()?;
                format!("passes on the base, and fails with your patch:\n{output}")
            }
            Reading::Loosened(old) => format!(
                "is judged without your change to {}, and then fails:\n{}",
                file_list(&old.files),
                old.run.failure_output()?
            ),
            _ => return None,
        };
        let paragraph = format!(
            "The check {}, `{}`, {body}",
            title(&check.name, &check.project),
            check.command
        );
        Some(text::truncate_middle(&paragraph, MAX_FEEDBACK_BYTES))
    };
    checks.iter().filter_map(describe).collect()
}

/// Returns what `check` reports with the patch and did not report on the base, a line each.
pub fn new_check_messages(check: &CheckObservations) -> Vec<String> {
    match read(check) {
        Reading::Reports(messages) => messages,
        Reading::Broken(output) => new_messages("", output),
        _ => Vec::new(),
    }
}

/// Returns whether a broken finding is about a check, and not about a test.
pub fn is_check(finding: &Finding) -> bool {
    finding.file.is_empty() && finding.id == finding_id(&finding.name)
}

/// Writes each check's results in one line of the report, unless there is no check.
pub fn checks_line(checks: &[CheckResult]) -> Option<String> {
    let describe = |check: &CheckResult| {
        let result = match (check.base, check.after) {
            (_, CheckStatus::Passed) => "passes",
            (CheckStatus::Passed, CheckStatus::Failed) => "fails",
            (CheckStatus::Failed, CheckStatus::Failed) => "fails, as on the base",
        };
        format!("{} {result}", title(&check.name, &check.project))
    };
    let results: Vec<String> = checks.iter().map(describe).collect();
    (!results.is_empty()).then(|| format!("checks: {}", results.join("; ")))
}

impl CheckResult {
    /// Returns the check's name, with its project unless that is the repository's root.
    pub fn title(&self) -> String {
        title(&self.name, &self.project)
    }
}

fn finding_id(name: &str) -> String {
    format!("{name} (check)")
}

fn title(name: &str, project: &str) -> String {
    match project {
        "." => name.into(),
        _ => format!("{name} (in {project})"),
    }
}

fn result(check: &CheckObservations) -> Option<CheckResult> {
    let status = |run: &CheckRun| match run {
        CheckRun::Passed => Some(CheckStatus::Passed),
        _ => run.failure_output().map(|_| CheckStatus::Failed),
    };
    Some(CheckResult {
        project: check.project.clone(),
        name: check.name.clone(),
        base: status(check.base.as_ref()?)?,
        after: status(&check.after)?,
    })
}

fn changed_rules_note(check: &CheckObservations) -> Option<String> {
    let old = check.old_rules.first()?;
    let passes = check
        .old_rules
        .iter()
        .all(|old| old.run == CheckRun::Passed);
    Some(format!(
        "The patch changes {}, which the check {} may read. Without that change, the check {}.",
        file_list(&old.files),
        title(&check.name, &check.project),
        if passes {
            "passes too"
        } else {
            "does not pass"
        }
    ))
}

fn file_list(files: &[String]) -> String {
    text::truncate(&files.join(", "), MAX_MESSAGE_BYTES)
}

/// Writes the first few messages in one line.
fn summary(messages: &[String]) -> String {
    if messages.is_empty() {
        return "it fails without a message".into();
    }
    let shown = messages.iter().take(MAX_NOTED_MESSAGES);
    let shown: Vec<String> = shown
        .map(|message| text::truncate(message, MAX_MESSAGE_BYTES))
        .collect();
    shown.join("; ") + &text::and_more(messages.len() - shown.len())
}
