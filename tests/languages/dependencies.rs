//! Set-up against the real package indexes: lock files, other declarations, and old projects.

use std::process::Command;

use super::{has_tool, in_clone, world_of};
use crate::support::machine::{fetched, output};
use crate::support::{World, assert_has};

const WANTS_OLD_SIX: (&str, &str) = (
    "test_six.py",
    "import unittest, six\nclass T(unittest.TestCase):\n    def test_six(self): self.assertEqual(six.__version__, '1.15.0')\n",
);

fn backdate(world: &World) {
    world.git(&[
        "commit",
        "--quiet",
        "--amend",
        "--no-edit",
        "--date=2021-06-01T12:00:00Z",
    ]);
    world.git(&[
        "rebase",
        "--quiet",
        "--committer-date-is-author-date",
        "HEAD~1",
    ]);
}

#[test]
fn dependency_groups_and_the_deps_of_tox() {
    let groups = "[dependency-groups]\nold = ['six==1.15.0']\ntest = [{include-group = 'old'}]\n";
    let tox = "[testenv]\ndeps =\n    six==1.15.0\n    py27: no-such-package\n";
    for manifest in [("pyproject.toml", groups), ("tox.ini", tox)] {
        in_clone(&world_of(&[manifest, WANTS_OLD_SIX]), "test").expect("passed", 0);
    }
    let package = "import setuptools\nsetuptools.setup(name='p', py_modules=[], extras_require={'odd': ['six==1.15.0']})\n";
    let world = world_of(&[
        ("setup.py", package),
        ("tox.ini", "[testenv]\nextras = odd\n"),
        WANTS_OLD_SIX,
    ]);
    in_clone(&world, "test").expect("passed", 0);
}

#[test]
fn the_pins_of_uv_and_poetry_are_installed() {
    let Some(tools) = fetched("lockers/bin") else {
        return;
    };
    let manifest = |six| {
        format!(
            "[project]\nname = 'p'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['{six}']\n[tool.uv]\npackage = false\n"
        )
    };
    for tool in ["uv", "poetry"] {
        let world = world_of(&[("pyproject.toml", &manifest("six==1.15.0")), WANTS_OLD_SIX]);
        let lock = || {
            output(
                Command::new(tools.join(tool))
                    .arg("lock")
                    .env("XDG_CACHE_HOME", world.root.join("tmp"))
                    .current_dir(&world.clone),
            )
        };
        lock();
        // Locking again keeps the pin, which only the lock file now holds.
        world.put("clone/pyproject.toml", manifest("six"));
        lock();
        in_clone(&world, "test").expect("passed", 0);
    }
}

#[test]
fn an_old_python_project_gets_the_dependencies_of_its_day_less_a_withdrawn_tool() {
    let test = "import unittest\nfrom itsdangerous import json\nclass T(unittest.TestCase):\n    def test_json(self): self.assertTrue(json)\n";
    let tools = (
        "requirements_dev.txt",
        "# Tools\nitsdangerous\nsix==0.0.404  # withdrawn\n",
    );
    let world = world_of(&[
        ("tox.ini", "[testenv]\ndeps = -Urrequirements_dev.txt\n"),
        tools,
        ("test_old.py", test),
    ]);
    backdate(&world);
    assert_has(
        &in_clone(&world, "test").expect("passed", 0).stderr,
        "with the dependencies of 2021-06-01",
    );
    assert!(
        !in_clone(&world, "test")
            .expect("passed", 0)
            .stderr
            .contains("setting up")
    );
}

#[test]
fn an_old_npm_project_gets_the_dependencies_of_its_day() {
    if has_tool("npm --version") {
        let manifest = r#"{"scripts": {"test": "node --test"}, "dependencies": {"chalk": "*"}}"#;
        let test = "const { bold } = require('chalk').red; require('node:test')('colours', () => require('assert').ok(bold));";
        let world = world_of(&[("package.json", manifest), ("test/old.js", test)]);
        backdate(&world);
        assert_has(
            &in_clone(&world, "test").expect("passed", 0).stderr,
            "with the dependencies of 2021-06-01",
        );
    }
}

#[test]
fn a_project_replaces_the_release_of_itself_that_a_listed_tool_pins() {
    let package =
        "import setuptools\nsetuptools.setup(name='six', version='9', py_modules=['six'])\n";
    let files = [
        ("setup.py", package),
        ("six.py", "__version__ = '1.15.0'"),
        ("requirements.txt", "six==1.16.0"),
        WANTS_OLD_SIX,
    ];
    in_clone(&world_of(&files), "test").expect("passed", 0);
}
