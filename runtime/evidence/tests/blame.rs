//! Examples of failures on after that may not be the patch's fault: chance, the date, a stale
//! cache, the time limit and the exit status.

use super::example::{Example, check};
use crate::evidence::Verdict::{Failed, Unverified, Verified};

/// A test that passes in the full run on base and fails in the one on after.
fn new_failure() -> Example {
    Example {
        base: "old pass",
        after: "old fail",
        ..Example::default()
    }
}

#[test]
fn a_test_that_fails_once_and_never_again_is_flaky() {
    let example = Example {
        after_repeats: &["old pass"],
        whole_after: &["old pass"],
        ..new_failure()
    };
    check(example, Unverified, &["flaky old"]);
}

#[test]
fn a_test_that_fails_now_and_then_but_only_with_the_patch_is_broken() {
    let example = Example {
        after_repeats: &["old pass", "old fail", "old pass"],
        whole_after: &["old pass"],
        ..new_failure()
    };
    check(example, Failed, &["broken old"]);
}

#[test]
fn a_flaky_test_that_always_fails_with_the_patch_is_broken() {
    let passed_first = Example {
        base_repeats: &["old fail", "old pass"],
        ..new_failure()
    };
    check(passed_first, Failed, &["broken old"]);

    let failed_first = Example {
        base: "old fail",
        base_repeats: &["old pass"],
        ..new_failure()
    };
    check(failed_first, Failed, &["broken old"]);
}

#[test]
fn a_red_test_that_fails_in_a_new_way_gets_more_tries_on_the_base() {
    let example = Example {
        base: "old fail: timed out",
        base_repeats: &["old fail: timed out", "old fail: timed out", "old pass"],
        after: "old fail: wrong sum",
        ..Example::default()
    };
    check(example, Failed, &["broken old"]);
}

#[test]
fn a_test_that_now_fails_on_the_base_too_is_already_failing() {
    let example = Example {
        base_repeats: &["old fail"],
        whole_base: &["old fail"],
        ..new_failure()
    };
    check(example, Unverified, &["already_failing old"]);
}

#[test]
fn failing_on_the_base_only_when_run_alone_excuses_nothing() {
    let example = Example {
        base_repeats: &["old fail"],
        ..new_failure()
    };
    check(example, Failed, &["broken old"]);
}

#[test]
fn a_stale_cache_neither_excuses_nor_condemns() {
    let examples = [
        ("old fail", "old pass", "old fail", "broken old"),
        ("old pass", "old fail", "old fail", "already_failing old"),
        ("old skip", "old fail", "old fail", "already_failing old"),
        ("old fail", "old pass", "old skip", "lost old"),
        ("unbuilt", "old pass", "old fail", "broken old"),
    ];
    for (cached_base, base, after, finding) in examples {
        let example = Example {
            cached_base: Some(cached_base),
            base,
            after,
            ..Example::default()
        };
        let is_broken = finding.starts_with("broken");
        let verdict = if is_broken { Failed } else { Unverified };
        check(example, verdict, &[finding]);
    }
}

#[test]
fn tests_that_only_lack_time_do_not_fail_the_patch_but_a_hang_does() {
    let examples = [
        ("old pass, new hang, slow", 0.05, Unverified),
        ("slow", 0.6, Unverified),
        ("slow", 0.05, Failed),
        ("old pass, stalled", 0.6, Failed),
        ("old pass, died", 0.6, Failed),
    ];
    for (after, share_of_limit, verdict) in examples {
        let example = Example {
            base: "old pass",
            share_of_limit,
            after,
            ..Example::default()
        };
        let evidence = check(example, verdict, &[]);
        assert!(evidence.unfinished.is_some());
    }
}

#[test]
fn a_long_test_at_the_end_of_a_long_suite_is_given_the_whole_limit() {
    let example = |after_repeats| Example {
        base: "old pass",
        share_of_limit: 0.4,
        after: "old pass, new hang",
        after_repeats,
        ..Example::default()
    };
    let evidence = check(example(&["new pass"]), Unverified, &[]);
    assert!(evidence.too_slow);
    check(example(&["new hang"]), Failed, &["broken new"]);
}

#[test]
fn a_failure_outside_the_tests_is_compared_like_a_test() {
    let example = |base, after| Example {
        base,
        after,
        ..Example::default()
    };
    let failing = "old pass, outside fail";

    let evidence = check(example("old pass", failing), Failed, &["broken outside"]);
    assert!(!evidence.has_only_new_test_failures());
    let alike = example(failing, failing);
    check(alike, Unverified, &["already_failing outside"]);
    check(example(failing, "old pass"), Unverified, &[]);

    let one_more = example(failing, "old pass, outside fail, outside fail");
    let findings = ["broken outside (2)", "already_failing outside"];
    check(one_more, Failed, &findings);

    let only_once = Example {
        whole_after: &["old pass"],
        ..example("old pass", failing)
    };
    check(only_once, Unverified, &["flaky outside"]);
}

#[test]
fn mending_the_last_red_test_may_bring_an_old_failure_outside_the_tests_to_light() {
    let example = |base_repeats| Example {
        base: "old pass, red fail",
        after: "old pass, red pass, outside fail",
        base_repeats,
        ..Example::default()
    };
    check(
        example(&["old pass, outside fail"]),
        Verified,
        &["fixed red", "already_failing outside"],
    );
    check(
        example(&["old pass"]),
        Failed,
        &["fixed red", "broken outside"],
    );
}

#[test]
fn an_exit_status_of_zero_does_not_hide_a_test_that_starts_failing() {
    let example = Example {
        base: "old pass, inner disputed",
        after: "old disputed, inner disputed, new disputed",
        ..Example::default()
    };
    check(example, Failed, &["broken old", "not_run new"]);
}

#[test]
fn a_test_that_only_the_first_run_on_the_base_fails_is_flaky() {
    let example = Example {
        base: "old hang",
        before: &["old pass"],
        after: "old pass",
        ..Example::default()
    };
    check(example, Unverified, &["flaky old"]);
}

#[test]
fn a_failure_that_the_base_stops_short_of_is_nobodys_fault() {
    let example = Example {
        base: "first pass, second fail",
        after: "first pass, second pass, third fail",
        ..Example::default()
    };
    check(example, Unverified, &["fixed second", "unreached third"]);
}

#[test]
fn an_unreached_test_may_be_reported_ahead_of_the_mended_one() {
    let example = Example {
        base: "second fail",
        after: "first fail, second pass",
        ..Example::default()
    };
    check(example, Unverified, &["fixed second", "unreached first"]);
}
