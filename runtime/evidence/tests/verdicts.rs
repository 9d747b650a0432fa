//! The order in which the verdict's rules apply, and the reason that each gives.

use crate::evidence::Verdict::{Failed, Unverified, Verified};
use crate::evidence::{Evidence, Finding, Verdict, verdict};

/// One change to the evidence, and the verdict and reason that must follow.
type Step = (fn(&mut Evidence), Verdict, &'static str);

fn findings(count: usize) -> Vec<Finding> {
    vec![Finding::default(); count]
}

/// Each step adds to the evidence of the steps before it, so its rule must outrank all of theirs.
#[test]
fn the_worst_finding_decides_the_verdict() {
    let steps: [Step; 12] = [
        (
            |evidence| evidence.test_files.push("tests/calc.x".into()),
            Unverified,
            "No test fails without the change and passes with it.",
        ),
        (
            |evidence| {
                let file = Finding::for_path(".", "tests/calc.x", "does not compile");
                evidence.already_failing.push(file);
            },
            Unverified,
            "No test fails without the change and passes with it. tests/calc.x does not build on \
             the base either: does not compile",
        ),
        (
            |evidence| {
                evidence.fixed = findings(2);
                evidence.changed = findings(1);
                evidence.flaky = findings(1);
                evidence.not_run = findings(1);
            },
            Verified,
            "2 tests failed without the change and passed with it, and none broke.",
        ),
        (
            |evidence| evidence.not_installed.push("manifest".into()),
            Unverified,
            "The patch changes what would be installed (manifest), and was tested without that. \
             Pass --allow-new-deps.",
        ),
        (
            |evidence| evidence.lost = findings(1),
            Unverified,
            "With the patch, 1 test stopped running.",
        ),
        (
            |evidence| evidence.untested_projects.push("tool".into()),
            Unverified,
            "The patch affects a test suite that did not run (in tool). Either the base lacks that \
             suite, or it needs a test command in patchproof.toml.",
        ),
        (
            |evidence| evidence.dropped = findings(3),
            Unverified,
            "3 tests that failed had to be dropped from the patch.",
        ),
        (
            |evidence| evidence.add_unfinished("no result within 9 s", true),
            Unverified,
            "With the patch, the tests need more than their time limit. Raise SANDBOX_TIMEOUT.",
        ),
        (
            |evidence| evidence.broken = findings(1),
            Failed,
            "The patch leaves 1 test broken.",
        ),
        (
            |evidence| evidence.stale_setup.push("manifest".into()),
            Failed,
            "The patch leaves 1 test broken. If it needs new dependencies, pass --allow-new-deps.",
        ),
        (
            |evidence| evidence.add_unfinished("no result within 6 s\nits output", false),
            Failed,
            "The tests did not finish with the patch: no result within 6 s.",
        ),
        (
            |evidence| evidence.test_files.clear(),
            Failed,
            "The patch is empty.",
        ),
    ];

    let mut evidence = Evidence::default();
    for (change, expected_verdict, expected_reason) in steps {
        change(&mut evidence);
        assert_eq!(
            verdict(&evidence),
            (expected_verdict, expected_reason.into())
        );
    }
}
