//! A short notation for observations, and the `check` function that every example goes through.
//!
//! A run is written as its results, separated by commas, as in `a pass, b[1] fail: why`. Each
//! result is an id, a status and an optional message. The status is `pass`, `fail`, `hang` or
//! `skip`. The result `unbuilt` says that the test file did not build, and `died` says that the run
//! did not finish.

use std::collections::{BTreeMap, HashSet};

use crate::evidence::{
    BuildFailure, Case, CaseStatus, Evidence, FixSearch, Observations, PatchFacts, Suite, TestFile,
    Verdict, classify, verdict,
};
use crate::plugin::types::runner::Selection;

/// Every test of an example is in this file.
const TEST_FILE: &str = "tests/calc.x";

/// A patch that changes the code, and the runs that were made for it.
#[derive(Default)]
pub struct Example {
    /// These are the names and sources of the tests in the base's version of the test file. If both
    /// versions are left empty, the patch does not touch the file.
    pub base_tests: &'static [(&'static str, &'static str)],
    pub patched_tests: &'static [(&'static str, &'static str)],

    pub base: &'static str,
    pub after: &'static str,
    /// This is the first run on before, followed by its repeats.
    pub before: &'static [&'static str],
    pub after_repeats: &'static [&'static str],
    pub base_repeats: &'static [&'static str],
    pub regression_repeats: &'static [&'static str],
    pub old_tests: Option<&'static str>,
}

/// Asserts the verdict and all the findings of `example`, and returns its evidence. A finding is
/// written as `class id`, or as `class id: cause` to check the cause too.
#[track_caller]
pub fn check(example: Example, expected_verdict: Verdict, expected_findings: &[&str]) -> Evidence {
    let patch = patch_of(&example);
    let mut evidence = Evidence {
        test_files: patch.test_files.keys().cloned().collect(),
        code_files: patch.code_files.clone(),
        ..Evidence::default()
    };
    evidence.add(classify(&observations_of(&example, &patch)));

    let classes = [
        ("fixed", &evidence.fixed),
        ("broken", &evidence.broken),
        ("changed", &evidence.changed),
        ("lost", &evidence.lost),
        ("already_failing", &evidence.already_failing),
        ("flaky", &evidence.flaky),
        ("not_run", &evidence.not_run),
    ];
    let mut actual_findings = Vec::new();
    for (class, findings) in classes {
        for finding in findings {
            let short_form = format!("{class} {}", finding.id);
            if expected_findings.contains(&short_form.as_str()) {
                actual_findings.push(short_form);
            } else {
                actual_findings.push(format!("{short_form}: {}", finding.cause));
            }
        }
    }

    assert_eq!(actual_findings, expected_findings);
    assert_eq!(verdict(&evidence).0, expected_verdict);
    evidence
}

fn patch_of(example: &Example) -> PatchFacts {
    let mut patch = PatchFacts {
        code_files: vec!["calc.x".into()],
        ..PatchFacts::default()
    };
    if example.base_tests != example.patched_tests {
        let test_file = TestFile {
            base_sources: sources_by_name(example.base_tests),
            patched_sources: sources_by_name(example.patched_tests),
            ..TestFile::default()
        };
        patch.test_files.insert(TEST_FILE.into(), test_file);
    }
    patch
}

fn sources_by_name(tests: &[(&str, &str)]) -> BTreeMap<String, String> {
    tests
        .iter()
        .map(|&(name, source)| (name.to_owned(), source.to_owned()))
        .collect()
}

fn observations_of<'a>(example: &Example, patch: &'a PatchFacts) -> Observations<'a> {
    let base = parse_run(example.base);
    let after = parse_run(example.after).aligned_with(&base);

    let mut fix_searches = Vec::new();
    if let [first_run, repeats @ ..] = example.before {
        fix_searches.push(FixSearch {
            selection: Selection::All,
            before: parse_run(first_run).aligned_with(&after),
            before_repeats: parse_runs(repeats, &after),
            after_repeats: parse_runs(example.after_repeats, &after),
        });
    }

    Observations {
        project: ".".into(),
        patch,
        project_test_files: patch.test_files.keys().cloned().collect(),
        new_unbuilt_paths: HashSet::new(),
        fix_searches,
        base_repeats: parse_runs(example.base_repeats, &base),
        regression_repeats: parse_runs(example.regression_repeats, &after),
        old_tests: example
            .old_tests
            .map(|run| parse_run(run).aligned_with(&base)),
        base,
        after,
    }
}

fn parse_runs(runs: &[&str], reference: &Suite) -> Vec<Suite> {
    runs.iter()
        .map(|run| parse_run(run).aligned_with(reference))
        .collect()
}

fn parse_run(run: &str) -> Suite {
    let mut suite = Suite::default();
    for result in run.split_terminator(", ") {
        match result {
            "died" => suite.unfinished = Some("the process died".into()),
            "unbuilt" => suite.build_failures.push(BuildFailure {
                path: TEST_FILE.into(),
                message: "does not compile".into(),
            }),
            _ => suite.add(parse_case(result)),
        }
    }
    suite
}

fn parse_case(result: &str) -> Case {
    let (id_and_status, message) = result.split_once(": ").unwrap_or((result, ""));
    let (id, status) = id_and_status.split_once(' ').unwrap();
    Case {
        id: id.into(),
        file: TEST_FILE.into(),
        name: id.split('[').next().unwrap().into(),
        status: match status {
            "pass" => CaseStatus::Passed,
            "fail" => CaseStatus::Failed,
            "hang" => CaseStatus::Hung,
            "skip" => CaseStatus::Skipped,
            _ => panic!("{status:?} is not a status"),
        },
        message: message.into(),
    }
}
