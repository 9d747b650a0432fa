//! Tests of the JavaScript runners, each with a different package manager or kind of test script.

use serde_json::json;

use super::sample::Sample;
use super::toolchains::{has_tool, run_verify, world_with_toolchains};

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
        "test": "npm run test:lint && npm run test:suite && npm run test:exports",
        "test:exports": "mocha exports.js", "test:lint": "standard --env mocha", "#,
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
