//! Tests of Python projects that share a repository with the packages that they depend on.

use super::toolchains::run_verify;
use crate::support::World;
use crate::support::machine::{fetched_tool, search_path};

const MONEY_MODULE: &str = "libs/money/money.py";
const MONEY_SOURCE: &str = "RATE = 1\ndef total(a, b): return a - b\n";
const RATE_TEST: &str = "import money\ndef test_rate(): assert money.RATE == 1\n";
const TOTAL_TEST: &str = "import money\ndef test_total(): assert money.total(2, 3) == 5\n";

fn package(name: &str, dependencies: &str) -> String {
    format!(
        "[project]\nname = '{name}'\nversion = '1'\ndependencies = [{dependencies}]\n\
         [build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n"
    )
}

#[test]
fn a_fix_in_a_member_of_a_uv_workspace_is_tested_there_and_in_its_dependents() {
    let (Some(lockers), Some(wheels)) = (fetched_tool("lockers/bin"), fetched_tool("wheels"))
    else {
        return;
    };
    let root = "[tool.uv]\nno-index = true\nworkspace.members = ['libs/*']\n\
                sources.money.workspace = true\n[tool.pytest.ini_options]\n";
    // One pytest process could not import both of the modules named `test_rate`.
    let mut world = World::with_files(&[
        ("pyproject.toml", root),
        ("libs/money/pyproject.toml", &package("money", "")),
        (MONEY_MODULE, MONEY_SOURCE),
        ("libs/money/tests/test_rate.py", "def test_nothing(): pass"),
        ("libs/shop/pyproject.toml", &package("shop", "'money'")),
        ("libs/shop/tests/test_rate.py", RATE_TEST),
    ]);
    world.set_variable("PATH", &format!("{}:{}", search_path(), lockers.display()));
    world.set_variable("UV_FIND_LINKS", wheels.to_str().unwrap());
    let fixed_source = MONEY_SOURCE.replace('-', "+");
    let money_module = format!("clone/{MONEY_MODULE}");
    world.write_file("clone/libs/money/tests/test_total.py", TOTAL_TEST);

    world.write_file(&money_module, &fixed_source);
    let result = run_verify(&world);
    result.assert_status("verified", 0);
    assert_eq!(result.test_names("fixed"), ["test_total"]);
    assert!(result.test_names("already_failing").is_empty());

    world.write_file(&money_module, fixed_source.replace('1', "2"));
    let result = run_verify(&world);
    result.assert_status("failed", 1);
    assert_eq!(result.test_names("broken"), ["test_rate"]);
}

#[test]
fn the_tests_of_a_poetry_path_dependency_run_although_the_root_leaves_them_out() {
    let root = "[tool.poetry]\npackage-mode = false\ndependencies.money.path = 'libs/money'\n";
    let rate_test = "import money, unittest\nclass Rate(unittest.TestCase):\n    \
                     def test_rate(self): self.assertEqual(money.RATE, 1)\n";
    let files = [
        ("pyproject.toml", root),
        ("libs/money/pyproject.toml", &package("money", "")),
        (MONEY_MODULE, MONEY_SOURCE),
        ("libs/money/tests/test_rate.py", rate_test),
    ];
    let Some(world) = World::with_files(&files).with_wheels() else {
        return;
    };
    world.write_file(&format!("clone/{MONEY_MODULE}"), "RATE = 2\n");

    let result = run_verify(&world);

    result.assert_status("failed", 1);
    assert_eq!(result.test_names("broken"), ["test_rate"]);
}
