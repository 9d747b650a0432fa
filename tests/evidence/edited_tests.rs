//! Tests patches that edit, rename, delete or skip a test that the base has.

use super::check::{check, world_with_tests};
use crate::support::script::*;
use crate::support::{World, assert_has};

/// This test passes on the base only because `add` subtracts.
const TEST_THAT_EXPECTS_THE_BUG: (&str, &str) = (
    "test_sum",
    "self.assertEqual(calc.add(5, 3), 2, 'five and three')",
);

#[test]
fn making_a_failing_test_expect_the_bug_proves_nothing() {
    let world = world_with_tests(&[TEST_ADD]);
    let weakened = ("test_add", "self.assertEqual(calc.add(2, 3), -1)");

    check(&world, vec![write_tests(&[weakened])], "unverified", &[]);
}

#[test]
fn an_edited_or_renamed_test_whose_old_version_fails_is_changed() {
    let world = world_with_tests(&[TEST_DOUBLE, TEST_THAT_EXPECTS_THE_BUG]);
    let corrected_body = "self.assertEqual(calc.add(5, 3), 8, 'five and three')";

    let edited = vec![
        write_tests(&[TEST_DOUBLE, ("test_sum", corrected_body)]),
        fix(),
    ];
    let ran = check(
        &world,
        edited,
        "verified",
        &["fixed:test_sum", "changed:test_sum"],
    );

    // A changed test comes first in the report's table, and the review is told about it.
    assert_has(&ran.read_output_file("report"), "|---|\n| **changed** |");
    assert_has(
        &world.model.prompt(3),
        "changed: tests/test_calc.py::CalcTest::test_sum",
    );

    let renamed = vec![
        write_tests(&[TEST_DOUBLE, ("test_plus", corrected_body)]),
        fix(),
    ];
    check(
        &world,
        renamed,
        "verified",
        &["fixed:test_plus", "changed:test_sum"],
    );
}

#[test]
fn a_deleted_test_that_would_still_pass_is_not_lost() {
    let world = World::new();
    let calls = vec![write_tests(&[TEST_ADD]), fix()];

    check(&world, calls, "verified", &["fixed:test_add"]);
}

#[test]
fn a_deleted_test_that_would_fail_is_lost() {
    let world = world_with_tests(&[TEST_THAT_EXPECTS_THE_BUG]);
    let calls = vec![write_tests(&[TEST_ADD]), fix()];

    check(
        &world,
        calls,
        "unverified",
        &["fixed:test_add", "lost:test_sum"],
    );
}

#[test]
fn a_skipped_test_is_lost() {
    let world = World::new();
    let skipped = ("test_double", "self.skipTest('slow')");
    let calls = vec![write_tests(&[skipped, TEST_ADD]), fix()];

    check(
        &world,
        calls,
        "unverified",
        &["fixed:test_add", "lost:test_double"],
    );
}
