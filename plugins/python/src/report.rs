//! Reads the JSON lines that `helpers/patchproof_report.py` writes.

use patchproof_sdk::path;
use patchproof_sdk::runner::{BuildFailure, Case, Outcome, Output, Report};
use serde::Deserialize;

#[derive(Deserialize, Default)]
#[serde(default)]
struct Line {
    event: String,
    /// The case's position among the `due` lines. For `end`, how many there were.
    index: Option<usize>,
    id: String,
    file: String,
    name: String,
    message: String,
    status: Option<i32>,
}

/// The cases in `output`, with paths made relative to the repository.
pub fn parse(root: &str, output: &Output) -> Report {
    let mut report = Report { cases: Vec::new(), build_failures: Vec::new(), complete: false };
    let mut ended = false;
    for text in output.reports.iter().flat_map(|report| report.lines()) {
        // After a damaged line, positions can no longer be trusted.
        let Ok(line) = serde_json::from_str::<Line>(text) else { return report };
        let outcome = match line.event.as_str() {
            "due" if line.index == Some(report.cases.len()) => {
                let (file, outcome) = (path::join(root, &line.file), Outcome::Unreported);
                report.cases.push(Case { id: line.id, file, name: line.name, outcome, message: String::new() });
                continue;
            }
            "unbuilt" => {
                report.build_failures.push(BuildFailure { path: path::join(root, &line.file), message: line.message });
                continue;
            }
            "end" => {
                let agreed = line.status.is_some() && line.status == output.exit_status;
                ended = agreed && line.index == Some(report.cases.len());
                continue;
            }
            "began" => Outcome::Interrupted,
            "passed" => Outcome::Passed,
            "failed" => Outcome::Failed,
            "skipped" => Outcome::Skipped,
            _ => return report,
        };
        let Some(case) = line.index.and_then(|index| report.cases.get_mut(index)) else { return report };
        if case.id != line.id {
            return report;
        }
        if case.outcome != Outcome::Failed {
            (case.outcome, case.message) = (outcome, line.message);
        }
    }
    let any = |outcome| report.cases.iter().any(|case| case.outcome == outcome);
    let faults = any(Outcome::Failed) || !report.build_failures.is_empty();
    let status_agrees = faults == (output.exit_status != Some(0));
    report.complete = ended && status_agrees && !any(Outcome::Interrupted) && !any(Outcome::Unreported);
    report
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE_FAILURE: &str = r#"{"event":"due","index":0,"id":"t.py::a","file":"t.py","name":"a"}
{"event":"due","index":1,"id":"t.py::b[1]","file":"t.py","name":"b"}
{"event":"began","index":0,"id":"t.py::a"}
{"event":"passed","index":0,"id":"t.py::a"}
{"event":"began","index":1,"id":"t.py::b[1]"}
{"event":"failed","index":1,"id":"t.py::b[1]","message":"assert 1 == 2"}
{"event":"end","index":2,"status":1}"#;

    fn check(report: &str, status: i32) -> Report {
        parse("lib", &Output { exit_status: Some(status), text: String::new(), reports: vec![report.into()] })
    }

    #[test]
    fn reads_outcomes_and_rebases_paths() {
        let report = check(ONE_FAILURE, 1);
        let cases: Vec<_> = report.cases.iter().map(|c| (c.file.as_str(), c.name.as_str(), c.outcome)).collect();
        assert_eq!(cases, [("lib/t.py", "a", Outcome::Passed), ("lib/t.py", "b", Outcome::Failed)]);
        assert!(report.complete);
    }

    #[test]
    fn an_exit_status_that_contradicts_the_report_is_not_complete() {
        assert!(!check(ONE_FAILURE, 0).complete);
        assert!(!check(&ONE_FAILURE.replace(r#""status":1"#, r#""status":0"#), 0).complete);
        assert!(!check(&ONE_FAILURE.replace("failed", "passed"), 1).complete);
    }

    #[test]
    fn a_cut_report_is_never_complete() {
        for length in 0..ONE_FAILURE.len() {
            assert!(!check(&ONE_FAILURE[..length], 1).complete, "cut at {length}");
        }
    }

    #[test]
    fn garbling_never_turns_a_failure_into_a_pass() {
        for seed in 0..5000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut bytes = ONE_FAILURE.as_bytes().to_vec();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                match random.u8(..3) {
                    0 => bytes[at] = random.u8(b' '..b'~'),
                    1 => bytes.insert(at, random.u8(..)),
                    _ => drop(bytes.drain(at..bytes.len().min(at + random.usize(..90)))),
                }
            }
            let report = check(&String::from_utf8_lossy(&bytes), 1);
            let failed = report.cases.iter().any(|case| case.outcome == Outcome::Failed);
            assert!(failed || !report.complete, "seed {seed}");
            assert!(report.cases.iter().all(|c| c.id != "t.py::b[1]" || c.outcome != Outcome::Passed), "seed {seed}");
        }
    }
}
