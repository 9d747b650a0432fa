//! A short notation for observations, and the `check` function that every example goes through.
//!
//! A run is written as its results, separated by commas, as in `a pass, b[1] fail: why`. Each
//! result is an id, a status and an optional message. The status is `pass`, `fail`, `hang`, `skip`
//! or `disputed`. The result `unbuilt` says that the test file did not build. `died` says that the
//! run did not finish, and `slow`, `slow build` and `stalled` that it met its deadline. The id
//! `outside` stands for a failure outside the tests.

use std::collections::BTreeMap;

use super::driver::{measurement_of, observe_all};
use crate::evidence::{
    BuildFailure, Case, CaseStatus, Evidence, PatchFacts, Purpose, RunRequest, Suite, TestFile,
    TestSelection, TreeKind, Verdict, judge, verdict,
};

/// Every test of an example is in this file, apart from the one whose id is `other`.
const TEST_FILE: &str = "tests/calc.x";
const OTHER_FILE: &str = "tests/other.x";

/// A patch that changes the code, and the answers to the runs that the rules may ask for.
///
/// A list answers one run with each entry, and all further runs with its last. If it is empty, the
/// answer is the full run with the same code.
#[derive(Default)]
pub struct Example {
    /// These are the names and sources of the tests in the base's version of the test file. If both
    /// versions are left empty, the patch does not touch the file.
    pub base_tests: &'static [(&'static str, &'static str)],
    pub patched_tests: &'static [(&'static str, &'static str)],
    /// The patched file has two tests with this name.
    pub redefined_name: Option<&'static str>,
    pub changes_support_file: bool,

    pub cached_base: Option<&'static str>,
    pub base: &'static str,
    /// The base's suite takes this share of the time limit.
    pub share_of_limit: f64,
    pub after: &'static str,
    pub before: &'static [&'static str],
    /// These answer the runs of some of the tests.
    pub base_repeats: &'static [&'static str],
    pub after_repeats: &'static [&'static str],
    /// These answer the repeats of the whole suite.
    pub whole_base: &'static [&'static str],
    pub whole_after: &'static [&'static str],
    pub old_tests: Option<&'static str>,
}

/// Asserts the verdict and all the findings of `example`, and returns its evidence. A finding is
/// written as `class id`, or as `class id: cause` to check the cause too.
#[track_caller]
pub fn check(example: Example, expected_verdict: Verdict, expected_findings: &[&str]) -> Evidence {
    let patch = patch_of(&example);
    let mut requests = Vec::new();
    let observations = observe_all(&patch, |request| {
        let suite = answer(&example, request, &requests);
        requests.push(request.clone());
        suite
    });
    let evidence = judge(&measurement_of(patch, vec![observations])).unwrap();

    let classes = [
        ("fixed", &evidence.fixed),
        ("broken", &evidence.broken),
        ("changed", &evidence.changed),
        ("lost", &evidence.lost),
        ("already_failing", &evidence.already_failing),
        ("flaky", &evidence.flaky),
        ("not_run", &evidence.not_run),
        ("unreached", &evidence.unreached),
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
        has_fix: true,
        ..PatchFacts::default()
    };
    if example.changes_support_file {
        patch.support_files.push("tests/data".into());
    }
    if example.base_tests != example.patched_tests {
        let test_file = TestFile {
            base_sources: sources_by_name(example.base_tests),
            patched_sources: sources_by_name(example.patched_tests),
            redefined_names: example
                .redefined_name
                .into_iter()
                .map(String::from)
                .collect(),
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

fn answer(example: &Example, request: &RunRequest, earlier_requests: &[RunRequest]) -> Suite {
    let kind = |request: &RunRequest| {
        let is_whole = request.selection == TestSelection::All;
        (request.tree, is_whole)
    };
    let turn = earlier_requests
        .iter()
        .filter(|earlier| earlier.purpose != Purpose::Full && kind(earlier) == kind(request))
        .count();
    let next_of = |runs: &[&'static str], default: &'static str| {
        runs.get(turn).or(runs.last()).copied().unwrap_or(default)
    };

    let run = match (request.tree, request.purpose) {
        (TreeKind::Base, Purpose::Full) => example.cached_base.unwrap_or(example.base),
        (TreeKind::Base, Purpose::ReplaceCache) => example.base,
        (TreeKind::Base, Purpose::RepeatAll) => next_of(example.whole_base, example.base),
        (TreeKind::Base, _) => next_of(example.base_repeats, example.base),
        (TreeKind::After, Purpose::Full) => example.after,
        (TreeKind::After, Purpose::RepeatAll) => next_of(example.whole_after, example.after),
        (TreeKind::After, _) => next_of(example.after_repeats, example.after),
        (TreeKind::Before, _) => next_of(example.before, example.base),
        (TreeKind::OldTests, _) => example.old_tests.unwrap_or(example.after),
    };

    let mut suite = parse_run(run);
    if request.purpose == Purpose::Full && request.tree == TreeKind::Base {
        suite.is_cached = example.cached_base.is_some();
    }
    if request.tree == TreeKind::Base && request.selection == TestSelection::All {
        suite.seconds = example.share_of_limit * request.timeout.as_secs_f64();
    }
    suite
}

fn parse_run(run: &str) -> Suite {
    let mut suite = Suite::default();
    for result in run.split_terminator(", ") {
        match result {
            "died" => suite.unfinished = Some("the process died".into()),
            "slow" | "stalled" => {
                suite.unfinished = Some("no result in time".into());
                suite.too_slow = true;
                suite.has_stalled = result == "stalled";
            }
            "slow build" => {
                suite = Suite::unfinished("the build gave no result in time");
                suite.too_slow = true;
                suite.is_build_too_slow = true;
            }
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
    let name = match id {
        "outside" => Case::OUTSIDE_THE_TESTS,
        _ => id.split('[').next().unwrap(),
    };
    let case_status = match status {
        "pass" => CaseStatus::Passed,
        "fail" => CaseStatus::Failed,
        "hang" => CaseStatus::Hung,
        "skip" | "disputed" => CaseStatus::Skipped,
        _ => panic!("{status:?} is not a status"),
    };
    let file = if id == "other" { OTHER_FILE } else { TEST_FILE };
    Case {
        is_disputed: status == "disputed",
        ..Case::new(id.into(), (file, name), case_status, message.into())
    }
}
