//! Writes the title and the body of a pull request. A run stores the same text as `report.md`.

use super::evidence_markdown::{changed_files, code_span, measurements, verdict_line};
use super::provenance_markdown::provenance_block;
use super::template::{self, Section, Topic};
use crate::evidence::{Evidence, Verdict};
use crate::failure::Failure;
use crate::github::inert;
use crate::run::State;
use crate::text::{self, pluralize};

const MAX_TITLE_BYTES: usize = 120;
const MAX_SUMMARY_BYTES: usize = 4000;
/// GitHub refuses a body of more than 65,536 characters.
const MAX_BODY_BYTES: usize = 65_000;

/// Takes the title that the review wrote, or else makes one from the issue's.
pub fn title(state: &State) -> String {
    match &state.review {
        Some(review) if !review.title.trim().is_empty() => as_title(&review.title),
        _ => title_without_review(state),
    }
}

/// Makes a title from the issue's.
pub fn title_without_review(state: &State) -> String {
    as_title(&format!("Fix: {}", state.issue.title))
}

fn as_title(title: &str) -> String {
    inert::plain(&text::first_line(title, MAX_TITLE_BYTES))
}

/// Returns the issue's title, cut to the length of a pull request's. The caller must make it inert.
pub fn issue_title(state: &State) -> String {
    text::first_line(&state.issue.title, MAX_TITLE_BYTES)
}

/// Takes the summary that the review wrote, or else the plan's. The caller must make it inert.
pub fn summary(state: &State) -> String {
    let summary = match &state.review {
        Some(review) if !review.summary.trim().is_empty() => &review.summary,
        _ => &state.plan.summary,
    };
    text::truncate(summary.trim(), MAX_SUMMARY_BYTES)
}

/// Writes the body, within the repository's `template` unless that would make it too long.
pub fn pull_request_body(
    state: &State,
    evidence: &Evidence,
    run_id: &str,
    template: &str,
) -> String {
    let mut blocks = Vec::new();
    // A reader must not miss that a change is not verified, so that comes first.
    if state.verdict() != Verdict::Verified {
        blocks.push(verdict_line(state));
    }
    blocks.extend(template::fill(template, sections(state, evidence)));
    blocks.extend(provenance_block(evidence, &[cost_line(state, run_id)]));
    if let Some(number) = state.issue.number
        && state.follow_up.is_none()
    {
        blocks.push(format!("Closes #{number}"));
    }

    let body = blocks.join("\n\n") + "\n";
    if body.len() > MAX_BODY_BYTES && !template.is_empty() {
        return pull_request_body(state, evidence, run_id, "");
    }
    body
}

/// Writes the verdict, the measurements and the changed files, without any words of a model.
pub fn evidence_comment(state: &State, evidence: &Evidence) -> String {
    let mut blocks = vec!["## Evidence".to_owned()];
    if let Some(requirement) = state.requirement.as_ref().filter(|it| it.is_chosen()) {
        blocks.push(format!("**{}**", requirement.sentence()));
    }
    blocks.push(verdict_line(state));
    if !evidence.needed_no_test() {
        blocks.extend(measurements(evidence));
    }
    blocks.push(changed_files(evidence));
    blocks.extend(provenance_block(evidence, &[]));
    blocks.join("\n\n") + "\n"
}

/// Says why `verify` has no verdict.
pub fn error_report(failure: &Failure) -> String {
    let text = format!(
        "{}\n\n{}",
        failure.message,
        failure.hint.as_deref().unwrap_or_default()
    );
    let text = inert::prose(&text::truncate(text.trim_end(), MAX_SUMMARY_BYTES));
    format!("## Evidence\n\n**Not tested.** {text}\n")
}

/// Writes a run's `report.md`. `reason` says how the run ended.
pub fn run_report(state: &State, run_id: &str, reason: &str) -> String {
    match &state.evidence {
        None => untested_report(state, run_id, reason),
        Some(evidence) if state.skips_review => evidence_comment(state, evidence),
        Some(evidence) => pull_request_body(state, evidence, run_id, ""),
    }
}

fn sections(state: &State, evidence: &Evidence) -> Vec<Section> {
    let mut sections = vec![
        Section {
            heading: None,
            topic: Some(Topic::Problem),
            text: problem_section(state),
        },
        Section {
            heading: Some("Summary"),
            topic: Some(Topic::Summary),
            text: inert::prose(&summary(state)),
        },
    ];
    if state.review.is_some() && !state.is_approved() {
        sections.push(Section {
            heading: Some("What the review asks for"),
            topic: None,
            text: inert::prose(&text::truncate(state.review_feedback(), MAX_SUMMARY_BYTES)),
        });
    }
    sections.push(Section {
        heading: Some("Changes"),
        topic: Some(Topic::Changes),
        text: changed_files(evidence),
    });
    sections.push(Section {
        heading: Some("Evidence"),
        topic: Some(Topic::Evidence),
        text: evidence_section(state, evidence),
    });
    sections
}

fn problem_section(state: &State) -> String {
    let title = inert::line(&issue_title(state));
    match state.issue.number {
        Some(number) => format!("Issue #{number}: {title}"),
        None => title,
    }
}

fn evidence_section(state: &State, evidence: &Evidence) -> String {
    let mut blocks = Vec::new();
    if state.verdict() == Verdict::Verified {
        blocks.push(verdict_line(state));
    }
    blocks.extend(measurements(evidence));
    if let Some(winner) = state.attempts.iter().find(|attempt| attempt.chosen) {
        blocks.push(format!(
            "This is the best of {} attempts. It also passes the new tests of {}.",
            state.attempts.len(),
            pluralize(winner.passes_tests_of.len(), "other attempt")
        ));
    }
    blocks.join("\n\n")
}

fn cost_line(state: &State, run_id: &str) -> String {
    let usage = state.usage;
    let cost = match usage.cost_or_estimate() {
        Some(_) => usage.cost_text(),
        None => "unknown".into(),
    };
    format!(
        "Cost {cost}: {} tokens in ({} cached) and {} out, over {}. Run `{run_id}`.",
        usage.input_tokens,
        usage.cached_tokens,
        usage.output_tokens,
        pluralize(state.cycle as usize, "cycle")
    )
}

/// Says how far a run came that ended before its patch was tested.
fn untested_report(state: &State, run_id: &str, reason: &str) -> String {
    let reason = inert::prose(&text::truncate(reason, MAX_SUMMARY_BYTES));
    let mut blocks = vec![format!("**Not tested.** {reason}")];

    if !state.plan.steps.is_empty() {
        let summary = inert::prose(&summary(state));
        blocks.push(format!("## Plan\n\n{summary}\n\n{}", step_checklist(state)));
    }
    if !state.changed_files.is_empty() {
        let files: Vec<_> = state
            .changed_files
            .iter()
            .map(|file| format!("- {}", code_span(file)))
            .collect();
        blocks.push(format!("## Changes\n\n{}", files.join("\n")));
    }
    blocks.push(format!(
        "## Cost\n\n{}. Run `{run_id}`.\n",
        state.usage.cost_text()
    ));
    blocks.join("\n\n")
}

fn step_checklist(state: &State) -> String {
    let mut lines = Vec::new();
    for (index, step) in state.plan.steps.iter().enumerate() {
        let is_done = index < state.step_summaries.len();
        let tick = if is_done { 'x' } else { ' ' };
        lines.push(format!("- [{tick}] {}", inert::line(step)));
    }
    lines.join("\n")
}
