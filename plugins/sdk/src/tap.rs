//! Reads TAP, the Test Anything Protocol.
//!
//! An indented subtest becomes a case named `parent > subtest`. Its parent's result alone would not
//! show a second failure beside an old one.

use crate::colour::uncoloured;
use crate::runner::{Case, Outcome};

/// This regular expression matches the lines that [`parse`] needs. Pass it to the host as
/// `Invocation::result_lines`.
pub const RESULT_LINES: &str =
    r"^(\x1b\[[0-9;]*m)*(ok\b|not ok\b|1\.\.\d|Bail out!|(    )+(not )?ok \d)";

/// A failure's message takes no more lines once it has reached this length.
const MAX_MESSAGE_BYTES: usize = 2000;
const SUBTEST_INDENTATION: usize = 4;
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
    // This says how deeply each case is nested.
    let mut depths: Vec<usize> = Vec::new();
    let mut top_level_count = 0;
    let mut planned_count: Option<usize> = None;
    let mut has_bailed_out = false;

    for line in uncoloured(text).lines() {
        if let Some((outcome, description)) = parse_result_line(line) {
            top_level_count += 1;
            let case = parse_case(outcome, description, top_level_count);
            add_case(&mut cases, &mut depths, case, 0);
        } else if let Some((case, depth)) = parse_subtest_line(line) {
            add_case(&mut cases, &mut depths, case, depth);
        } else if let Some(count) = parse_plan_line(line) {
            planned_count = Some(planned_count.unwrap_or(0).saturating_add(count));
        } else if let Some(last_case) = cases.last_mut() {
            append_diagnostic(last_case, line);
        }
        has_bailed_out |= line.starts_with("Bail out!");
    }

    // A subtest without a parent is only something that a test printed, or was cut short.
    let last_parent = depths.iter().rposition(|depth| *depth == 0);
    cases.truncate(last_parent.map_or(0, |index| index + 1));

    if has_bailed_out {
        return Some((cases, false));
    }
    Some((cases, planned_count? == top_level_count))
}

/// Adds a case, and makes it the parent of the deeper ones that come right before it.
fn add_case(cases: &mut Vec<Case>, depths: &mut Vec<usize>, case: Case, depth: usize) {
    let earlier_cases = cases.iter_mut().zip(depths.iter()).rev();
    for (subtest, _) in earlier_cases.take_while(|(_, other_depth)| **other_depth > depth) {
        subtest.id = format!("{} > {}", case.name, subtest.id);
        subtest.name.clone_from(&subtest.id);
        // The parent has the last word, as when it is marked as still to do.
        if subtest.outcome == Outcome::Failed && case.outcome != Outcome::Failed {
            subtest.outcome = Outcome::Skipped;
        }
    }
    cases.push(case);
    depths.push(depth);
}

/// Reads an indented result line, and returns its case and how deeply it is nested. It must have a
/// number, which tells it from a line of a diagnostic.
fn parse_subtest_line(line: &str) -> Option<(Case, usize)> {
    let unindented = line.trim_start_matches(' ');
    let indentation = line.len() - unindented.len();
    let (outcome, description) = parse_result_line(unindented)?;
    let number = description.split_whitespace().next()?.parse().ok()?;
    let case = parse_case(outcome, description, number);
    indentation
        .is_multiple_of(SUBTEST_INDENTATION)
        .then_some((case, indentation / SUBTEST_INDENTATION))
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
    fn a_failing_parent_hides_none_of_its_subtests() {
        let text = "\
1..2
        ok 1 - small
    ok 1 - adds
    not ok 2
    1..2
not ok 1 - sums
    not ok 1 - divides
not ok 2 - later # TODO";
        let (cases, is_finished) = parse(text).unwrap();
        let results: Vec<_> = cases.iter().map(|case| (&*case.id, case.outcome)).collect();

        assert!(is_finished);
        assert_eq!(
            results,
            [
                ("sums > adds > small", Outcome::Passed),
                ("sums > adds", Outcome::Passed),
                ("sums > test 2", Outcome::Failed),
                ("sums", Outcome::Failed),
                ("later > divides", Outcome::Skipped),
                ("later", Outcome::Skipped),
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
