//! Reads TAP, the Test Anything Protocol.
//!
//! An indented subtest becomes a case named `parent > subtest`. Its parent's result alone would not
//! show a second failure beside an old one.
//!
//! Subtests usually come before their parent's result. Buffered ones come after it, in braces.

use crate::colour::uncoloured;
use crate::runner::{Case, Outcome};

/// This regular expression matches the lines that [`parse`] needs. Pass it to the host as
/// `Invocation::result_lines`.
pub const RESULT_LINES: &str =
    r"^(\x1b\[[0-9;]*m)*(ok\b|not ok\b|1\.\.\d|Bail out!|(    )+(not )?ok \d|(    )*[{}]\s*$)";

/// A failure's message takes no more lines once it has reached this length.
const MAX_MESSAGE_BYTES: usize = 2000;
const SUBTEST_INDENTATION: usize = 4;
const DIRECTIVE_SEPARATOR: &str = " # ";

/// A result line that has been read.
struct TestPoint {
    case: Case,
    /// This is its position among its siblings, counting from 1.
    number: usize,
    /// This says how deeply it is nested.
    depth: usize,
    /// A brace has followed it, so buffered subtests may do so too.
    has_open_brace: bool,
}

/// Reads the cases in `text`, and tells whether the run finished. It finished if it did not bail
/// out and it has as many results as its plan lines (`1..N`) announce together.
///
/// Returns `None` if `text` has neither a plan nor a `Bail out!` line, and so may not be TAP.
///
/// ` # skip` and ` # todo` always mark a case as skipped, even where they were meant as part of
/// the test's name.
pub fn parse(text: &str) -> Option<(Vec<Case>, bool)> {
    let mut points: Vec<TestPoint> = Vec::new();
    let mut top_level_count = 0;
    let mut planned_count: Option<usize> = None;
    let mut has_bailed_out = false;

    for line in uncoloured(text).lines() {
        if let Some((outcome, description)) = parse_result_line(line) {
            top_level_count += 1;
            let point = TestPoint::new(outcome, description, top_level_count, 0);
            add_parent(&mut points, point);
        } else if let Some(point) = parse_subtest_line(line) {
            add_parent(&mut points, point);
        } else if let Some(count) = parse_plan_line(line) {
            planned_count = Some(planned_count.unwrap_or(0).saturating_add(count));
        } else if !apply_brace(&mut points, line)
            && let Some(last_point) = points.last_mut()
        {
            append_diagnostic(&mut last_point.case, line);
        }
        has_bailed_out |= line.starts_with("Bail out!");
    }

    // A subtest without a parent is only something that a test printed, or was cut short.
    let last_parent = points.iter().rposition(|point| point.depth == 0);
    let orphans = points.split_off(last_parent.map_or(0, |index| index + 1));
    let is_cut_short = !orphans.is_empty() && points.last().is_some_and(|last| last.has_open_brace);

    let cases = points.into_iter().map(|point| point.case).collect();
    if has_bailed_out {
        return Some((cases, false));
    }
    Some((cases, planned_count? == top_level_count && !is_cut_short))
}

impl TestPoint {
    fn new(outcome: Outcome, description: &str, number: usize, depth: usize) -> Self {
        // Test2 puts the brace before a directive, and node-tap after it.
        let (title, directive) = split_directive(description);
        Self {
            case: parse_case(outcome, description, number),
            number,
            depth,
            has_open_brace: title.ends_with(" {") || directive.ends_with(" {"),
        }
    }
}

/// Adds a result, and makes it the parent of the deeper ones that come right before it.
fn add_parent(points: &mut Vec<TestPoint>, parent: TestPoint) {
    let earlier_points = points.iter_mut().rev();
    for point in earlier_points.take_while(|point| point.depth > parent.depth) {
        let subtest = &mut point.case;
        subtest.id = format!("{} > {}", parent.case.name, subtest.id);
        subtest.name.clone_from(&subtest.id);
        // The parent has the last word, as when it is marked as still to do.
        if subtest.outcome == Outcome::Failed && parent.case.outcome != Outcome::Failed {
            subtest.outcome = Outcome::Skipped;
        }
    }
    points.push(parent);
}

