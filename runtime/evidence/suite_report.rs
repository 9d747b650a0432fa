//! Writes the results of one test run as plain text, for the model and for `patchproof test`.

use std::collections::HashSet;

use super::suite::Suite;
use crate::text;

const MAX_LISTED_FAILURES: usize = 20;
const MAX_DETAILED_FAILURES: usize = 5;
const MAX_SKIP_REASONS: usize = 3;
const MAX_CAUSE_BYTES: usize = 200;
const MAX_DETAILS_BYTES: usize = 1500;
const MAX_SKIP_REASON_BYTES: usize = 120;

/// Returns the counts, then the failures, and then a few of the reasons for skipped tests.
pub fn suite_text(suite: &Suite) -> String {
    let mut lines = vec![format!("{} in {:.1} s", suite.counts(), suite.seconds)];
    if let Some(problem) = &suite.unfinished {
        lines.push(format!("The run did not finish: {problem}"));
    }

    lines.extend(failure_lines(suite));

    if suite.cases().is_empty() && suite.build_failures.is_empty() {
        lines.push("No test ran.".into());
        // An unfinished run has already shown its output above.
        if suite.unfinished.is_none() {
            lines.extend(suite.transcript.clone());
        }
    }

    lines.extend(skip_lines(suite));
    lines.join("\n")
}

/// Lists the build failures and the failed cases. Each cause is shown in full only once.
fn failure_lines(suite: &Suite) -> Vec<String> {
    let build_failures = suite
        .build_failures
        .iter()
        .map(|failure| (format!("DID NOT BUILD {}", failure.path), &failure.message));
    let failed_cases = suite
        .failed_cases()
        .map(|case| (format!("FAILED {}", case.id), &case.message));

    let mut lines = Vec::new();
    let mut detailed_causes = HashSet::new();
    let mut previous_message = None;
    for (heading, message) in build_failures.chain(failed_cases).take(MAX_LISTED_FAILURES) {
        if previous_message == Some(message) {
            lines.push(format!("{heading}, in the same way"));
            continue;
        }
        previous_message = Some(message);

        let cause = text::first_line(message, MAX_CAUSE_BYTES);
        if detailed_causes.len() < MAX_DETAILED_FAILURES && !detailed_causes.contains(&cause) {
            let details = text::truncate_middle(message.trim_end(), MAX_DETAILS_BYTES);
            lines.push(format!("\n{heading}\n{details}"));
            detailed_causes.insert(cause);
        } else {
            lines.push(format!("\n{heading}\n{cause}"));
        }
    }
    lines
}

/// Names one skipped case for each of the first few distinct reasons.
fn skip_lines(suite: &Suite) -> Vec<String> {
    let mut lines = Vec::new();
    let mut seen_reasons = HashSet::new();
    for case in suite.cases().iter().filter(|case| case.skipped()) {
        if lines.len() == MAX_SKIP_REASONS {
            break;
        }
        let has_reason = !case.message.trim().is_empty();
        if has_reason && seen_reasons.insert(&case.message) {
            let reason = text::first_line(&case.message, MAX_SKIP_REASON_BYTES);
            lines.push(format!("SKIPPED {}: {reason}", case.id));
        }
    }
    lines
}
