//! Tests that a package which set-up copies from the repository follows each tree.

use super::project::{project, verify_change};
use crate::languages::toolchains::has_tool;
use crate::support::script::{CALC_SOURCE, test_module};

const NODE_TEST: &str = "const test = require('node:test'), assert = require('assert');\n\
                         test('linked', () => assert.equal(require('part'), 2));\n\
                         test('generated', () => assert.equal(require('made'), 2));";

#[test]
fn a_copy_and_a_generated_file_in_node_modules_follow_the_patch() {
    if !has_tool("npm --version") {
        return;
    }
    let package = r#"{"dependencies": {"part": "file:part"},
        "scripts": {"test": "node --test", "postinstall": "cp number node_modules/made.js"}}"#;
    let world = project(&[
        ("package.json", package),
        // With this setting npm makes a copy, as Yarn and pnpm do.
        (".npmrc", "offline=true\ninstall-links=true"),
        (
            "part/package.json",
            r#"{"name": "part", "version": "1.0.0"}"#,
        ),
        ("part/index.js", "module.exports = 1;"),
        ("number", "module.exports = 1;"),
        ("numbers.test.js", NODE_TEST),
    ]);

    let change = [
        ("part/index.js", "module.exports = require('./two');"),
        ("part/two.js", "module.exports = 2;"),
        ("number", "module.exports = 2;"),
    ];
    let ran = verify_change(&world, &change, &[]);

    ran.assert_status("verified", 0);
    assert_eq!(ran.test_names("fixed").len(), 2, "{}", ran.stdout);
}

#[test]
fn a_python_requirement_that_is_a_folder_follows_the_patch() {
    let tests = test_module(&[("test_part", "import part; self.assertEqual(part.NUMBER, 1)")]);
    let setup_py = "from setuptools import setup\nsetup(name='part', py_modules=['part'])";
    let files = [
        ("requirements.txt", "./libs/part"),
        ("libs/part/setup.py", setup_py),
        ("libs/part/part.py", "NUMBER = 1"),
        ("calc.py", CALC_SOURCE),
        ("test_part.py", &tests),
    ];
    let Some(world) = project(&files).with_wheels() else {
        return;
    };

    let ran = verify_change(&world, &[("libs/part/part.py", "NUMBER = 2")], &[]);

    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["test_part"]);
}

#[test]
fn a_python_project_has_the_version_that_the_patch_gives_it() {
    let pyproject = |version: &str| {
        format!(
            "[project]\nname = 'My-Calc'\nversion = '{version}'\n[tool.setuptools]\npy-modules = []"
        )
    };
    let check =
        "from importlib.metadata import version; self.assertEqual(version('my-calc'), '1.1')";
    let files = [
        ("pyproject.toml", &*pyproject("1.0")),
        ("calc.py", CALC_SOURCE),
        ("test_version.py", &test_module(&[("test_version", check)])),
    ];
    let Some(world) = project(&files).with_wheels() else {
        return;
    };

    let ran = verify_change(&world, &[("pyproject.toml", &pyproject("1.1"))], &[]);

    ran.assert_status("verified", 0);
}

#[test]
fn a_package_that_composer_copies_follows_the_patch() {
    if !has_tool("composer --version && phpunit --version") {
        return;
    }
    let composer = r#"{"require": {"own/part": "*"}, "repositories": [{"packagist.org": false},
        {"type": "path", "url": "libs/*", "options": {"symlink": false}}]}"#;
    let part = r#"{"name": "own/part", "version": "1.0.0", "autoload": {"files": ["part.php"]}}"#;
    let settings = "<phpunit bootstrap='vendor/autoload.php'><testsuites><testsuite name='all'>\
                    <directory>tests</directory></testsuite></testsuites></phpunit>";
    let test = "<?php class PartTest extends PHPUnit\\Framework\\TestCase {\n\
                function testPart() { $this->assertSame(1, NUMBER); } }";
    let world = project(&[
        ("composer.json", composer),
        ("phpunit.xml", settings),
        ("libs/part/composer.json", part),
        ("libs/part/part.php", "<?php const NUMBER = 1;"),
        ("tests/PartTest.php", test),
    ]);

    let change = [("libs/part/part.php", "<?php const NUMBER = 2;")];
    let ran = verify_change(&world, &change, &[]);

    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["testPart"]);
}

#[test]
fn neither_a_stray_node_modules_nor_a_test_command_skips_the_install() {
    if !has_tool("npm --version") {
        return;
    }
    let package = |test_script: &str| {
        let scripts = format!(r#""scripts": {{"test": "{test_script}"}}"#);
        format!(r#"{{"dependencies": {{"part": "file:part"}}, {scripts}}}"#)
    };

    for (test_script, extra_file) in [
        ("node --test", ("node_modules/x", "")),
        ("node a.test.js", ("patchproof.toml", "test = 'npm test'")),
    ] {
        let world = project(&[
            ("package.json", &package(test_script)),
            (".npmrc", "offline=true"),
            ("part/package.json", "{}"),
            ("part/index.js", ""),
            (
                "a.test.js",
                "require('node:test')('a', () => { require('part') })",
            ),
            extra_file,
        ]);

        let ran = world.run(&["test", "--path", "clone"]);

        ran.assert_status("passed", 0);
    }
}