/// Handles a line that is only a brace, and tells whether it closed a block of buffered subtests.
///
/// A name may end with a brace by chance, so a result becomes a parent only when its block closes.
fn apply_brace(points: &mut Vec<TestPoint>, line: &str) -> bool {
    let Some((depth, brace @ ("{" | "}"))) = split_indentation(line.trim_end()) else {
        return false;
    };
    let owner = points.iter().rposition(|point| point.depth <= depth);
    let Some(index) = owner.filter(|index| points[*index].depth == depth) else {
        return false;
    };
    let has_subtests = index + 1 < points.len();

    if brace == "{" {
        // The brace has a line of its own if diagnostics come between the result and its block.
        points[index].has_open_brace |= !has_subtests;
        return false;
    }
    if !std::mem::take(&mut points[index].has_open_brace) {
        return false;
    }

    let mut parent = points.remove(index);
    if let Some(name) = parent.case.name.strip_suffix('{') {
        parent.case.name = name_or_position(name.trim_end(), parent.number);
        parent.case.id.clone_from(&parent.case.name);
    }
    add_parent(points, parent);
    has_subtests
}

/// Reads an indented result line. It must have a number, which tells it from a line of a diagnostic.
fn parse_subtest_line(line: &str) -> Option<TestPoint> {
    let (depth, unindented) = split_indentation(line)?;
    let (outcome, description) = parse_result_line(unindented)?;
    let number = description.split_whitespace().next()?.parse().ok()?;
    Some(TestPoint::new(outcome, description, number, depth))
}

/// Splits a line into its depth and its text, if it is indented as a subtest would be.
fn split_indentation(line: &str) -> Option<(usize, &str)> {
    let unindented = line.trim_start_matches(' ');
    let indentation = line.len() - unindented.len();
    indentation
        .is_multiple_of(SUBTEST_INDENTATION)
        .then_some((indentation / SUBTEST_INDENTATION, unindented))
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
    let name = name_or_position(strip_number_and_dash(title), position);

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

fn name_or_position(name: &str, position: usize) -> String {
    match name {
        "" => format!("test {position}"),
        name => name.to_owned(),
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
    fn buffered_subtests_belong_to_the_result_before_them() {
        let text = "\
not ok 1 - sums {
    ok 1 - adds # time=2ms {
        ok 1 - small
    }
    not ok 2 - divides
}
ok 2 - parses {
    ok 1 - streamed
ok 3 - after it
not ok 4 { # TODO later
    not ok 1 - rounds
}
not ok 5 - explained
  ---
  ...
{
    not ok 1 - carries
}
1..5";
        let (cases, is_finished) = parse(text).unwrap();
        let results: Vec<_> = cases.iter().map(|case| (&*case.id, case.outcome)).collect();

        assert!(is_finished);
        assert_eq!(
            results,
            [
                ("sums > adds > small", Outcome::Passed),
                ("sums > adds", Outcome::Passed),
                ("sums > divides", Outcome::Failed),
                ("sums", Outcome::Failed),
                ("parses {", Outcome::Passed),
                ("after it > streamed", Outcome::Passed),
                ("after it", Outcome::Passed),
                ("test 4 > rounds", Outcome::Skipped),
                ("test 4", Outcome::Skipped),
                ("explained > carries", Outcome::Failed),
                ("explained", Outcome::Failed),
            ]
        );
        testing::check_lost_cases(text, parse_report);
    }

    #[test]
    fn a_block_that_never_closes_leaves_the_run_unfinished() {
        let (_, is_finished) = parse("1..1\nok 1 - sums {\n    ok 1 - adds").unwrap();
        assert!(!is_finished);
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
