//! The Test Anything Protocol. Indented subtests are covered by their parent's line.

use crate::runner::{Case, Outcome};

/// Matches the lines that matter, for `invocation.result-lines`.
pub const RESULT_LINES: &str = r"^(ok\b|not ok\b|1\.\.\d|Bail out!)";

/// The cases, and whether they are as many as the plans announced. `None` if `text` has no plan.
/// ` # skip` and ` # todo` are directives, even where they were meant as part of a test's name.
pub fn parse(text: &str) -> Option<(Vec<Case>, bool)> {
    let (mut cases, mut planned, mut bailed) = (Vec::<Case>::new(), None::<usize>, false);
    for line in text.lines() {
        let result = line
            .strip_prefix("not ok")
            .map(|rest| (Outcome::Failed, rest));
        let result = result.or(line.strip_prefix("ok").map(|rest| (Outcome::Passed, rest)));
        if let Some((outcome, rest)) =
            result.filter(|(_, rest)| rest.is_empty() || rest.starts_with(' '))
        {
            cases.push(case(outcome, rest, cases.len() + 1));
        } else if let Some(count) = line
            .strip_prefix("1..")
            .and_then(|rest| rest.split(' ').next()?.parse().ok())
        {
            planned = Some(planned.unwrap_or(0).saturating_add(count));
        } else if let Some(failed) = cases
            .last_mut()
            .filter(|last| last.outcome == Outcome::Failed && last.message.len() < 2000)
        {
            failed.message += &format!("{}\n", line.trim_start_matches(['#', ' ']));
        }
        bailed |= line.starts_with("Bail out!");
    }
    let whole = !bailed && planned? == cases.len();
    Some((cases, whole))
}

fn case(outcome: Outcome, rest: &str, number: usize) -> Case {
    let directive = rest.match_indices(" # ").find_map(|(at, mark)| {
        let words = &rest[at + mark.len()..];
        let is_waiver = ["skip", "todo"].iter().any(|word| {
            words
                .get(..4)
                .is_some_and(|own| own.eq_ignore_ascii_case(word))
        });
        // Some producers add a time, which is no part of the name.
        (is_waiver || words.starts_with("time=")).then_some((at, is_waiver.then_some(words)))
    });
    let (end, waiver) = directive.unwrap_or((rest.len(), None));
    let name = rest[..end]
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .trim();
    let name = name
        .strip_prefix('-')
        .filter(|rest| rest.is_empty() || rest.starts_with(' '))
        .unwrap_or(name)
        .trim();
    let name = if name.is_empty() {
        format!("test {number}")
    } else {
        name.to_owned()
    };
    let outcome = if waiver.is_some() {
        Outcome::Skipped
    } else {
        outcome
    };
    let message = waiver
        .and_then(|words| words.split_once(' '))
        .map_or("", |(_, reason)| reason)
        .to_owned();
    Case {
        id: name.clone(),
        file: String::new(),
        name,
        outcome,
        message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::Report;
    use crate::{report, testing};

    const TAP: &str =
        "1..4\nok 1 - adds\nokay then\nnot ok 2 - divides\n# got 3\nnot ok 3 later # TODO\nok 4";

    #[test]
    fn reads_results_and_directives() {
        let (cases, whole) = parse(TAP).unwrap();
        let read: Vec<_> = cases
            .iter()
            .map(|case| (case.name.as_str(), case.outcome))
            .collect();
        let expected = [
            ("adds", Outcome::Passed),
            ("divides", Outcome::Failed),
            ("later", Outcome::Skipped),
            ("test 4", Outcome::Passed),
        ];
        assert_eq!(
            (&read[..], whole, cases[1].message.as_str()),
            (&expected[..], true, "got 3\n")
        );
    }

    #[test]
    fn a_name_keeps_its_dashes_and_hashes() {
        let (cases, _) = parse(
            "1..3\nok 1 strips # comments # time=3ms\nok 2 -n flag\nok 3 - a # b # skip no db",
        )
        .unwrap();
        let read: Vec<_> = cases
            .iter()
            .map(|case| [case.name.as_str(), &case.message])
            .collect();
        assert_eq!(
            read,
            [
                ["strips # comments", ""],
                ["-n flag", ""],
                ["a # b", "no db"]
            ]
        );
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        testing::check_damage(TAP, |output| {
            let (cases, whole) = parse(&output.text).unwrap_or_default();
            report::finish(
                Report {
                    cases,
                    ..report::empty()
                },
                whole,
                output,
            )
        });
    }
}
