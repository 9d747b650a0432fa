//! One example for each way into a class, and for each near miss.

use super::example::{Example, check};
use crate::evidence::Verdict::{Failed, Unverified, Verified};
use crate::evidence::findings::Basis;

const ADD: (&str, &str) = ("add", "test add: expect add(2, 3) to equal 5");
const SUM: (&str, &str) = ("sum", "test sum: check that total([7, 1]) is 6");
const SUM_EDITED: (&str, &str) = ("sum", "test sum: check that total([7, 1]) is 8");
const SUM_RENAMED: (&str, &str) = ("plus", "test plus: check that total([7, 1]) is 8");
const SUM_TWIN: (&str, &str) = ("twin", "test twin: check that total([7, 1]) is 6");

#[test]
fn a_new_test_that_needs_the_fix_is_fixed() {
    let example = Example {
        patched_tests: &[ADD],
        base: "old pass",
        after: "old pass, add pass",
        before: &["add fail: -1 != 5"; 3],
        after_repeats: &["add pass"; 2],
        ..Example::default()
    };
    let evidence = check(example, Verified, &["fixed add: -1 != 5"]);
    assert_eq!(evidence.fixed[0].basis, Some(Basis::Test));
    assert!(evidence.fixed[0].new);
    assert_eq!(evidence.patch_tests_run, 1);
}

#[test]
fn a_test_that_failed_on_the_base_can_be_the_fixed_one() {
    let example = Example {
        base: "add fail, red fail",
        after: "add pass, red fail",
        before: &["add fail"; 3],
        after_repeats: &["add pass"; 2],
        ..Example::default()
    };
    let evidence = check(example, Verified, &["fixed add", "already_failing red"]);
    assert!(!evidence.fixed[0].new);
}

#[test]
fn a_hang_on_before_needs_no_repeat() {
    let example = Example {
        patched_tests: &[ADD],
        after: "add pass",
        before: &["add hang"],
        after_repeats: &["add pass"; 2],
        ..Example::default()
    };
    check(example, Verified, &["fixed add"]);
}

#[test]
fn where_the_file_does_not_build_on_before_only_new_tests_are_fixed() {
    let example = Example {
        base_tests: &[SUM],
        patched_tests: &[SUM, ADD],
        base: "sum pass",
        after: "sum pass, add pass",
        before: &["unbuilt"; 3],
        after_repeats: &["add pass"; 2],
        ..Example::default()
    };
    let evidence = check(example, Verified, &["fixed add"]);
    assert_eq!(evidence.fixed[0].basis, Some(Basis::Build));
}

#[test]
fn an_old_test_whose_file_builds_only_with_the_fix_is_fixed() {
    let example = Example {
        base: "unbuilt, other pass",
        after: "old pass, other pass",
        ..Example::default()
    };
    check(example, Verified, &["fixed old"]);
}

#[test]
fn a_build_that_runs_out_of_time_counts_neither_for_the_patch_nor_against_it() {
    for (before, after) in [(&["add fail"], "slow build"), (&["slow build"], "add pass")] {
        let example = Example {
            patched_tests: &[ADD],
            before,
            after,
            ..Example::default()
        };
        check(example, Unverified, &[]);
    }
}

#[test]
fn a_test_that_passes_without_the_fix_proves_nothing() {
    let example = Example {
        patched_tests: &[ADD],
        after: "add pass",
        before: &["add pass"],
        ..Example::default()
    };
    check(example, Unverified, &[]);
}

#[test]
fn a_failure_in_an_unfinished_run_proves_nothing() {
    let example = Example {
        patched_tests: &[ADD],
        after: "add pass",
        before: &["add fail, died"],
        ..Example::default()
    };
    check(example, Unverified, &[]);
}

#[test]
fn a_test_that_sometimes_passes_on_before_is_flaky() {
    let example = Example {
        patched_tests: &[ADD],
        after: "add pass",
        before: &["add fail", "add pass", "add fail"],
        after_repeats: &["add pass"; 2],
        ..Example::default()
    };
    check(example, Unverified, &["flaky add"]);
}

#[test]
fn a_wider_search_does_not_forget_a_pass_on_before() {
    let example = Example {
        patched_tests: &[ADD],
        changes_support_file: true,
        after: "add pass",
        before: &["add fail", "add pass", "add fail"],
        ..Example::default()
    };
    check(example, Unverified, &["flaky add"]);
}

