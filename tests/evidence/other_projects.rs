//! Tests patches that reach beyond the project whose files they change.

use super::check::check_working_tree;
use crate::support::script::*;
use crate::support::{World, assert_lacks};

/// Returns a world whose working tree mends `add` in the project `maths`. The base has `files` too.
fn world_with_fix_in_maths(files: &[(&str, &str)]) -> World {
    let old_tests = test_module(&[TEST_DOUBLE]);
    let maths = [
        ("patchproof.toml", "[projects.'.']\nskip = true\n"),
        ("maths/requirements.txt", ""),
        ("maths/calc.py", CALC_SOURCE),
        ("maths/tests/test_calc.py", &old_tests),
    ];
    let world = World::with_files(&[&maths, files].concat());
    world.write_file("clone/maths/calc.py", CALC_SOURCE.replace("a - b", "a + b"));
    let new_tests = test_module(&[TEST_DOUBLE, TEST_ADD]);
    world.write_file("clone/maths/tests/test_calc.py", new_tests);
    world
}

#[test]
fn a_project_that_reaches_the_change_by_a_path_is_tested_too() {
    let module = test_module(&[("test_refund", "assert calc.add(5, 3) == 2")]);
    let user = format!("import sys\nsys.path.append('../maths')\n{module}");
    let world = world_with_fix_in_maths(&[
        ("shop/requirements.txt", ""),
        ("shop/tests/test_shop.py", &user),
        ("unusable/requirements.txt", ""),
        (
            "unusable/tests/test_it.py",
            "import unittest, gone # ../maths",
        ),
        ("unrelated/requirements.txt", ""),
        ("unrelated/tests/test_it.py", &module),
    ]);

    let ran = check_working_tree(&world, "failed", &["fixed:test_add", "broken:test_refund"]);

    assert_lacks(&ran.stderr, "setting up in unrelated");
}

#[test]
fn a_project_that_reaches_the_change_through_another_is_tested_too() {
    let module = test_module(&[("test_refund", "assert calc.add(5, 3) == 2")]);
    let indirect_user = format!("import sys\nsys.path.append('../api')\nimport api\n{module}");
    let world = world_with_fix_in_maths(&[
        ("api/requirements.txt", ""),
        ("api/api.py", "import sys\nsys.path.append('../maths')"),
        (
            "api/tests/test_api.py",
            &format!("import api\n{}", test_module(&[TEST_DOUBLE])),
        ),
        ("shop/requirements.txt", ""),
        ("shop/tests/test_shop.py", &indirect_user),
    ]);

    check_working_tree(&world, "failed", &["fixed:test_add", "broken:test_refund"]);
}

#[test]
fn a_project_that_the_patch_adds_keeps_it_from_being_verified() {
    let world = world_with_fix_in_maths(&[]);
    world.write_file("clone/shop/requirements.txt", "");
    world.write_file("clone/shop/tests/test_shop.py", test_module(&[TEST_ADD]));

    let ran = check_working_tree(&world, "unverified", &["fixed:test_add"]);

    assert_eq!(ran.json["evidence"]["untested_projects"][0], "shop");
}

#[test]
fn the_tests_of_a_project_that_the_patch_removes_are_lost() {
    let world = world_with_fix_in_maths(&[
        ("shop/requirements.txt", ""),
        ("shop/calc.py", CALC_SOURCE),
        ("shop/tests/test_shop.py", &test_module(&[TEST_DOUBLE])),
    ]);
    world.git(&["rm", "--quiet", "-r", "shop"]);

    check_working_tree(
        &world,
        "unverified",
        &["fixed:test_add", "lost:test_double"],
    );
}

#[test]
fn a_move_to_another_framework_is_neither_verified_nor_failed() {
    let world = world_with_fix_in_maths(&[]);
    world.write_file("clone/maths/pytest.ini", "[pytest]\n");
    world.write_file(
        "clone/maths/tests/test_new.py",
        "import pytest\ndef test_it(): pass\n",
    );

    let ran = check_working_tree(&world, "unverified", &[]);

    assert_eq!(ran.json["evidence"]["untested_projects"][0], "maths");
}

#[test]
fn a_red_test_that_moves_to_another_project_is_already_failing() {
    let world = world_with_fix_in_maths(&[
        ("shop/requirements.txt", ""),
        ("shop/calc.py", CALC_SOURCE),
        ("shop/tests/test_shop.py", &test_module(&[TEST_DOUBLE])),
        (
            "shop/tests/test_login.py",
            &test_module(&[("test_login", "self.fail()")]),
        ),
    ]);
    world.git(&["mv", "shop/tests/test_login.py", "maths/tests"]);

    check_working_tree(
        &world,
        "verified",
        &["fixed:test_add", "already_failing:test_login"],
    );
}

#[test]
fn code_that_only_a_makefile_around_the_projects_tests_is_not_verified() {
    let world = world_with_fix_in_maths(&[("Makefile", "test:\n\ttrue\n"), ("sum.c", "")]);
    world.git(&["rm", "--quiet", "-r", "patchproof.toml", "calc.py", "tests"]);
    world.git(&["commit", "--quiet", "--message=Leave only C at the root"]);
    world.write_file("clone/sum.c", "int sum;");

    let ran = check_working_tree(&world, "unverified", &["fixed:test_add"]);

    assert_eq!(ran.json["evidence"]["untested_projects"][0], ".");
}
