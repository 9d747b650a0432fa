//! Tests patches that change the ids of tests, by moving them or by changing their rows.

use super::check::check_working_tree;
use crate::support::World;
use crate::support::script::*;
use crate::verify::write_fix_and_test;

/// A test of `add` with `rows`. Its failures all say the same.
fn row_test(rows: &str) -> String {
    format!(
        "import pytest\nimport calc\n\n\
         @pytest.mark.parametrize('row', [{rows}], ids=IDS)\n\
         def test_row(row):\n    \
             if calc.add(*row[:2]) != row[2]:\n        \
                 pytest.fail('wrong sum')\n"
    )
}

/// Returns a world whose working tree has the fix, and `new_rows` in place of `old_rows`. With
/// `ids` as `str`, a row's id holds its values, and with `None` its position.
fn world_with_rows(ids: &str, old_rows: &str, new_rows: &str) -> Option<World> {
    let world = World::with_files(&[
        ("pytest.ini", "[pytest]\npythonpath = .\n"),
        (TEST_FILE, &row_test(old_rows).replace("IDS", ids)),
    ]);
    world.write_file("clone/calc.py", CALC_SOURCE.replace("a - b", "a + b"));
    let new_test = row_test(new_rows).replace("IDS", ids);
    world.write_file(&format!("clone/{TEST_FILE}"), new_test);
    world.with_wheels()
}

#[test]
fn a_row_that_breaks_is_not_hidden_by_one_that_is_mended() {
    // The row that breaks gets the number that the mended one had.
    let old_rows = "(9, 4, 5), (1, 2, 3)";
    let new_rows = "(7, 0, 7), (9, 4, 5), (1, 2, 3)";
    let Some(world) = world_with_rows("None", old_rows, new_rows) else {
        return;
    };

    let findings = [
        "fixed:test_row[row2]",
        "broken:test_row[row1]",
        "changed:test_row[row0]",
    ];
    check_working_tree(&world, "failed", &findings);
}

#[test]
fn a_row_that_replaces_another_is_fixed_under_its_own_id() {
    let Some(world) = world_with_rows("str", "(9, 4, 5)", "(1, 2, 3)") else {
        return;
    };

    let findings = ["fixed:test_row[(1, 2, 3)]", "changed:test_row[(9, 4, 5)]"];
    check_working_tree(&world, "verified", &findings);
}

#[test]
fn red_files_that_only_move_are_already_failing() {
    let red_module = test_module(&[("test_login", "self.fail('no server')")]);
    let world = World::with_files(&[
        ("tests/test_login.py", &red_module),
        ("tests/test_plot.py", "import unittest, not_installed\n"),
    ]);
    world.git(&["mv", "tests/test_login.py", "tests/test_account.py"]);
    world.git(&["mv", "tests/test_plot.py", "tests/test_chart.py"]);
    write_fix_and_test(&world);

    let findings = [
        "fixed:test_add",
        "already_failing:tests/test_chart.py",
        "already_failing:test_login",
    ];
    check_working_tree(&world, "verified", &findings);
}