#[test]
fn a_test_that_sometimes_fails_on_after_is_broken() {
    let example = Example {
        patched_tests: &[ADD],
        after: "add pass",
        before: &["add fail"; 3],
        after_repeats: &["add fail", "add pass"],
        ..Example::default()
    };
    check(example, Failed, &["broken add"]);
}

#[test]
fn a_new_test_that_fails_is_broken() {
    let example = Example {
        patched_tests: &[ADD],
        after: "add fail",
        ..Example::default()
    };
    let evidence = check(example, Failed, &["broken add"]);
    assert!(evidence.has_only_new_test_failures());
}

#[test]
fn an_old_test_that_starts_failing_is_broken_whatever_else_is_fixed() {
    let example = Example {
        patched_tests: &[ADD],
        base: "old pass",
        after: "old fail: why, add pass",
        before: &["add fail"; 3],
        after_repeats: &["add pass", "add pass", "old fail"],
        ..Example::default()
    };
    let evidence = check(example, Failed, &["fixed add", "broken old: why"]);
    assert!(!evidence.has_only_new_test_failures());
}

#[test]
fn a_test_that_fails_only_in_the_whole_suite_stays_broken() {
    let example = Example {
        base: "old pass",
        after: "old fail: why",
        base_repeats: &["old pass"; 3],
        after_repeats: &["old pass"],
        ..Example::default()
    };
    check(
        example,
        Failed,
        &["broken old: (passed when run again) why"],
    );
}

#[test]
fn a_test_that_starts_hanging_is_broken() {
    let example = Example {
        base: "old pass",
        after: "old hang",
        base_repeats: &["old pass"; 3],
        ..Example::default()
    };
    check(example, Failed, &["broken old"]);
}

#[test]
fn a_test_with_both_results_on_the_base_is_flaky_and_not_broken() {
    let example = Example {
        base: "old pass",
        after: "old fail",
        base_repeats: &["old pass", "old fail", "old pass"],
        after_repeats: &["old fail", "old pass"],
        whole_after: &["old pass"],
        ..Example::default()
    };
    check(example, Unverified, &["flaky old"]);
}

#[test]
fn a_file_that_stops_building_is_broken_and_its_tests_are_not_lost() {
    let example = Example {
        base: "old pass",
        after: "unbuilt",
        ..Example::default()
    };
    check(example, Failed, &["broken tests/calc.x"]);
}

#[test]
fn a_file_that_never_built_is_already_failing_and_its_new_tests_did_not_run() {
    let example = Example {
        patched_tests: &[ADD],
        base: "unbuilt, other pass",
        after: "unbuilt, other pass",
        ..Example::default()
    };
    check(
        example,
        Unverified,
        &["already_failing tests/calc.x", "not_run tests/calc.x"],
    );
}

#[test]
fn cases_whose_ids_differ_between_runs_are_paired_in_order() {
    let example = Example {
        base: "row[0x1] pass, row[0x2] fail",
        after: "row[0x8] pass, row[0x9] fail",
        ..Example::default()
    };
    check(example, Unverified, &["already_failing row[0x9]"]);
}

#[test]
fn an_edited_test_whose_old_version_fails_is_changed() {
    let example = Example {
        base_tests: &[SUM],
        patched_tests: &[SUM_EDITED],
        base: "sum pass",
        after: "sum pass",
        before: &["sum fail"; 3],
        after_repeats: &["sum pass"; 2],
        old_tests: Some("sum fail: 8 != 6"),
        ..Example::default()
    };
    check(example, Verified, &["fixed sum", "changed sum: 8 != 6"]);
}

#[test]
fn a_renamed_test_whose_old_version_fails_is_changed() {
    let example = Example {
        base_tests: &[SUM],
        patched_tests: &[SUM_RENAMED],
        base: "sum pass",
        after: "plus pass",
        old_tests: Some("sum fail: 8 != 6"),
        ..Example::default()
    };
    check(
        example,
        Unverified,
        &["changed sum: renamed to plus; 8 != 6"],
    );
}

