//! The words of a pull request: its branch, title and body. Only the runtime's own
//! words are markup; the model's and the tests' stay text.

use super::state::State;
use super::template::{self, Section};
use crate::evidence::{Evidence, Verdict};
use crate::github::{BRANCH_PREFIX, Issue, inert};
use crate::text::{self, counted};
use crate::workspace::Oid;

const LONGEST_SLUG: usize = 40;
const LONGEST_TITLE: usize = 120;
const LONGEST_SUMMARY: usize = 4000;
/// With these, the body stays within GitHub's 65,536 characters even if every one is escaped.
const MOST_ROWS: usize = 10;
const LONGEST_CELL: usize = 200;
const MOST_FILES: usize = 30;
const LONGEST_BODY: usize = 65_000;

pub fn is_branch_for(number: u64, branch: &str) -> bool {
    branch
        .strip_prefix(&format!("{BRANCH_PREFIX}fix-{number}"))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// `patchproof/fix-42-slug`, numbered if that is taken, so that no branch is ever moved.
pub fn free_branch(issue: &Issue, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = issue
        .number
        .map_or(format!("{BRANCH_PREFIX}change"), |number| {
            format!("{BRANCH_PREFIX}fix-{number}")
        });
    let title = issue.title.to_ascii_lowercase();
    let longest = name.len() + LONGEST_SLUG;
    for word in title
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        if name.len() + word.len() > longest {
            break;
        }
        name = format!("{name}-{word}");
    }
    let mut candidates =
        std::iter::once(name.clone()).chain((2..).map(|count| format!("{name}-{count}")));
    candidates
        .find(|candidate| !is_taken(candidate))
        .unwrap_or_default()
}

pub fn title(state: &State) -> String {
    let chosen = state
        .review
        .as_ref()
        .map(|review| review.title.as_str())
        .filter(|title| !title.trim().is_empty());
    inert::plain(&text::headline(
        chosen.unwrap_or(&format!("Fix: {}", state.issue.title)),
        LONGEST_TITLE,
    ))
}

pub fn summary(state: &State) -> String {
    let reviewed = state
        .review
        .as_ref()
        .map(|review| review.summary.trim())
        .filter(|summary| !summary.is_empty());
    text::start(
        reviewed.unwrap_or(state.plan.summary.trim()),
        LONGEST_SUMMARY,
    )
}

pub fn body(state: &State, evidence: &Evidence, run_id: &str, template: &str) -> String {
    let (verdict, reason) = state.verdict();
    let judgement = format!("**{verdict:?}.** {}", inert::line(&reason));
    let (opening, praise) = if verdict == Verdict::Verified {
        (None, Some(judgement))
    } else {
        (Some(judgement), None)
    };
    let objection = state.review.as_ref().filter(|_| !state.approved());
    let objection =
        objection.map(|review| inert::prose(&text::start(&review.feedback, LONGEST_SUMMARY)));
    let measured: Vec<String> = praise
        .into_iter()
        .chain(measurements(evidence))
        .chain(attempts(state))
        .collect();
    let usage = state.usage;
    let cost = format!(
        "{}: {} tokens in ({} cached) and {} out, over {}. Run `{run_id}`.",
        usage.cost_text(),
        usage.input_tokens,
        usage.cached_tokens,
        usage.output_tokens,
        counted(state.cycle as usize, "cycle")
    );
    let closing = state
        .issue
        .number
        .map(|number| format!("\n\nCloses #{number}"))
        .filter(|_| state.follow_up.is_none());
    let section = |heading, text: Option<String>, belongs_under| {
        text.map(|text| Section {
            heading,
            text,
            belongs_under,
        })
    };
    let sections = [
        section(
            "Summary",
            Some(inert::prose(&summary(state))),
            &["summary", "description", "what ", "why", "motivation"],
        ),
        section("What the review asks for", objection, &[]),
        section("Changes", Some(changes(evidence)), &["changes"]),
        section(
            "Evidence",
            Some(measured.join("\n\n")),
            &["test", "verif", "evidence"],
        ),
        section("Cost", Some(cost), &[]),
    ];
    let filled = template::fill(template, sections.into_iter().flatten().collect());
    let whole = opening
        .into_iter()
        .chain(filled)
        .collect::<Vec<_>>()
        .join("\n\n")
        + &closing.unwrap_or_default()
        + "\n";
    if whole.len() > LONGEST_BODY && !template.is_empty() {
        body(state, evidence, run_id, "")
    } else {
        whole
    }
}

