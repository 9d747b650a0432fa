//! Writes the evidence as Markdown, for a pull request's body or for a comment.

use crate::evidence::{self, CheckStatus, Evidence, Finding};
use crate::github::inert;
use crate::run::State;
use crate::text;

// With these limits a body stays within GitHub's 65,536 characters, even if each is escaped.
const MAX_ROWS_PER_CLASS: usize = 10;
/// Fixed tests, and those that fail already, ask nothing of the reader, so a few examples do.
const MAX_EXAMPLE_ROWS: usize = 3;
const MAX_CELL_BYTES: usize = 200;
const MAX_CAVEAT_BYTES: usize = 1000;
const MAX_CAVEATS: usize = 20;
const MAX_LISTED_FILES: usize = 30;

const TABLE_HEADER: &str = "| Result | Test | Without the fix | With it |\n|---|---|---|---|";

/// Writes the verdict in bold, followed by its reason.
pub fn verdict_line(state: &State) -> String {
    format!(
        "**{:?}.** {}",
        state.verdict(),
        inert::line(&state.verdict_reason())
    )
}

/// Writes one block each for the table of tests and checks, the totals, and the caveats.
pub fn measurements(evidence: &Evidence) -> Vec<String> {
    let mut blocks = Vec::new();
    let rows = table_rows(evidence);
    if !rows.is_empty() {
        blocks.push(format!("{TABLE_HEADER}\n{}", rows.join("\n")));
    }

    let scope = if evidence.scope == Evidence::SCOPE_ALL {
        "Whole suite"
    } else {
        "Related tests"
    };
    let mut totals = vec![format!(
        "{scope}: {} on the base; {} with this change.",
        evidence.base, evidence.after
    )];
    totals.extend(evidence::strength_totals(evidence));
    totals.push(format!(
        "Patchproof measured this with the sandbox `{}`; no model wrote the results.",
        evidence.sandbox
    ));
    blocks.push(totals.join(" "));

    blocks.extend(caveat_list(evidence));
    blocks
}

fn caveat_list(evidence: &Evidence) -> Option<String> {
    let caveats = evidence::caveats(evidence);
    let mut lines = Vec::new();
    for caveat in caveats.iter().take(MAX_CAVEATS) {
        let text = inert::line(&text::truncate(caveat, MAX_CAVEAT_BYTES));
        lines.push(format!("- {text}"));
    }
    if caveats.len() > MAX_CAVEATS {
        lines.push(format!("- and {} more", caveats.len() - MAX_CAVEATS));
    }
    (!lines.is_empty()).then(|| format!("**Not shown, or in doubt:**\n\n{}", lines.join("\n")))
}

/// Lists the files that the patch changes, with the code first.
pub fn changed_files(evidence: &Evidence) -> String {
    let mut lines = Vec::new();
    for file in &evidence.code_files {
        lines.push(format!("- {}", code_span(file)));
    }
    for file in &evidence.test_files {
        lines.push(format!("- {} (test change)", code_span(file)));
    }
    if lines.len() > MAX_LISTED_FILES {
        let unlisted = lines.len() - MAX_LISTED_FILES;
        lines.truncate(MAX_LISTED_FILES);
        lines.push(format!("- and {unlisted} more"));
    }
    lines.join("\n")
}

/// Shows untrusted text as code, cut to the size of a table's cell.
pub fn code_span(text: &str) -> String {
    inert::code(&text::truncate(text, MAX_CELL_BYTES))
}

fn table_rows(evidence: &Evidence) -> Vec<String> {
    let mut rows = Vec::new();
    for (class, findings) in evidence.sections() {
        let max_rows = match class {
            "fixed" => MAX_EXAMPLE_ROWS,
            _ => MAX_ROWS_PER_CLASS,
        };
        for finding in findings.iter().take(max_rows) {
            rows.push(finding_row(class, finding));
        }
        if findings.len() > max_rows {
            let unlisted = findings.len() - max_rows;
            rows.push(format!("| **{class}** | {unlisted} more | | |"));
        }
    }

    // Tests that fail already often share a cause, so each cause gets one row.
    let by_cause = evidence.already_failing_by_cause();
    for (cause, findings) in by_cause.iter().take(MAX_EXAMPLE_ROWS) {
        let first = code_span(&findings[0].id);
        let others = text::and_more(findings.len() - 1);
        let cause = code_span(cause);
        rows.push(format!(
            "| already failing | {first}{others} | fails | fails: {cause} |"
        ));
    }
    let other_causes = by_cause.iter().skip(MAX_EXAMPLE_ROWS);
    let unlisted: usize = other_causes.map(|(_, findings)| findings.len()).sum();
    if unlisted > 0 {
        rows.push(format!("| already failing | {unlisted} more | | |"));
    }

    for check in evidence.checks.iter().take(MAX_ROWS_PER_CLASS) {
        let word = |status| match status {
            CheckStatus::Passed => "passes",
            CheckStatus::Failed => "fails",
        };
        let name = code_span(&check.title());
        let results = format!("{} | {}", word(check.base), word(check.after));
        rows.push(format!("| check | {name} | {results} |"));
    }
    rows
}

fn finding_row(class: &str, finding: &Finding) -> String {
    let cause = code_span(&finding.cause);
    let results = match class {
        "fixed" => format!("fails: {cause} | passes"),
        "changed" => format!("its old version passes | its old version fails: {cause}"),
        "flaky" => format!("{cause} | counts for nothing"),
        _ if finding.new => format!("is not there | {cause}"),
        _ => format!("does not fail | {cause}"),
    };
    format!("| **{class}** | {} | {results} |", code_span(&finding.id))
}