#[test]
fn one_new_test_replaces_only_one_old_test() {
    let example = Example {
        base_tests: &[SUM, SUM_TWIN],
        patched_tests: &[SUM_RENAMED],
        base: "sum pass, twin pass",
        after: "plus pass",
        old_tests: Some("sum fail, twin fail"),
        ..Example::default()
    };
    check(example, Unverified, &["changed sum", "lost twin"]);
}

#[test]
fn a_removed_test_that_would_fail_is_lost() {
    let example = Example {
        base_tests: &[SUM],
        patched_tests: &[ADD],
        base: "sum pass",
        after: "add pass",
        before: &["add fail"; 3],
        after_repeats: &["add pass"; 2],
        old_tests: Some("sum fail: 8 != 6"),
        ..Example::default()
    };
    check(
        example,
        Unverified,
        &["fixed add", "lost sum: is gone, and would fail: 8 != 6"],
    );
}

#[test]
fn a_removed_test_that_would_still_pass_is_not_lost() {
    let example = Example {
        base_tests: &[SUM],
        base: "sum pass",
        old_tests: Some("sum pass"),
        ..Example::default()
    };
    check(example, Unverified, &[]);
}

#[test]
fn an_old_test_that_is_skipped_or_vanishes_is_lost() {
    let example = Example {
        base: "a pass, b pass",
        after: "a skip: slow",
        ..Example::default()
    };
    check(
        example,
        Unverified,
        &[
            "lost a: is skipped with the patch: slow",
            "lost b: no longer runs with the patch",
        ],
    );
}

#[test]
fn a_new_test_that_is_skipped_did_not_run() {
    let example = Example {
        patched_tests: &[ADD],
        after: "add skip",
        ..Example::default()
    };
    let evidence = check(example, Unverified, &["not_run add: is skipped"]);
    assert_eq!(evidence.patch_tests_run, 0);
}

#[test]
fn an_edited_test_that_is_skipped_on_every_tree_did_not_run() {
    let example = Example {
        base_tests: &[("add", "check one sum")],
        patched_tests: &[("add", "check two sums")],
        base: "add skip",
        after: "add skip",
        ..Example::default()
    };
    let evidence = check(example, Unverified, &["not_run add: is skipped"]);

    let (_, reason) = crate::evidence::verdict(&evidence);
    assert!(reason.ends_with("did not run (is skipped)."), "{reason}");
}

#[test]
fn a_changed_file_that_the_runner_ignores_did_not_run() {
    let example = Example {
        patched_tests: &[ADD],
        ..Example::default()
    };
    check(
        example,
        Unverified,
        &["not_run tests/calc.x: the runner takes up no test of this file"],
    );
}

#[test]
fn a_test_that_passes_in_the_suite_and_fails_both_repeats_is_reported() {
    let example = |whole_after| Example {
        patched_tests: &[ADD],
        after: "add pass",
        before: &["add fail"],
        after_repeats: &["add fail"],
        whole_after,
        ..Example::default()
    };
    check(example(&["add pass"]), Unverified, &["flaky add"]);
    check(example(&["add fail"]), Failed, &["broken add"]);
}

#[test]
fn a_repeat_that_is_cut_short_is_made_up_for() {
    let example = Example {
        patched_tests: &[ADD],
        after: "add pass",
        before: &["add fail"],
        after_repeats: &["died", "add pass"],
        ..Example::default()
    };
    check(example, Verified, &["fixed add"]);
}

#[test]
fn a_test_that_only_runs_out_of_time_on_before_is_not_fixed() {
    for before in [&["old pass, add hang, slow"], &["old pass, slow"]] {
        let example = Example {
            patched_tests: &[ADD],
            base: "old pass",
            after: "old pass, add pass",
            before,
            ..Example::default()
        };
        check(example, Unverified, &[]);
    }
}

#[test]
fn old_tests_that_do_not_finish_on_the_new_code_are_reported() {
    let example = Example {
        base_tests: &[SUM],
        patched_tests: &[SUM_EDITED],
        base: "sum pass",
        after: "sum pass",
        before: &["sum fail"],
        old_tests: Some("stalled"),
        ..Example::default()
    };
    let changed = "changed sum: the old tests did not finish: no result in time";
    check(example, Verified, &["fixed sum", changed]);
}
