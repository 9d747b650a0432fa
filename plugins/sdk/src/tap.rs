//! The Test Anything Protocol. Indented subtests are covered by their parent's line.

use crate::runner::{Case, Outcome};

/// Matches the lines that matter, for `invocation.result-lines`.
pub const RESULT_LINES: &str = r"^(ok\b|not ok\b|1\.\.\d|Bail out!)";

/// The cases, and whether they are as many as the plans announced. `None` if `text` has no plan.
pub fn parse(text: &str) -> Option<(Vec<Case>, bool)> {
    let (mut cases, mut planned, mut bailed) = (Vec::<Case>::new(), None::<usize>, false);
    for line in text.lines() {
        let result = line.strip_prefix("not ok").map(|rest| (Outcome::Failed, rest));
        let result = result.or(line.strip_prefix("ok").map(|rest| (Outcome::Passed, rest)));
        if let Some((outcome, rest)) = result.filter(|(_, rest)| rest.is_empty() || rest.starts_with(' ')) {
            cases.push(case(outcome, rest, cases.len() + 1));
        } else if let Some(count) = line.strip_prefix("1..").and_then(|rest| rest.split(' ').next()?.parse().ok()) {
            planned = Some(planned.unwrap_or(0).saturating_add(count));
        } else if let Some(failed) =
            cases.last_mut().filter(|last| last.outcome == Outcome::Failed && last.message.len() < 2000)
        {
            failed.message += &format!("{}\n", line.trim_start_matches(['#', ' ']));
        }
        bailed |= line.starts_with("Bail out!");
    }
    let whole = !bailed && planned? == cases.len();
    Some((cases, whole))
}

fn case(outcome: Outcome, rest: &str, number: usize) -> Case {
    let (description, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let name =
        description.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).trim_start_matches([' ', '-']).trim();
    let name = if name.is_empty() { format!("test {number}") } else { name.to_owned() };
    let waived = ["skip", "todo"].iter().any(|word| directive.to_lowercase().starts_with(word));
    let outcome = if waived { Outcome::Skipped } else { outcome };
    Case { id: name.clone(), file: String::new(), name, outcome, message: String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::Report;
    use crate::{report, testing};

    const TAP: &str = "1..4\nok 1 - adds\nokay then\nnot ok 2 - divides\n# got 3\nnot ok 3 later # TODO\nok 4";

    #[test]
    fn reads_results_and_directives() {
        let (cases, whole) = parse(TAP).unwrap();
        let read: Vec<_> = cases.iter().map(|case| (case.name.as_str(), case.outcome)).collect();
        let expected = [
            ("adds", Outcome::Passed),
            ("divides", Outcome::Failed),
            ("later", Outcome::Skipped),
            ("test 4", Outcome::Passed),
        ];
        assert_eq!((&read[..], whole, cases[1].message.as_str()), (&expected[..], true, "got 3\n"));
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        testing::check_damage(TAP, |output| {
            let (cases, whole) = parse(&output.text).unwrap_or_default();
            report::finish(Report { cases, ..report::empty() }, whole, output)
        });
    }
}
