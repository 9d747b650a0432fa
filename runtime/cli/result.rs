//! Prints how a command ended, and chooses its exit status.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;

use super::progress::spending;
use super::terminal::{Terminal, Tone, diff_tone};
use crate::evidence;
use crate::run::{Outcome, Status};
use crate::secret::Redactor;
use crate::text::json_name;

/// A longer patch is only named.
const MOST_DIFF_LINES: usize = 200;

pub fn exit_status(outcome: &Outcome) -> ExitCode {
    ExitCode::from(match outcome.status {
        Status::Verified | Status::Planned => 0,
        Status::Failed | Status::Declined => 1,
        Status::Error if outcome.is_usage_error => 2,
        Status::Unverified => 3,
        Status::Error => 4,
    })
}

pub fn print_json(result: &impl Serialize, redactor: &Redactor) {
    let json = serde_json::to_string(result).unwrap_or_else(|error| {
        serde_json::json!({"status": "error", "reason": error.to_string()}).to_string()
    });
    let _ = writeln!(std::io::stdout(), "{}", redactor.redact(&json));
}

/// A result goes to stdout. What stopped a run from having one goes to stderr, as does all prose under `--json`.
pub fn conclude(outcome: &Outcome, json: bool, terminal: &Terminal) -> ExitCode {
    terminal.end_status();
    let has_result = !json && !matches!(outcome.status, Status::Error | Status::Declined);
    let write = |tone, text: &str| {
        if has_result {
            terminal.print(tone, text)
        } else {
            terminal.say(tone, text)
        }
    };
    if has_result {
        print_work(outcome, terminal);
    }
    let tone = match outcome.status {
        Status::Verified | Status::Planned => Tone::Good,
        Status::Unverified | Status::Declined => Tone::Notice,
        Status::Failed | Status::Error => Tone::Bad,
    };
    write(
        tone,
        &format!("{}: {}", json_name(outcome.status), outcome.reason),
    );
    let path =
        |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let seconds = terminal.started.elapsed().as_secs_f64();
    let spent = outcome
        .plan
        .as_ref()
        .map(|_| format!("{seconds:.1} s, {}", spending(outcome.usage)));
    for (label, value) in [
        ("next", outcome.hint.clone()),
        (
            "to go on",
            outcome
                .run_id
                .as_ref()
                .filter(|_| outcome.resumable)
                .map(|id| format!("patchproof runs resume {id}")),
        ),
        ("pull request", outcome.pr_url.clone()),
        ("branch", outcome.branch.clone()),
        ("patch", path(&outcome.patch)),
        ("report", path(&outcome.report)),
        ("took", spent),
    ] {
        value
            .iter()
            .for_each(|value| write(Tone::Plain, &format!("  {label}: {value}")));
    }
    if json {
        print_json(outcome, &terminal.redactor);
    }
    exit_status(outcome)
}

fn print_work(outcome: &Outcome, terminal: &Terminal) {
    if let Some(plan) = outcome
        .plan
        .as_ref()
        .filter(|_| outcome.status == Status::Planned)
    {
        (1..)
            .zip(&plan.steps)
            .for_each(|(number, step)| terminal.print(Tone::Plain, &format!("{number}. {step}")));
    }
    let patch = outcome
        .patch
        .as_ref()
        .and_then(|path| std::fs::read(path).ok())
        .unwrap_or_default();
    let patch = String::from_utf8_lossy(&patch);
    if outcome.plan.is_some() && !patch.is_empty() && patch.lines().count() <= MOST_DIFF_LINES {
        terminal.print(Tone::Plain, "");
        patch
            .lines()
            .for_each(|line| terminal.print(diff_tone(line), line));
    }
    if let Some(evidence) = outcome
        .evidence
        .as_ref()
        .filter(|evidence| !evidence.is_patch_empty())
    {
        terminal.print(
            Tone::Heading,
            &format!("\nEvidence, measured with the sandbox {}", evidence.sandbox),
        );
        terminal.print(
            Tone::Plain,
            &format!("{}\n", evidence::report_text(evidence, false)),
        );
    }
}
