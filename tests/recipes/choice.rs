//! Tests that the recipe from CI is kept only if the base does no worse with it.

use super::{sentences, verify_fix, workflow};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};
use crate::verify::verify;

const PLAIN_RECIPE_NOTE: &str = "the plain one is used";

#[test]
fn a_step_that_fails_here_leads_to_the_plain_recipe_and_is_not_tried_again() {
    let (path, text) = workflow("", &["./generate.sh"]);
    let world = World::with_files(&[(path, &text), ("generate.sh", "exit 1")]);

    let first = verify_fix(&world);
    let second = verify(&world, &[]);

    first.assert_status("verified", 0);
    assert_has(&sentences(&second, "setup_notes"), PLAIN_RECIPE_NOTE);
    assert_lacks(&second.stderr, "setting up");
}

#[test]
fn a_variable_that_skips_a_test_does_not_hide_its_break() {
    let check = "os.environ.get('QUICK') and self.skipTest('slow'); assert calc.add(5, 3) == 2";
    let (path, text) = workflow("QUICK: 1", &[]);
    let world = World::with_files(&[
        (path, &text),
        (
            "tests/test_refund.py",
            &test_module(&[("test_refund", check)]),
        ),
    ]);

    let ran = verify_fix(&world);

    ran.assert_status("failed", 1);
    assert_has(&sentences(&ran, "setup_notes"), PLAIN_RECIPE_NOTE);
}

#[test]
fn tests_that_ci_does_not_select_are_run_if_they_pass() {
    let (path, text) = workflow("", &[]);
    let text = text.replace(
        "python -m unittest discover -s tests",
        "pytest -k 'not refund'",
    );
    let refund_test = test_module(&[("test_refund", "assert calc.add(5, 3) == 2")]);
    let files = [
        (path, &*text),
        ("pytest.ini", "[pytest]\npythonpath = ."),
        ("tests/test_refund.py", &refund_test),
    ];
    let Some(world) = World::with_files(&files).with_wheels() else {
        return;
    };

    let ran = verify_fix(&world);

    ran.assert_status("failed", 1);
    assert_has(&sentences(&ran, "setup_notes"), "CI selects only some");
}
