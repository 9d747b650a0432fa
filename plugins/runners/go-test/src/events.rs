//! Reads `go test -json`.

use std::collections::BTreeMap;

use patchproof_sdk::runner::{Case, Outcome, Output, Report};
use patchproof_sdk::{path, report};
use serde::Deserialize;

use crate::packages::Packages;

pub const RESULT_LINES: &str =
    r#""Action":"(start|run|pause|cont|pass|fail|skip)"|"Output":"(panic: |FAIL\\t)|^FAIL\t"#;

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

#[derive(Default)]
struct Said {
    reported: String,
    printed: String,
}

#[derive(Default)]
struct Package {
    /// Each test's full name, outcome and output, in order.
    tests: Vec<(String, Outcome, Said)>,
    ending: Option<String>,
    unbuilt: bool,
    output: String,
}

impl Package {
    fn note(&mut self, event: Event) {
        self.unbuilt |= event.test.is_empty() && event.output.trim_end().ends_with(" failed]");
        if event.test.is_empty() {
            self.output += &event.output;
            self.ending = ["pass", "fail", "skip"]
                .contains(&&*event.action)
                .then_some(event.action)
                .or(self.ending.take());
            return;
        }
        if event.action == "run" {
            self.tests
                .push((event.test.clone(), Outcome::Interrupted, Said::default()));
        }
        let Some((_, outcome, said)) = self
            .tests
            .iter_mut()
            .rfind(|(name, ..)| *name == event.test)
        else {
            return;
        };
        match event.action.as_str() {
            "pass" => *outcome = Outcome::Passed,
            "fail" => *outcome = Outcome::Failed,
            "skip" => *outcome = Outcome::Skipped,
            "pause" => *outcome = Outcome::Unreported,
            "cont" => *outcome = Outcome::Interrupted,
            _ if ["=== ", "--- "]
                .iter()
                .any(|frame| event.output.trim_start().starts_with(frame)) => {}
            // What the test reports is indented, and goes before what the code under test prints.
            _ if event.output.starts_with("    ") => {
                said.reported += event.output.trim_start_matches(' ')
            }
            _ => said.printed += &event.output,
        }
    }
}

