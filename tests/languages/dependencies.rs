//! Tests of set-up against the real package indexes: lock files, other ways to declare
//! dependencies, and old projects.

use std::process::Command;

use super::toolchains::{has_tool, run_test, world_with_toolchains};
use crate::support::machine::{fetched_tool, stdout_of};
use crate::support::{World, assert_has, assert_lacks};

/// This test passes only with `six` 1.15.0, which is not the latest release.
const OLD_SIX_TEST: (&str, &str) = (
    "test_six.py",
    concat!(
        "import unittest, six\n",
        "class T(unittest.TestCase):\n",
        "    def test_six(self): self.assertEqual(six.__version__, '1.15.0')\n",
    ),
);

/// Makes the clone's last commit date from 1 June 2021.
fn backdate_last_commit(world: &World) {
    let date = "--date=2021-06-01T12:00:00Z";
    world.git(&["commit", "--quiet", "--amend", "--no-edit", date]);
    world.git(&[
        "rebase",
        "--quiet",
        "--committer-date-is-author-date",
        "HEAD~1",
    ]);
}

#[test]
fn dependency_groups_and_the_deps_and_extras_of_tox_are_installed() {
    let groups = concat!(
        "[dependency-groups]\n",
        "old = ['six==1.15.0']\n",
        "test = [{include-group = 'old'}]\n",
    );
    let tox_deps = "[testenv]\ndeps =\n    six==1.15.0\n    py27: no-such-package\n";
    for manifest in [("pyproject.toml", groups), ("tox.ini", tox_deps)] {
        let world = world_with_toolchains(&[manifest, OLD_SIX_TEST]);
        run_test(&world).assert_status("passed", 0);
    }

    let setup_py = concat!(
        "import setuptools\n",
        "setuptools.setup(name='p', py_modules=[], extras_require={'odd': ['six==1.15.0']})\n",
    );
    let world = world_with_toolchains(&[
        ("setup.py", setup_py),
        ("tox.ini", "[testenv]\nextras =\n    odd: odd\n"),
        OLD_SIX_TEST,
    ]);
    run_test(&world).assert_status("passed", 0);
}

fn pyproject_requiring(requirement: &str) -> String {
    format!(
        "[project]\n\
         name = 'p'\n\
         version = '1'\n\
         requires-python = '>=3.9'\n\
         dependencies = ['{requirement}']\n\
         [tool.uv]\n\
         package = false\n"
    )
}

#[test]
fn the_pins_of_uv_and_poetry_are_installed() {
    let Some(tools) = fetched_tool("lockers/bin") else {
        return;
    };
    for tool in ["uv", "poetry"] {
        let pinned_manifest = pyproject_requiring("six==1.15.0");
        let world = world_with_toolchains(&[("pyproject.toml", &pinned_manifest), OLD_SIX_TEST]);
        let mut lock = Command::new(tools.join(tool));
        lock.arg("lock")
            .env("XDG_CACHE_HOME", world.root.join("tmp"))
            .current_dir(&world.clone);
        stdout_of(&mut lock);
        // Locking again keeps the old version, so that only the lock file names it.
        world.write_file("clone/pyproject.toml", pyproject_requiring("six"));
        stdout_of(&mut lock);

        run_test(&world).assert_status("passed", 0);

        if tool == "uv" {
            // A lock file may be older than a requirements file, which then wins.
            world.write_file("clone/requirements-test.txt", "six==1.16.0\n");
            world.write_file("clone/test_six.py", OLD_SIX_TEST.1.replace("15", "16"));
            run_test(&world).assert_status("passed", 0);
        }
    }
}

#[test]
fn an_old_python_project_gets_the_dependencies_of_its_day_without_a_withdrawn_tool() {
    // Recent releases of `itsdangerous` have no `json`, and that release of `six` does not exist.
    let test = concat!(
        "import unittest\n",
        "from itsdangerous import json\n",
        "class T(unittest.TestCase):\n",
        "    def test_json(self): self.assertTrue(json)\n",
    );
    let requirements = "# Tools\nitsdangerous\nsix==0.0.404  # withdrawn\n";
    let world = world_with_toolchains(&[
        ("tox.ini", "[testenv]\ndeps = -Urrequirements_dev.txt\n"),
        ("requirements_dev.txt", requirements),
        ("test_old.py", test),
    ]);
    backdate_last_commit(&world);

    let first_run = run_test(&world);
    let second_run = run_test(&world);

    first_run.assert_status("passed", 0);
    assert_has(&first_run.stderr, "with the dependencies of 2021-06-01");
    second_run.assert_status("passed", 0);
    assert_lacks(&second_run.stderr, "setting up");
}

#[test]
fn a_pinned_pytest_that_cannot_start_is_replaced() {
    if !has_tool("python3 -c 'import sys; assert sys.version_info >= (3, 10)'") {
        return;
    }
    let world = world_with_toolchains(&[
        ("tox.ini", "[testenv]\ndeps = pytest==3.0.7\n"),
        ("test_old.py", "def test_it(): assert 1 + 1 == 2\n"),
    ]);

    run_test(&world).assert_status("passed", 0);
}

#[test]
fn an_old_npm_project_gets_the_dependencies_of_its_day() {
    if !has_tool("npm --version") {
        return;
    }
    // This way of loading `chalk` stopped working in its release 5.
    let manifest = r#"{"scripts": {"test": "node --test"}, "dependencies": {"chalk": "*"}}"#;
    let test = concat!(
        "const { bold } = require('chalk').red; ",
        "require('node:test')('colours', () => require('assert').ok(bold));",
    );
    let world = world_with_toolchains(&[("package.json", manifest), ("test/old.js", test)]);
    backdate_last_commit(&world);

    let result = run_test(&world);

    result.assert_status("passed", 0);
    assert_has(&result.stderr, "with the dependencies of 2021-06-01");
}

#[test]
fn a_project_is_tested_itself_even_if_its_requirements_pin_a_release_of_it() {
    // The project calls itself `six`, and only its own copy has the version that the test expects.
    let setup_py = concat!(
        "import setuptools\n",
        "setuptools.setup(name='six', version='9', py_modules=['six'])\n",
    );
    let world = world_with_toolchains(&[
        ("setup.py", setup_py),
        ("six.py", "__version__ = '1.15.0'"),
        ("requirements.txt", "six==1.16.0"),
        OLD_SIX_TEST,
    ]);

    run_test(&world).assert_status("passed", 0);
}
