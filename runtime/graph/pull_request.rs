//! The words of a pull request: its branch, title, commit message and body. Only the runtime's own
//! words are markup; the model's and the tests' stay text.

use super::state::State;
use crate::evidence::{Evidence, Verdict};
use crate::github::inert;
use crate::text::{self, counted};
use crate::workspace::Oid;

const LONGEST_SLUG: usize = 40;
const LONGEST_TITLE: usize = 120;
const LONGEST_SUMMARY: usize = 4000;
/// With these, the body stays within GitHub's 65,536 characters even if every one is escaped.
const MOST_ROWS: usize = 10;
const LONGEST_CELL: usize = 200;
const MOST_FILES: usize = 30;

fn branch_stem(number: u64) -> String {
    format!("patchproof/fix-{number}")
}

pub fn is_branch_for(number: u64, branch: &str) -> bool {
    branch.strip_prefix(&branch_stem(number)).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// `patchproof/fix-42-slug`, numbered if that is `taken`, so that no branch is ever moved.
pub fn free_branch(number: u64, title: &str, taken: &[String]) -> String {
    let (mut name, title) = (branch_stem(number), title.to_ascii_lowercase());
    let longest = name.len() + LONGEST_SLUG;
    for word in title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if name.len() + word.len() > longest {
            break;
        }
        name = format!("{name}-{word}");
    }
    let mut candidates = std::iter::once(name.clone()).chain((2..).map(|count| format!("{name}-{count}")));
    candidates.find(|candidate| !taken.contains(candidate)).unwrap_or_default()
}

pub fn title(state: &State) -> String {
    let chosen = state.review.as_ref().map(|review| review.title.as_str()).filter(|title| !title.trim().is_empty());
    inert::plain(&text::headline(chosen.unwrap_or(&format!("Fix: {}", state.issue.title)), LONGEST_TITLE))
}

fn summary(state: &State) -> String {
    let reviewed = state.review.as_ref().map(|review| review.summary.trim()).filter(|summary| !summary.is_empty());
    text::start(reviewed.unwrap_or(state.plan.summary.trim()), LONGEST_SUMMARY)
}

pub fn commit_message(state: &State, run_id: &str) -> String {
    // Indented, so that no line of the model's reads as a trailer such as Signed-off-by.
    let summary = inert::plain(&summary(state));
    let is_trailer = |line: &str| line.split_once(':').is_some_and(|(key, _)| key.contains('-') && !key.contains(' '));
    let lines: Vec<_> =
        summary.lines().map(|line| format!("{}{line}", if is_trailer(line) { "  " } else { "" })).collect();
    format!("{}\n\n{}\n\nPatchproof-Run: {run_id}\n", title(state), lines.join("\n"))
}

pub fn body(state: &State, evidence: &Evidence, run_id: &str) -> String {
    let (verdict, reason) = state.verdict();
    let reason = inert::line(&reason);
    let mut parts = Vec::new();
    match verdict {
        Verdict::Verified => {}
        Verdict::Unverified => parts.push(format!("**Unverified.** {reason}")),
        Verdict::Failed => parts.push(format!("**Failed.** {reason}")),
    }
    parts.push(format!("## Summary\n\n{}", inert::prose(&summary(state))));
    if let Some(review) = state.review.as_ref().filter(|_| !state.approved()) {
        parts.push(format!(
            "## What the review asks for\n\n{}",
            inert::prose(&text::start(&review.feedback, LONGEST_SUMMARY))
        ));
    }
    parts.push(format!("## Changes\n\n{}", changes(evidence)));
    parts.push("## Evidence".into());
    if verdict == Verdict::Verified {
        parts.push(format!("**Verified.** {reason}"));
    }
    parts.extend(measurements(evidence));
    let usage = state.usage;
    parts.push(format!(
        "## Cost\n\n{}: {} tokens in ({} cached) and {} out, over {}. Run `{run_id}`.",
        usage.cost_text(),
        usage.input_tokens,
        usage.cached_tokens,
        usage.output_tokens,
        counted(state.cycle as usize, "cycle")
    ));
    parts.extend(state.issue.number.map(|number| format!("Closes #{number}")));
    parts.join("\n\n") + "\n"
}

/// What a run keeps as its report.
pub fn report(state: &State, evidence: &Evidence, run_id: &str) -> String {
    if state.unreviewed { bare_evidence(state, evidence) } else { body(state, evidence, run_id) }
}

/// For someone else's pull request, whose last commit is `head`.
pub fn comment(state: &State, evidence: &Evidence, head: Oid) -> String {
    format!("{}\nMeasured at {head}.\n", bare_evidence(state, evidence))
}

fn bare_evidence(state: &State, evidence: &Evidence) -> String {
    let (verdict, reason) = state.verdict();
    let opening = format!("## Evidence\n\n**{verdict:?}.** {}", inert::line(&reason));
    [vec![opening], measurements(evidence), vec![changes(evidence)]].concat().join("\n\n") + "\n"
}

fn measurements(evidence: &Evidence) -> Vec<String> {
    let totals = format!(
        "{}: {} on the base; {} with this change. Patchproof measured this with the sandbox `{}`; no model wrote it.",
        if evidence.scope == "all" { "Whole suite" } else { "Related tests" },
        evidence.base,
        evidence.after,
        evidence.sandbox
    );
    let caveats = evidence.caveats().into_iter().map(|caveat| inert::line(&text::start(&caveat, 1000)));
    findings(evidence).into_iter().chain([totals]).chain(caveats).collect()
}

fn cell(text: &str) -> String {
    inert::code(&text::start(text, LONGEST_CELL))
}

fn changes(evidence: &Evidence) -> String {
    let code = evidence.code_files.iter().map(|file| format!("- {}", cell(file)));
    let tests = evidence.test_files.iter().map(|file| format!("- {} (test change)", cell(file)));
    let mut lines: Vec<String> = code.chain(tests).collect();
    if lines.len() > MOST_FILES {
        let more = lines.split_off(MOST_FILES).len();
        lines.push(format!("- and {more} more"));
    }
    lines.join("\n")
}

fn findings(evidence: &Evidence) -> Option<String> {
    let mut rows = Vec::new();
    for (label, findings) in evidence.sections() {
        for finding in findings.iter().take(MOST_ROWS) {
            let cause = cell(&finding.cause);
            let (without, with) = match label {
                "fixed" => (format!("fails: {cause}"), "passes".into()),
                "changed" => ("its old version passes".into(), format!("its old version fails: {cause}")),
                "flaky" => (cause, "counts for nothing".into()),
                _ => (if finding.new { "is not there" } else { "does not fail" }.into(), cause),
            };
            rows.push(format!("| **{label}** | {} | {without} | {with} |", cell(&finding.id)));
        }
        if findings.len() > MOST_ROWS {
            rows.push(format!("| **{label}** | {} more | | |", findings.len() - MOST_ROWS));
        }
    }
    for (cause, findings) in evidence.already_failing_by_cause().iter().take(MOST_ROWS) {
        let others = if findings.len() > 1 { format!(" and {} more", findings.len() - 1) } else { String::new() };
        rows.push(format!("| already failing | {}{others} | fails | fails: {} |", cell(&findings[0].id), cell(cause)));
    }
    (!rows.is_empty())
        .then(|| format!("| Result | Test | Without the fix | With it |\n|---|---|---|---|\n{}", rows.join("\n")))
}
