//! Tests that patchproof.toml adds to a recipe without replacing it, and that `--explain` shows it.

use serde_json::json;

use super::{sentences, verify_fix, workflow};
use crate::languages::toolchains::{has_tool, world_with_toolchains};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const REFUND_CHECK: &str = "import calc\nassert calc.add(5, 3) == 2\n";

#[test]
fn an_added_step_runs_again_for_each_tree_and_an_added_variable_joins_those_of_ci() {
    let settings = "extra_setup = ['cp calc.py made.py']\nenv.DATA = '{repository}/calc.py'";
    let check = "import made; assert made.add(2, 3) == 5; \
                 assert os.path.exists(os.environ['DATA']) and os.environ['MODE'] == 'ci'";
    let (path, text) = workflow("MODE: ci", &[]);
    let world = World::with_files(&[("patchproof.toml", settings), (path, &text)]);
    world.write_file(
        "clone/tests/test_made.py",
        test_module(&[("test_made", check)]),
    );

    let ran = verify_fix(&world);

    ran.assert_status("verified", 0);
    assert_eq!(ran.test_names("fixed"), ["test_add", "test_made"]);
}

#[test]
fn a_list_that_a_step_only_installs_from_stays_a_manifest_with_what_it_includes() {
    let settings = "extra_setup = ['grep -q tool {repository}/ci/list.txt', 'cp calc.py made.py']";
    let world = World::with_files(&[
        ("patchproof.toml", settings),
        ("ci/list.txt", "tool\n-r pins.txt\n"),
        ("ci/pins.txt", "other==1\n"),
    ]);
    world.write_file("clone/ci/list.txt", "-r pins.txt\n");
    world.write_file("clone/ci/pins.txt", "other==2\n");

    let ran = verify_fix(&world);

    ran.assert_status("unverified", 3);
    let not_installed = &ran.json["evidence"]["not_installed"];
    assert_eq!(*not_installed, json!(["ci/list.txt", "ci/pins.txt"]));
}

#[test]
fn an_added_suite_is_judged_beside_the_main_one() {
    let world = World::with_files(&[
        (
            "patchproof.toml",
            "[suites.refunds]\nrunner = 'unittest'\ntest = 'python refunds.py'",
        ),
        ("refunds.py", REFUND_CHECK),
    ]);

    let tested = world.run(&["test", "--path", "clone"]);
    let ran = verify_fix(&world);

    assert_eq!(tested.json["projects"][1]["suite"], "refunds");
    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("fixed"), ["test_add"]);
    assert_eq!(ran.json["evidence"]["broken"][0]["suite"], "refunds");
}

#[test]
fn editing_the_program_of_an_added_suite_fixes_nothing() {
    for command in [
        "python refunds.py",
        "python {repository}/refunds.py --strict",
    ] {
        let world = World::with_files(&[
            (
                "patchproof.toml",
                &format!("suites.refunds.test = '{command}'"),
            ),
            ("refunds.py", &REFUND_CHECK.replace("== 2", "== 8")),
        ]);
        world.write_file("clone/refunds.py", REFUND_CHECK);

        crate::verify::verify(&world, &[]).assert_status("unverified", 3);
    }
}

#[test]
fn a_test_that_two_suites_run_is_listed_once() {
    let world = World::with_files(&[("patchproof.toml", "suites.utc.env.TZ = 'UTC'")]);

    let ran = verify_fix(&world);

    ran.assert_status("verified", 0);
    assert_eq!(ran.test_names("fixed"), ["test_add"]);
    assert_eq!(ran.json["evidence"]["after"]["passed"], 4);
}

#[test]
fn a_suite_with_the_runner_of_another_language_is_refused() {
    let world = World::with_files(&[("patchproof.toml", "suites.web.runner = 'jest'")]);

    let ran = world.run(&["test", "--path", "clone"]);

    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "cannot run the suite web");
}

#[test]
fn a_patch_that_changes_the_recipe_is_not_verified() {
    let (path, text) = workflow("MODE: old", &[]);
    let world = World::with_files(&[(path, &text)]);
    world.write_file(&format!("clone/{path}"), text.replace("old", "new"));

    let ran = verify_fix(&world);

    ran.assert_status("unverified", 3);
    assert_has(&sentences(&ran, "changed_recipe"), path);
}

#[test]
fn a_patch_that_changes_the_recipe_of_another_project_is_not_verified() {
    if !has_tool("node --version") {
        return;
    }
    let path = ".github/workflows/web.yml";
    let text = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      \
                - {run: npm test, working-directory: web, env: {MODE: old}}\n";
    let world = world_with_toolchains(&[
        (path, text),
        ("calc.py", "def add(a, b): return a - b\n"),
        ("tests/test_old.py", &test_module(&[("test_old", "pass")])),
        (
            "web/package.json",
            r#"{"scripts": {"test": "node --test"}}"#,
        ),
        ("web/a.test.js", "require('node:test')('it', () => {});"),
    ]);
    world.write_file(&format!("clone/{path}"), text.replace("old", "new"));

    let ran = verify_fix(&world);

    ran.assert_status("unverified", 3);
    assert_has(&sentences(&ran, "changed_recipe"), path);
}

#[test]
fn explain_gives_the_source_of_each_line_and_runs_nothing() {
    let (path, text) = workflow("MODE: ci, LEVEL: low", &["sudo make tools"]);
    let settings = "env.LEVEL = 'high'\nextra_setup = ['exit 1']";
    let world = World::with_files(&[
        (path, &text),
        ("patchproof.toml", settings),
        ("pyproject.toml", "[project]\nrequires-python = '>=3.8'"),
    ]);

    let ran = world.run(&["test", "--explain", "--path", "clone"]);

    assert_eq!(ran.exit_code, 0, "{}", ran.stderr);
    assert_lacks(&ran.stderr, "setting up");
    let lines = ran.json["projects"][0]["recipe"].as_array().unwrap();
    for (part, value, source) in [
        ("toolchain", "python 3.", "pyproject.toml"),
        ("prepare", "exit 1", "patchproof.toml"),
        ("variable", "LEVEL=high", "patchproof.toml"),
        ("variable", "MODE=ci", path),
        ("skipped", "sudo make tools", path),
    ] {
        let is_shown = lines.iter().any(|line| {
            line["part"] == part
                && line["value"].as_str().unwrap().starts_with(value)
                && line["source"].as_str().unwrap().starts_with(source)
        });
        assert!(is_shown, "{value} in {}", json!(lines));
    }
}
