//! Examples of a new test whose result depends on whether another run goes on beside it.

use super::driver::{measurement_of, observe_early};
use crate::evidence::Verdict::{self, Failed, Unverified, Verified};
use crate::evidence::{
    Case, CaseStatus, PatchFacts, Purpose, Suite, TestFile, TreeKind, judge, verdict,
};

const FILE: &str = "tests/calc.x";

/// Returns the verdict if the new test has these results, in the order in which they are seen on
/// each tree. The last one stands for all that follow. `first_on_after` is that of the full run.
fn verdict_for(on_before: &[bool], first_on_after: bool, repeats_on_after: &[bool]) -> Verdict {
    let test_file = TestFile {
        patched_sources: [("new".into(), String::new())].into(),
        ..TestFile::default()
    };
    let patch = PatchFacts {
        test_files: [(FILE.into(), test_file)].into(),
        added_files: [FILE.into()].into(),
        code_files: vec!["calc.x".into()],
        has_fix: true,
        ..PatchFacts::default()
    };
    let results_of = |results: &[bool]| {
        let last = std::iter::repeat(results[results.len() - 1]);
        Vec::from(results).into_iter().chain(last)
    };
    let mut on_before = results_of(on_before);
    let mut repeats_on_after = results_of(repeats_on_after);

    let observations = observe_early(&patch, |request| {
        let passes = match (request.tree, request.purpose) {
            (TreeKind::Base | TreeKind::OldTests, _) => None,
            (TreeKind::Before, _) => on_before.next(),
            (TreeKind::After, Purpose::Full) => Some(first_on_after),
            (TreeKind::After, _) => repeats_on_after.next(),
        };
        let mut suite = Suite::default();
        if let Some(passes) = passes {
            let status = if passes {
                CaseStatus::Passed
            } else {
                CaseStatus::Failed
            };
            suite.add(Case::new(
                "new".into(),
                (FILE, "new"),
                status,
                String::new(),
            ));
        }
        suite
    });
    verdict(&judge(&measurement_of(patch, vec![observations])).unwrap()).0
}

#[test]
fn a_test_that_fails_on_before_only_under_load_is_not_fixed() {
    assert_eq!(verdict_for(&[false], true, &[true]), Verified);
    assert_eq!(
        verdict_for(&[false, false, true], true, &[true]),
        Unverified
    );
}

#[test]
fn a_failure_on_after_blames_the_patch_only_if_it_comes_again_without_load() {
    // The first two repeats are early ones.
    assert_eq!(verdict_for(&[false], false, &[true]), Unverified);
    assert_eq!(
        verdict_for(&[false], false, &[true, true, true, false]),
        Failed
    );
    assert_eq!(verdict_for(&[false], true, &[false, true]), Unverified);
    assert_eq!(
        verdict_for(&[false], true, &[false, true, true, false]),
        Failed
    );
}
