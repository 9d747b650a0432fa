//! Prints how a command ended, and chooses its exit status.

use std::process::ExitCode;

use super::labels::usage_label;
use super::terminal::{Terminal, Tone};
use crate::evidence;
use crate::failure::Failure;
use crate::run::{Outcome, Status};
use crate::text::json_name;

/// The exit status for a failure that lies neither in the change nor in how the command was called.
pub const ERROR_EXIT_STATUS: u8 = 4;

/// Of a longer patch, only the path is printed.
const MAX_PATCH_LINES: usize = 200;

/// Makes the outcome of a command that ended with `error`.
pub fn of_error(error: &anyhow::Error) -> Outcome {
    Outcome::of_failure(Failure::from_error(error))
}

pub fn exit_code(outcome: &Outcome) -> ExitCode {
    ExitCode::from(match outcome.status {
        Status::Verified | Status::Planned => 0,
        Status::Unverified if outcome.meets_requirement() => 0,
        Status::Failed | Status::Declined => 1,
        Status::Error if outcome.is_usage_error => 2,
        Status::Unverified => 3,
        Status::Error => ERROR_EXIT_STATUS,
    })
}

/// Prints the outcome, and returns the exit status for it.
///
/// The summary goes to stderr if there is no result to show, or if stdout is kept for the JSON.
pub fn report(outcome: &Outcome, terminal: &Terminal) -> ExitCode {
    terminal.end_status();
    let has_result = !matches!(outcome.status, Status::Error | Status::Declined);

    if has_result && !terminal.options.json {
        print_plan(outcome, terminal);
        print_patch(outcome, terminal);
        print_evidence(outcome, terminal);
        for (tone, line) in summary(outcome, terminal.elapsed_seconds()) {
            terminal.print(tone, &line);
        }
    } else {
        for (tone, line) in summary(outcome, terminal.elapsed_seconds()) {
            terminal.eprint(tone, &line);
        }
    }
    if terminal.options.json {
        terminal.print_json(outcome);
    }
    exit_code(outcome)
}

/// Returns the status with its reason, and then one line for each detail that the outcome has.
pub fn summary(outcome: &Outcome, seconds: f64) -> Vec<(Tone, String)> {
    let status_tone = match outcome.status {
        Status::Verified | Status::Planned => Tone::Good,
        Status::Unverified if outcome.meets_requirement() => Tone::Good,
        Status::Unverified | Status::Declined => Tone::Notice,
        Status::Failed | Status::Error => Tone::Bad,
    };
    let status_line = format!("{}: {}", json_name(outcome.status), outcome.reason);
    let mut lines = vec![(status_tone, status_line)];
    let mut add_detail = |detail: String| lines.push((Tone::Plain, format!("  {detail}")));

    if let Some(requirement) = outcome.requirement.as_ref().filter(|it| it.is_chosen()) {
        add_detail(requirement.sentence());
    }
    if let Some(hint) = &outcome.hint {
        add_detail(format!("next: {hint}"));
    }
    if let Some(run_id) = &outcome.run_id
        && outcome.resumable
    {
        add_detail(format!("to go on: patchproof runs resume {run_id}"));
    }
    if let Some(url) = &outcome.pr_url {
        add_detail(format!("pull request: {url}"));
    }
    if let Some(branch) = &outcome.branch {
        add_detail(format!("branch: {branch}"));
    }
    if let Some(path) = &outcome.patch {
        add_detail(format!("patch: {}", path.display()));
    }
    if let Some(path) = &outcome.report {
        add_detail(format!("report: {}", path.display()));
    }
    if outcome.plan.is_some() {
        add_detail(format!(
            "took: {seconds:.1} s, {}",
            usage_label(outcome.usage)
        ));
    }
    lines
}

fn print_plan(outcome: &Outcome, terminal: &Terminal) {
    if let Some(plan) = &outcome.plan
        && outcome.status == Status::Planned
    {
        for (number, step) in (1..).zip(&plan.steps) {
            terminal.print(Tone::Plain, &format!("{number}. {step}"));
        }
    }
}

fn print_patch(outcome: &Outcome, terminal: &Terminal) {
    // Without a plan no model took part, so the patch is the one that the user gave.
    if outcome.plan.is_none() {
        return;
    }
    let Some(path) = &outcome.patch else {
        return;
    };
    let bytes = std::fs::read(path).unwrap_or_default();
    let patch = String::from_utf8_lossy(&bytes);
    if !patch.is_empty() && patch.lines().count() <= MAX_PATCH_LINES {
        terminal.print(Tone::Plain, "");
        terminal.print_diff(&patch);
    }
}

fn print_evidence(outcome: &Outcome, terminal: &Terminal) {
    if let Some(evidence) = &outcome.evidence
        && !evidence.needed_no_test()
    {
        let heading = format!("\nEvidence, measured with the sandbox {}", evidence.sandbox);
        terminal.print(Tone::Heading, &heading);
        let report = evidence::report_text(evidence, false);
        terminal.print(Tone::Plain, &format!("{report}\n"));
    }
}
