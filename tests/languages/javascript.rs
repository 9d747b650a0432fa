use super::{Sample, has_tool, in_clone, world_of};
use crate::support::assert_has;

const STEADY: &str =
    "it('doubles', () => assert.equal(add(2, 0), 2)); it.skip('later', () => assert.fail());
    for (const n of [1, 2]) it(`keeps ${n}`, () => assert.equal(add(n, 0), n));";
const COMMON_TESTS: &str = "const assert = require('assert'); const { add } = require('../calc');\ndescribe('calc', () => {\nTESTS\n});\n";

fn sample<'a>(runner: &'a str, manifests: &'a [(&'a str, &'a str)]) -> Sample<'a> {
    Sample {
        runner,
        probe: "npm --version",
        manifests,
        code: ("calc.js", "exports.add = (a, b) => a - b;\n"),
        tests: ("test/calc.test.js", COMMON_TESTS),
        steady: STEADY,
        counts: (3, 1),
        regression: "it('adds', () => assert.equal(add(2, 3), 5));",
        hanging: "it('hangs', () => { for (;;); });",
        patience: 8,
    }
}

#[test]
fn jest_behind_a_formatter_with_yarn() {
    let manifest = r#"{"scripts": {"test": "no-such-formatter && jest --coverage -w 2 --bail 1"}, "devDependencies": {"jest": "29"}}"#;
    sample("jest", &[("package.json", manifest), ("yarn.lock", "")]).check();
}

#[test]
fn vitest_in_watch_mode_with_typescript_and_pnpm() {
    let manifest = r#"{"type": "module", "packageManager": "pnpm@9.15.0", "scripts": {"test": "vitest"}, "devDependencies": {"vitest": "2"}}"#;
    let tests = "import assert from 'assert'; import { describe, it } from 'vitest'; import { add } from './calc';\nadd(0, 0);\nTESTS\n";
    let manifests = [
        ("package.json", manifest),
        ("vitest.config.js", "export default { test: { bail: 1 } };"),
    ];
    let code = (
        "src/calc.ts",
        "export const add = (a: number, b: number) => a - b;\n",
    );
    Sample {
        code,
        tests: ("src/calc.spec.ts", tests),
        ..sample("vitest", &manifests)
    }
    .check();
}

#[test]
fn mocha_behind_a_script_of_scripts_with_npm() {
    let manifest = r#"{"devDependencies": {"mocha": "10"}, "scripts": {
        "test": "npm run test:lint && npm run test:suite && npm run test:exports",
        "test:exports": "mocha exports.js", "test:lint": "standard --env mocha", "test:suite": "nyc mocha -R dot"}}"#;
    sample("mocha", &[("package.json", manifest)]).check();
}

#[test]
fn node_test() {
    let tests = "const assert = require('assert'); const { it } = require('node:test'); const { add } = require('../calc');\nTESTS\n";
    let manifests = [("package.json", r#"{"scripts": {"test": "node --test"}}"#)];
    Sample {
        tests: ("test/calc.test.js", tests),
        ..sample("node-test", &manifests)
    }
    .check();
}

#[test]
fn a_workspace_tests_the_changed_package_and_its_users_after_building() {
    if !has_tool("npm --version") {
        return;
    }
    let package =
        |name: &str, more: &str| format!(r#"{{"name": "{name}", "version": "1.0.0", {more}}}"#);
    let test = |body: &str| {
        format!("const assert = require('assert'); require('node:test')('works', () => {body});")
    };
    let built = r#""scripts": {"build": "mkdir -p dist && cp index.js dist", "test": "npm run build && node --test"}"#;
    let world = world_of(&[
        (
            "package.json",
            r#"{"private": true, "workspaces": ["packages/*"]}"#,
        ),
        ("packages/calc/package.json", &package("calc", built)),
        ("packages/calc/index.js", "exports.add = (a, b) => a - b;"),
        (
            "packages/calc/test/add.js",
            &test("assert.equal(require('../dist').add(2, 3), 5)"),
        ),
        (
            "packages/user/package.json",
            &package(
                "user",
                r#""scripts": {"test": "node --test"}, "dependencies": {"calc": "1"}"#,
            ),
        ),
        (
            "packages/user/test/use.js",
            &test("assert.equal(require('calc').add(2, 1), 1)"),
        ),
        (
            "packages/other/package.json",
            &package("other", r#""scripts": {"test": "node --test"}"#),
        ),
        ("packages/other/test/red.js", &test("assert.fail()")),
    ]);
    world.put(
        "clone/packages/calc/index.js",
        "exports.add = (a, b) => a + b;",
    );
    let ran = in_clone(&world, "verify");
    let evidence = &ran.expect("failed", 1).json["evidence"];
    assert_eq!(
        [
            &evidence["fixed"][0]["project"],
            &evidence["broken"][0]["project"]
        ],
        ["packages/calc", "packages/user"]
    );
    assert_has(&evidence["already_failing"].to_string(), "[]");
}