pub fn parse(known: &Packages, output: &Output) -> Report {
    let (mut packages, mut build_log) = (BTreeMap::<String, Package>::new(), String::new());
    for line in output.text.lines() {
        match serde_json::from_str::<Event>(line) {
            Ok(event) if event.package.is_empty() => build_log += &event.output,
            Ok(event) => packages
                .entry(event.package.clone())
                .or_default()
                .note(event),
            // Before Go 1.24, what the compiler says is plain text.
            Err(_) => match line
                .strip_prefix("FAIL\t")
                .and_then(|rest| rest.split_once(" ["))
            {
                Some((name, _)) => packages.entry(name.into()).or_default().unbuilt = true,
                None => build_log += &format!("{line}\n"),
            },
        }
    }
    if output.exit_status.is_none() {
        known
            .tests
            .keys()
            .for_each(|name| _ = packages.entry(name.clone()).or_default());
    }

    let (mut report, mut ended) = (report::empty(), true);
    let is_error = |line: &str| line.contains(".go:");
    for (name, package) in packages {
        let tests = known.tests.get(&name).map_or(&[][..], Vec::as_slice);
        let folder = path::relative(&known.module, &name).unwrap_or_default();
        let failed_unexplained =
            package.ending.as_deref() == Some("fail") && package.tests.is_empty();
        if package.unbuilt || failed_unexplained {
            // A folder would stand for the packages below it too, so name the files.
            let mut files: Vec<String> = tests.iter().map(|test| test.file.clone()).collect();
            files.dedup();
            files.extend(
                files
                    .is_empty()
                    .then(|| format!("{}/*.go", path::join(&known.root, folder))),
            );
            let log = if package.unbuilt {
                &build_log
            } else {
                &package.output
            };
            report.build_failures.extend(
                files
                    .iter()
                    .map(|file| report::build_failure(file, log, is_error)),
            );
            continue;
        }
        ended &= package.ending.is_some();
        let id = |test: &str| format!("{}::{test}", if folder.is_empty() { "." } else { folder });
        let panicked = |said: &Said| said.printed.lines().any(|line| line.starts_with("panic: "));
        let died = package.ending.is_none()
            || package
                .tests
                .iter()
                .any(|(_, outcome, said)| match outcome {
                    Outcome::Failed => panicked(said),
                    other => *other == Outcome::Interrupted,
                });
        for (test, outcome, said) in &package.tests {
            let top = test.split('/').next().unwrap_or_default();
            let file = tests
                .iter()
                .find(|known| known.name == top)
                .map(|known| known.file.clone())
                .unwrap_or_default();
            let outcome = if *outcome == Outcome::Failed && panicked(said) {
                Outcome::Interrupted
            } else {
                *outcome
            };
            let message = if outcome == Outcome::Passed {
                String::new()
            } else {
                format!("{:.4000}", (said.reported.clone() + &said.printed).trim())
            };
            report.cases.push(Case {
                id: id(test),
                file,
                name: top.to_owned(),
                outcome,
                message,
            });
        }
        // As when TestMain finds a leak. Another package's failure could otherwise account for the exit status.
        let is_fine = |(_, outcome, _): &(_, Outcome, _)| {
            matches!(outcome, Outcome::Passed | Outcome::Skipped)
        };
        if package.ending.as_deref() == Some("fail") && package.tests.iter().all(is_fine) {
            let file = tests
                .first()
                .map(|known| known.file.clone())
                .unwrap_or_default();
            let message = format!(
                "the package failed outside its tests\n{:.4000}",
                package.output.trim()
            );
            report.cases.push(Case {
                id: id("TestMain"),
                file,
                name: "TestMain".into(),
                outcome: Outcome::Failed,
                message,
            });
        }
        let unseen = tests.iter().filter(|known| {
            died && known.selected && package.tests.iter().all(|(test, ..)| *test != known.name)
        });
        report.cases.extend(unseen.map(|test| {
            let (file, name) = (test.file.clone(), test.name.clone());
            Case {
                id: id(&name),
                file,
                name,
                outcome: Outcome::Unreported,
                message: String::new(),
            }
        }));
    }
    report::finish(report, ended, output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_that_fails_after_its_tests_is_a_failure() {
        let text = r#"{"Action":"run","Package":"m","Test":"TestA"}
{"Action":"pass","Package":"m","Test":"TestA"}
{"Action":"fail","Package":"m"}"#;
        let report = parse(
            &Packages::default(),
            &patchproof_sdk::testing::output(text, 1),
        );
        assert_eq!(
            (
                report.complete,
                &*report.cases[1].name,
                report.cases[1].outcome
            ),
            (true, "TestMain", Outcome::Failed)
        );
    }

    #[test]
    fn a_failure_starts_with_what_the_test_reported() {
        let text = r#"{"Action":"run","Package":"m","Test":"TestA"}
{"Action":"output","Package":"m","Test":"TestA","Output":"listening\n"}
{"Action":"output","Package":"m","Test":"TestA","Output":"    a_test.go:9: got 1\n"}
{"Action":"fail","Package":"m","Test":"TestA"}"#;
        let output = patchproof_sdk::testing::output(text, 1);
        assert_eq!(
            parse(&Packages::default(), &output).cases[0].message,
            "a_test.go:9: got 1\nlistening"
        );
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        let sample = r#"{"Action":"run","Package":"m","Test":"TestA"}
{"Action":"pass","Package":"m","Test":"TestA"}
{"Action":"run","Package":"m","Test":"TestB"}
{"Action":"output","Package":"m","Test":"TestB","Output":"    a_test.go:9: got 1\n"}
{"Action":"fail","Package":"m","Test":"TestB"}
{"Action":"fail","Package":"m"}"#;
        patchproof_sdk::testing::check_damage(sample, |output| parse(&Packages::default(), output));
    }
}
