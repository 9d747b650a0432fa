//! Reads TAP, the Test Anything Protocol.
//!
//! Indented subtests do not become cases, because their parent's result line covers them.

use crate::colour::uncoloured;
use crate::runner::{Case, Outcome};

/// This regular expression matches the lines that [`parse`] needs. Pass it to the host as
/// `Invocation::result_lines`.
pub const RESULT_LINES: &str = r"^(\x1b\[[0-9;]*m)*(ok\b|not ok\b|1\.\.\d|Bail out!)";

/// A failure's message takes no more lines once it has reached this length.
const MAX_MESSAGE_BYTES: usize = 2000;
const DIRECTIVE_SEPARATOR: &str = " # ";

/// Reads the cases in `text`, and tells whether the run finished. It finished if it did not bail
/// out and it has as many results as its plan lines (`1..N`) announce together.
///
/// Returns `None` if `text` has neither a plan nor a `Bail out!` line, and so may not be TAP.
///
/// ` # skip` and ` # todo` always mark a case as skipped, even where they were meant as part of
/// the test's name.
pub fn parse(text: &str) -> Option<(Vec<Case>, bool)> {
    let mut cases: Vec<Case> = Vec::new();
    let mut planned_count: Option<usize> = None;
    let mut has_bailed_out = false;

    for line in uncoloured(text).lines() {
        if let Some((outcome, description)) = parse_result_line(line) {
            cases.push(parse_case(outcome, description, cases.len() + 1));
        } else if let Some(count) = parse_plan_line(line) {
            planned_count = Some(planned_count.unwrap_or(0).saturating_add(count));
        } else if let Some(last_case) = cases.last_mut() {
            append_diagnostic(last_case, line);
        }
        has_bailed_out |= line.starts_with("Bail out!");
    }

    if has_bailed_out {
        return Some((cases, false));
    }
    let is_finished = planned_count? == cases.len();
    Some((cases, is_finished))
}

/// Splits an `ok` or `not ok` line into its outcome and the text that follows.
fn parse_result_line(line: &str) -> Option<(Outcome, &str)> {
    let (outcome, rest) = match line.strip_prefix("not ok") {
        Some(rest) => (Outcome::Failed, rest),
        None => (Outcome::Passed, line.strip_prefix("ok")?),
    };
    is_end_of_word(rest).then_some((outcome, rest))
}

/// Tells whether the text before `rest` was a whole word, as `ok` is not in `okay`.
fn is_end_of_word(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with(' ')
}

/// Reads the number of tests from a line such as `1..4`.
fn parse_plan_line(line: &str) -> Option<usize> {
    let count = line.strip_prefix("1..")?.split(' ').next()?;
    count.parse().ok()
}

/// Adds a line to the message of a failed case, since the lines after a failure explain it.
fn append_diagnostic(case: &mut Case, line: &str) {
    if case.outcome == Outcome::Failed && case.message.len() < MAX_MESSAGE_BYTES {
        case.message += line.trim_start_matches(['#', ' ']);
        case.message.push('\n');
    }
}

/// Makes a case from what follows `ok` or `not ok`, such as ` 3 - adds # skip no database`. A case
/// without a name is named after its `position`.
fn parse_case(mut outcome: Outcome, description: &str, position: usize) -> Case {
    let (title, directive) = split_directive(description);
    let name = match strip_number_and_dash(title) {
        "" => format!("test {position}"),
        name => name.to_owned(),
    };

    let mut message = String::new();
    if is_skip_directive(directive) {
        outcome = Outcome::Skipped;
        if let Some((_keyword, reason)) = directive.split_once(' ') {
            message = reason.to_owned();
        }
    }

    Case {
        id: name.clone(),
        file: String::new(),
        name,
        outcome,
        message,
    }
}

/// Splits a description into its title and its directive, which is empty if there is none. Any
/// other ` # ` stays in the title.
fn split_directive(description: &str) -> (&str, &str) {
    for (offset, _) in description.match_indices(DIRECTIVE_SEPARATOR) {
        let directive = &description[offset + DIRECTIVE_SEPARATOR.len()..];
        // Some producers add the test's duration, which must not become part of its name.
        if is_skip_directive(directive) || directive.starts_with("time=") {
            return (&description[..offset], directive);
        }
    }
    (description, "")
}

fn is_skip_directive(directive: &str) -> bool {
    ["skip", "todo"].iter().any(|keyword| {
        let start = directive.get(..keyword.len()).unwrap_or_default();
        start.eq_ignore_ascii_case(keyword)
    })
}

/// Turns ` 3 - adds` into `adds`. A dash that starts a word, as in `-n flag`, is kept.
fn strip_number_and_dash(title: &str) -> &str {
    let name = title
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .trim();
    match name.strip_prefix('-') {
        Some(rest) if is_end_of_word(rest) => rest.trim(),
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::{Output, Report};
    use crate::{report, testing};

    const SAMPLE: &str = "\
1..4
ok 1 - adds
okay then
not ok 2 - divides
# got 3
not ok 3 later # TODO
ok 4";

    fn parse_report(output: &Output) -> Report {
        let (cases, is_finished) = parse(&output.text).unwrap_or_default();
        let report = Report {
            cases,
            ..report::empty()
        };
        report::finish(report, is_finished, output)
    }

    #[test]
    fn reads_results_and_directives() {
        let (cases, is_finished) = parse(SAMPLE).unwrap();
        let results: Vec<_> = cases
            .iter()
            .map(|case| (case.name.as_str(), case.outcome))
            .collect();

        assert!(is_finished);
        assert_eq!(
            results,
            [
                ("adds", Outcome::Passed),
                ("divides", Outcome::Failed),
                ("later", Outcome::Skipped),
                ("test 4", Outcome::Passed),
            ]
        );
        assert_eq!(cases[1].message, "got 3\n");
    }

    #[test]
    fn a_name_keeps_its_dashes_and_hashes() {
        let text = "\
1..3
ok 1 strips # comments # time=3ms
ok 2 -n flag
ok 3 - a # b # skip no db";
        let (cases, _) = parse(text).unwrap();
        let names_and_messages: Vec<_> = cases
            .iter()
            .map(|case| [case.name.as_str(), &case.message])
            .collect();
        assert_eq!(
            names_and_messages,
            [
                ["strips # comments", ""],
                ["-n flag", ""],
                ["a # b", "no db"]
            ]
        );
    }

    #[test]
    fn colours_hide_no_result() {
        let (cases, is_finished) = parse("1..1\n\u{1b}[31mnot ok\u{1b}[0m 1 - adds").unwrap();
        assert!(is_finished);
        assert_eq!(cases[0].outcome, Outcome::Failed);
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        testing::check_damage(SAMPLE, parse_report);
    }

    #[test]
    fn a_truncated_report_loses_no_case_silently() {
        testing::check_lost_cases(SAMPLE, parse_report);
    }
}
