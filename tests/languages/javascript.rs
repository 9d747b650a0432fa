//! Tests of the JavaScript runners, each with a different package manager or kind of test script.

use serde_json::json;

use super::sample::Sample;
use super::toolchains::{has_tool, run_test, run_verify, world_with_toolchains};
use crate::support::assert_has;

fn javascript_sample<'a>(runner: &'a str, manifests: &'a [(&'a str, &'a str)]) -> Sample<'a> {
    Sample {
        runner,
        probe: "npm --version",
        manifests,
        code_path: "calc.js",
        code: "exports.add = (a, b) => a - b;\n",
        test_path: "test/calc.test.js",
        test_template: concat!(
            "const assert = require('assert'); const { add } = require('../calc');\n",
            "describe('calc', () => {\n",
            "TESTS\n",
            "});\n",
        ),
        existing_tests: concat!(
            "it('doubles', () => assert.equal(add(2, 0), 2)); ",
            "it.skip('later', () => assert.fail());\n",
            "    for (const n of [1, 2]) it(`keeps ${n}`, () => assert.equal(add(n, 0), n));",
        ),
        passed_count: 3,
        skipped_count: 1,
        regression_test: "it('adds', () => assert.equal(add(2, 3), 5));",
        hanging_test: concat!(
            "it('hangs', () => {\n",
            "  require('fs').writeFileSync(process.env.TMPDIR + '/hang-started', '');\n",
            "  for (;;);\n",
            "});",
        ),
        timeout_seconds: 8,
    }
}

#[test]
fn jest_works_with_yarn_when_the_test_script_runs_a_formatter_first() {
    let manifest = concat!(
        r#"{"scripts": {"test": "no-such-formatter && jest --coverage -w 2 --bail 1"}, "#,
        r#""devDependencies": {"jest": "29"}}"#,
    );
    javascript_sample("jest", &[("package.json", manifest), ("yarn.lock", "")]).check();
}

#[test]
fn vitest_works_with_pnpm_and_typescript_when_the_test_script_would_watch() {
    let manifest = concat!(
        r#"{"type": "module", "packageManager": "pnpm@9.15.0", "#,
        r#""scripts": {"test": "vitest"}, "devDependencies": {"vitest": "2"}}"#,
    );
    let manifests = [
        ("package.json", manifest),
        ("vitest.config.js", "export default { test: { bail: 1 } };"),
    ];
    let sample = Sample {
        code_path: "src/calc.ts",
        code: "export const add = (a: number, b: number) => a - b;\n",
        test_path: "src/calc.spec.ts",
        test_template: concat!(
            "import assert from 'assert'; ",
            "import { describe, it } from 'vitest'; ",
            "import { add } from './calc';\n",
            "add(0, 0);\n",
            "TESTS\n",
        ),
        ..javascript_sample("vitest", &manifests)
    };
    sample.check();
}

#[test]
fn mocha_works_with_npm_when_the_test_script_calls_other_scripts() {
    let manifest = concat!(
        r#"{"devDependencies": {"mocha": "10"}, "scripts": {
        "test": "npm run test:lint && npm run test:suite",
        "test:lint": "standard --env mocha", "#,
        r#""test:suite": "nyc mocha -R dot"}}"#,
    );
    javascript_sample("mocha", &[("package.json", manifest)]).check();
}