fn attempts(state: &State) -> Option<String> {
    let chosen = state.attempts.iter().find(|attempt| attempt.chosen)?;
    let others = counted(chosen.passes_tests_of.len(), "other attempt");
    Some(format!(
        "This is the best of {} attempts. It also passes the new tests of {others}.",
        state.attempts.len()
    ))
}

/// What a run keeps as its report.
pub fn report(state: &State, run_id: &str, ending: &str) -> String {
    let Some(evidence) = &state.evidence else {
        return untested(state, run_id, ending);
    };
    if state.unreviewed {
        bare_evidence(state, evidence)
    } else {
        body(state, evidence, run_id, "")
    }
}

fn untested(state: &State, run_id: &str, ending: &str) -> String {
    let mut parts = vec![format!(
        "**Not tested.** {}",
        inert::prose(&text::start(ending, LONGEST_SUMMARY))
    )];
    if !state.plan.steps.is_empty() {
        let step = |(at, step): (usize, &String)| {
            format!(
                "- [{}] {}",
                if at < state.done.len() { 'x' } else { ' ' },
                inert::line(step)
            )
        };
        let steps: Vec<_> = state.plan.steps.iter().enumerate().map(step).collect();
        parts.push(format!(
            "## Plan\n\n{}\n\n{}",
            inert::prose(&summary(state)),
            steps.join("\n")
        ));
    }
    let files: Vec<_> = state
        .files
        .iter()
        .map(|file| format!("- {}", cell(file)))
        .collect();
    parts.extend((!files.is_empty()).then(|| format!("## Changes\n\n{}", files.join("\n"))));
    parts.push(format!(
        "## Cost\n\n{}. Run `{run_id}`.\n",
        state.usage.cost_text()
    ));
    parts.join("\n\n")
}

/// For someone else's pull request, whose last commit is `head`.
pub fn comment(state: &State, evidence: &Evidence, head: Oid) -> String {
    format!("{}\nMeasured at {head}.\n", bare_evidence(state, evidence))
}

pub fn bare_evidence(state: &State, evidence: &Evidence) -> String {
    let (verdict, reason) = state.verdict();
    let opening = format!("## Evidence\n\n**{verdict:?}.** {}", inert::line(&reason));
    [
        vec![opening],
        measurements(evidence),
        vec![changes(evidence)],
    ]
    .concat()
    .join("\n\n")
        + "\n"
}

fn measurements(evidence: &Evidence) -> Vec<String> {
    let totals = format!(
        "{}: {} on the base; {} with this change. Patchproof measured this with the sandbox `{}`; no model wrote it.",
        if evidence.scope == "all" {
            "Whole suite"
        } else {
            "Related tests"
        },
        evidence.base,
        evidence.after,
        evidence.sandbox
    );
    let caveats = evidence
        .caveats()
        .into_iter()
        .map(|caveat| inert::line(&text::start(&caveat, 1000)));
    findings(evidence)
        .into_iter()
        .chain([totals])
        .chain(caveats)
        .collect()
}

fn cell(text: &str) -> String {
    inert::code(&text::start(text, LONGEST_CELL))
}

fn changes(evidence: &Evidence) -> String {
    let code = evidence
        .code_files
        .iter()
        .map(|file| format!("- {}", cell(file)));
    let tests = evidence
        .test_files
        .iter()
        .map(|file| format!("- {} (test change)", cell(file)));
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
                "changed" => (
                    "its old version passes".into(),
                    format!("its old version fails: {cause}"),
                ),
                "flaky" => (cause, "counts for nothing".into()),
                _ => (
                    if finding.new {
                        "is not there"
                    } else {
                        "does not fail"
                    }
                    .into(),
                    cause,
                ),
            };
            rows.push(format!(
                "| **{label}** | {} | {without} | {with} |",
                cell(&finding.id)
            ));
        }
        if findings.len() > MOST_ROWS {
            rows.push(format!(
                "| **{label}** | {} more | | |",
                findings.len() - MOST_ROWS
            ));
        }
    }
    for (cause, findings) in evidence.already_failing_by_cause().iter().take(MOST_ROWS) {
        let others = if findings.len() > 1 {
            format!(" and {} more", findings.len() - 1)
        } else {
            String::new()
        };
        rows.push(format!(
            "| already failing | {}{others} | fails | fails: {} |",
            cell(&findings[0].id),
            cell(cause)
        ));
    }
    (!rows.is_empty()).then(|| {
        format!(
            "| Result | Test | Without the fix | With it |\n|---|---|---|---|\n{}",
            rows.join("\n")
        )
    })
}
