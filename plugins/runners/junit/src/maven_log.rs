//! Recovers the failures that Maven printed but that its reports lack.
//!
//! Surefire names a report after its class, so a second execution overwrites those of the first.

use std::collections::BTreeMap;

use patchproof_sdk::junit::TestCase;
use patchproof_sdk::report;
use patchproof_sdk::runner::Outcome;

/// This file in the exchange folder has each line that tells of a failure, and the line after it.
pub const FAILURES_FILE: &str = "failures.txt";

/// Returns a shell line that runs `maven`, sets `$status` and writes [`FAILURES_FILE`].
pub fn keeping_failures(maven: &str, exchange: &str) -> String {
    format!(
        "{{ {maven}; echo $? >{exchange}/status; }} | tee {exchange}/maven.log; \
         status=$(cat {exchange}/status); \
         grep -a -A1 -E 'Time elapsed.*<<< (FAILURE|ERROR)!' {exchange}/maven.log \
         >{exchange}/{FAILURES_FILE}"
    )
}

/// Marks as failed the cases that `log` says have failed. A failure that fits no case is added as
/// one without a name, which stands for a failure outside the tests.
pub fn restore_failures(cases: &mut Vec<TestCase>, log: &str) {
    let log = report::uncoloured(log);
    let cause_by_label = printed_failures(&log);
    // Names are compared only if some failure is missing, since Surefire spells them in many ways.
    let failed_cases = cases.iter().filter(|case| case.outcome == Outcome::Failed);
    if cause_by_label.len() <= failed_cases.count() {
        return;
    }

    for (label, cause) in cause_by_label {
        match cases.iter_mut().find(|case| has_label(case, label)) {
            Some(case) if case.outcome == Outcome::Failed => {}
            Some(case) => {
                case.outcome = Outcome::Failed;
                case.message = cause.to_owned();
            }
            None => cases.push(TestCase {
                class: String::new(),
                name: String::new(),
                file: String::new(),
                outcome: Outcome::Failed,
                message: format!("{label}: {cause}"),
            }),
        }
    }
}

/// Maps Surefire's label for each failed test to the first line of its error.
fn printed_failures(log: &str) -> BTreeMap<&str, &str> {
    let mut cause_by_label = BTreeMap::new();
    let next_lines = log.lines().skip(1).chain([""]);
    for (line, next_line) in log.lines().zip(next_lines) {
        if let Some((label, result)) = line.split_once("Time elapsed")
            && result.contains("<<<")
            && !label.contains("Tests run:")
        {
            let label = label.trim_start_matches("[ERROR]").trim();
            cause_by_label.insert(label.trim_end_matches(" --"), next_line.trim());
        }
    }
    cause_by_label
}

fn has_label(case: &TestCase, label: &str) -> bool {
    let TestCase { class, name, .. } = case;
    label == format!("{class}.{name}") || label == format!("{name}({class})")
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::junit;

    use super::*;

    const XML: &str = r#"<testcase classname="c.T" name="up"/>
        <testcase classname="c.T" name="old"><failure message="known"/></testcase>"#;

    #[test]
    fn a_printed_failure_that_the_reports_lack_is_restored() {
        for (label, expected) in [
            ("[ERROR] c.T.up --", "up=wrong old=known"),
            ("up(c.T) ", "up=wrong old=known"),
            ("[ERROR] gone ", "old=known =gone: wrong"),
            ("[ERROR] c.T.old --", "old=known"),
        ] {
            let log = format!(
                "[ERROR] Tests run: 2, Failures: 2, Time elapsed: 1 s <<< FAILURE! -- in c.T\n\
                 [ERROR] c.T.old -- Time elapsed: 0 s <<< ERROR!\nknown\n--\n\
                 {label} Time elapsed: 0 s <<< FAILURE!\nwrong\n"
            );
            let (mut cases, _) = junit::parse(XML);

            restore_failures(&mut cases, &log);

            let failures: Vec<String> = cases
                .iter()
                .filter(|case| case.outcome == Outcome::Failed)
                .map(|case| format!("{}={}", case.name, case.message))
                .collect();
            assert_eq!(failures.join(" "), expected);
        }
    }
}