#[test]
fn the_test_runner_built_into_node_works() {
    let manifests = [("package.json", r#"{"scripts": {"test": "node --test"}}"#)];
    let sample = Sample {
        test_template: concat!(
            "const assert = require('assert'); ",
            "const { it } = require('node:test'); ",
            "const { add } = require('../calc');\n",
            "TESTS\n",
        ),
        ..javascript_sample("node-test", &manifests)
    };
    sample.check();
}

#[test]
fn a_renamed_test_is_recognised_in_code_without_semicolons() {
    if !has_tool("node --version") {
        return;
    }
    let test_source = |title: &str, sum: i32| {
        format!(
            "const {{ describe, it }} = require('node:test')\n\
             describe('add', () => {{\n\
               it('{title}', () => require('assert').equal(require('./calc').add(2, 3), {sum}))\n\
             }})\n"
        )
    };
    let world = world_with_toolchains(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("calc.js", "exports.add = (a, b) => a - b\n"),
        ("calc.test.js", &test_source("subtracts", -1)),
    ]);
    world.write_file("clone/calc.js", "exports.add = (a, b) => a + b\n");
    world.write_file("clone/calc.test.js", test_source("adds", 5));

    let result = run_verify(&world);

    result.assert_status("verified", 0);
    let cause = result.json["evidence"]["changed"][0]["cause"].as_str();
    assert_has(cause.unwrap(), "renamed to add > adds");
}

/// Runs a project whose `test/sums.js` has `tests`, and whose `test/unloadable.js` does not load.
/// The tests are called `keeps`, `adds` and `later`, and they pass, fail and are marked to fail.
fn check_hooked_runner(runner: &str, manifest: &str, tests: &str, expected_cause: &str) {
    if !has_tool("npm --version") {
        return;
    }
    let unloadable = format!("require('{runner}'); require('./missing');");
    let world = world_with_toolchains(&[
        ("package.json", manifest),
        ("test/sums.js", tests),
        ("test/unloadable.js", &unloadable),
    ]);

    let result = run_test(&world);

    result.assert_status("failed", 1);
    assert_has(&result.stderr, &format!(" with {runner}: "));
    assert_has(&result.stdout, "Cannot find module './missing'");
    assert_has(&result.stdout, expected_cause);
    let cases = result.json["projects"][0]["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 3, "{}", result.stdout);
    for (name, status) in [
        ("keeps", "passed"),
        ("adds", "failed"),
        ("later", "skipped"),
    ] {
        let id = format!("test/sums.js::{name}");
        let case = cases.iter().find(|case| case["id"] == id).unwrap();
        assert_eq!(case["status"], status, "{id}");
    }
}

#[test]
fn ava_names_each_test_and_goes_on_after_a_failure() {
    check_hooked_runner(
        "ava",
        r#"{"scripts": {"test": "ava --fail-fast"}, "devDependencies": {"ava": "6"}}"#,
        "const test = require('ava');\n\
         test.serial('adds', (t) => t.is(-1, 5));\n\
         test('keeps', (t) => t.pass());\n\
         test.failing('later', (t) => t.fail());\n",
        "- -1 + 5",
    );
}

#[test]
fn tap_names_each_test_and_ignores_coverage() {
    check_hooked_runner(
        "tap",
        r#"{"scripts": {"test": "tap --100"}, "tap": {"bail": true}, "devDependencies": {"tap": "16"}}"#,
        "const t = require('tap');\n\
         t.test('adds', async (t) => t.equal(-1, 5));\n\
         t.test('keeps', async (t) => t.pass());\n\
         t.todo('later', async (t) => t.fail());\n",
        "should be equal: -5 +-1",
    );
}

#[test]
fn tape_names_each_test_and_goes_on_after_a_crash() {
    check_hooked_runner(
        "tape",
        r#"{"scripts": {"test": "tape test/*.js | tap-spec"}, "devDependencies": {"tape": "5"}}"#,
        "const test = require('tape');\n\
         test('adds', () => { setTimeout(() => { throw new Error('no sum') }) });\n\
         test('keeps', (t) => t.end());\n\
         test('later', { todo: true }, (t) => { t.fail(); t.end() });\n",
        "Error: no sum",
    );
}

fn package_json(name: &str, other_fields: &str) -> String {
    format!(r#"{{"name": "{name}", "version": "1.0.0", {other_fields}}}"#)
}

fn test_file(assertion: &str) -> String {
    format!("const assert = require('assert'); require('node:test')('works', () => {assertion});")
}

#[test]
fn a_workspace_tests_the_changed_package_and_its_users_after_building() {
    if !has_tool("npm --version") {
        return;
    }
    // `calc` tests its built copy.
    let calc_scripts = concat!(
        r#""scripts": {"build": "mkdir -p dist && cp index.js dist", "#,
        r#""test": "npm run build && node --test"}"#,
    );
    let calc_package = package_json("calc", calc_scripts);
    let calc_test = test_file("assert.equal(require('../dist').add(2, 3), 5)");
    // `user` depends on `calc`, and on its bug.
    let user_package = package_json(
        "user",
        r#""scripts": {"test": "node --test"}, "dependencies": {"calc": "1"}"#,
    );
    let user_test = test_file("assert.equal(require('calc').add(2, 1), 1)");
    // `other` is unrelated. Its test always fails, which would show if it were run.
    let other_package = package_json("other", r#""scripts": {"test": "node --test"}"#);
    let other_test = test_file("assert.fail()");
    let workspace = r#"{"private": true, "workspaces": ["packages/*"]}"#;
    let world = world_with_toolchains(&[
        ("package.json", workspace),
        ("packages/calc/package.json", &calc_package),
        ("packages/calc/index.js", "exports.add = (a, b) => a - b;"),
        ("packages/calc/test/add.js", &calc_test),
        ("packages/user/package.json", &user_package),
        ("packages/user/test/use.js", &user_test),
        ("packages/other/package.json", &other_package),
        ("packages/other/test/red.js", &other_test),
    ]);
    world.write_file(
        "clone/packages/calc/index.js",
        "exports.add = (a, b) => a + b;",
    );

    let result = run_verify(&world);

    result.assert_status("failed", 1);
    let evidence = &result.json["evidence"];
    assert_eq!(evidence["fixed"][0]["project"], "packages/calc");
    assert_eq!(evidence["broken"][0]["project"], "packages/user");
    assert_eq!(evidence["already_failing"], json!([]));
}
