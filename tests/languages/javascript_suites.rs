//! Tests of the packages whose `test` script runs several suites.

use super::toolchains::{has_tool, run_verify, world_with_toolchains};
use crate::support::assert_has;

const BUGGY_CODE: &str = "exports.add = (a, b) => a - b;\n";
const FIXED_CODE: &str = "exports.add = (a, b) => a + b;\n";

/// Returns a file with one test for `node --test`, which asserts that two values are equal.
fn test_file(name: &str, values: &str) -> String {
    format!("require('node:test')('{name}', () => require('assert').equal({values}));\n")
}

#[test]
fn every_step_of_the_test_script_is_judged_or_named() {
    if !has_tool("npm --version") {
        return;
    }
    let manifest = r#"{"scripts": {
        "test": "node --test test/*.js && cp calc.js copy.js && MODE=copy npm run e2e && karma start",
        "e2e": "node --test e2e/*.js",
        "posttest": "node smoke.js"}}"#;
    let world = world_with_toolchains(&[
        ("package.json", manifest),
        ("calc.js", BUGGY_CODE),
        (
            "test/zero.js",
            &test_file("zero", "require('../calc').add(0, 0), 0"),
        ),
        (
            "e2e/mode.js",
            &test_file("mode", "process.env.MODE, 'copy'"),
        ),
        // This depends on the bug.
        (
            "smoke.js",
            "require('assert').equal(require('./copy').add(2, 1), 1);",
        ),
    ]);
    world.write_file("clone/calc.js", FIXED_CODE);
    world.write_file(
        "clone/e2e/sum.js",
        test_file("sum", "require('../copy').add(2, 3), 5"),
    );

    let result = run_verify(&world);

    result.assert_status("failed", 1);
    assert_eq!(result.test_names("fixed"), ["sum"]);
    assert_eq!(result.test_names("broken"), ["the test command"]);
    assert!(result.test_names("already_failing").is_empty());
    assert_has(&result.stdout, "karma start");
}

#[test]
fn a_root_script_that_only_runs_the_workspace_is_no_missed_suite() {
    if !has_tool("npm --version") {
        return;
    }
    let root =
        r#"{"workspaces": ["*"], "scripts": {"test": "npm test --workspaces --if-present"}}"#;
    let user =
        r#"{"name": "user", "scripts": {"test": "node --test"}, "dependencies": {"calc": "1"}}"#;
    let world = world_with_toolchains(&[
        ("package.json", root),
        (
            "calc/package.json",
            r#"{"name": "calc", "version": "1.0.0"}"#,
        ),
        ("calc/index.js", BUGGY_CODE),
        ("user/package.json", user),
        (
            "user/test/sum.js",
            &test_file("sum", "require('calc').add(2, 3), 5"),
        ),
    ]);
    world.write_file("clone/calc/index.js", FIXED_CODE);

    run_verify(&world).assert_status("verified", 0);
}
