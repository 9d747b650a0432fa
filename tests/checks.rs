//! Tests a project's format, lint and type checks, in `verify`, `run` and `test --explain`.

use serde_json::json;

use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};
use crate::verify::{verify, write_fix_and_test};

const LINT_SCRIPT: &str = "! grep -Hn TODO calc.py\n";

fn write_fix_with_a_todo(world: &World) {
    write_fix_and_test(world);
    let source = CALC_SOURCE.replace("a - b", "a + b  # TODO");
    world.write_file("clone/calc.py", source);
}

#[test]
fn a_configured_check_is_broken_by_a_patch_and_cannot_be_loosened() {
    let world = World::with_files(&[
        ("patchproof.toml", "[checks]\nlint = 'sh lint.sh'\n"),
        ("lint.sh", LINT_SCRIPT),
    ]);
    write_fix_with_a_todo(&world);
    world.write_file("clone/patchproof.toml", "");

    let ran = verify(&world, &[]);

    ran.assert_status("failed", 1);
    assert_eq!(ran.json["reason"], "The patch makes the check lint fail.");
    let expected = json!([{"project": ".", "name": "lint", "base": "passed", "after": "failed"}]);
    assert_eq!(ran.json["evidence"]["checks"], expected);
    assert_has(&ran.json["evidence"]["broken"][0].to_string(), "# TODO");

    world.write_file("clone/lint.sh", "true\n");
    let ran = verify(&world, &[]);

    assert_eq!(ran.json["status"], "unverified");
    let reason = ran.json["reason"].as_str().unwrap();
    assert_has(reason, "passes only because the patch changes lint.sh.");
}

#[test]
fn a_chance_failure_on_the_base_does_not_excuse_a_configured_check() {
    let settings = "[checks]\nlint = 'sh lint.sh'\n";
    let world = World::with_files(&[("patchproof.toml", settings)]).with_sandbox("none");
    let marker = world.root.join("has-failed").display().to_string();
    let script =
        format!("grep TODO calc.py && exit 1\n[ -e {marker} ] || {{ touch {marker}; exit 1; }}");
    world.write_file("clone/lint.sh", script);
    world.commit_and_push();
    write_fix_with_a_todo(&world);

    let ran = verify(&world, &[]);

    ran.assert_status("failed", 1);
    assert_eq!(ran.json["reason"], "The patch makes the check lint fail.");
}

#[test]
fn a_check_that_asks_git_finds_the_patch_staged() {
    let settings = "[checks]\nclean = 'git diff --exit-code'\n\
                    lint = '! git grep TODO -- *.py'\n\
                    read = 'git ls-files -z | xargs -0 cat'\n";
    let world = World::with_files(&[("patchproof.toml", settings), ("old.txt", "")]);
    write_fix_and_test(&world);
    world.write_file("clone/new.py", "# TODO\n");
    world.git(&["rm", "--quiet", "old.txt"]);

    let ran = verify(&world, &[]);

    ran.assert_status("failed", 1);
    assert_eq!(ran.json["reason"], "The patch makes the check lint fail.");
}

#[test]
fn a_found_check_shows_only_what_is_new_and_leaves_the_status_alone() {
    // This stands in for flake8, and writes a file that must not reach the patch. Its first message
    // has the words of a registry's outage.
    let linter = "#!/bin/sh\ntouch litter\necho 'calc.py:1:80: E501 line too long'\n\
                  ! grep -Hn -e TODO -e 'def double' calc.py\n";
    let settings = "extra_setup = ['install linter \"$(dirname $(command -v python))/flake8\"']";
    let world = World::with_files(&[
        ("patchproof.toml", settings),
        ("linter", linter),
        (".flake8", "[flake8]\n"),
        ("pyrightconfig.json", "{}"),
    ]);
    write_fix_and_test(&world);
    let source = format!("# TODO\n{}", CALC_SOURCE.replace("a - b", "a + b"));
    world.write_file("clone/calc.py", source);

    let explained = world.run(&["test", "--explain", "--path", "clone"]);
    let lines = explained.json["projects"][0]["recipe"].as_array().unwrap();
    let line = json!({"part": "check", "value": "flake8: flake8", "source": ".flake8"});
    assert!(lines.contains(&line), "{lines:?}");

    let ran = verify(&world, &[]);

    ran.assert_status("verified", 0);
    let evidence = &ran.json["evidence"];
    let expected = json!([{"project": ".", "name": "flake8", "base": "failed", "after": "failed"}]);
    assert_eq!(evidence["checks"], expected);
    let notes = [
        "The check flake8 reports something new: calc.py:1:# TODO",
        "The check pyright was left out: its tool is not installed.",
    ];
    assert_eq!(evidence["check_notes"], json!(notes));
}

#[test]
fn the_model_hears_once_what_is_new() {
    // The type checker is the same command, so it must not complain a second time.
    let settings = "type_checker = 'sh lint.sh'\n[checks]\nlint = 'sh lint.sh'\n";
    let script_text = format!("touch litter\n{LINT_SCRIPT}");
    let world = World::with_files(&[("patchproof.toml", settings), ("lint.sh", &script_text)]);
    let script = vec![
        plan(&["a"]),
        Answer::Calls(vec![
            add_test(),
            replace("calc.py", "a - b", "a + b # TODO"),
        ]),
        finish_step(),
        Answer::Calls(vec![replace("calc.py", " # TODO", "")]),
        finish_step(),
        approve(),
    ];

    let ran = world.run_local(script);

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["files"], json!(["calc.py", TEST_FILE]));
    assert_eq!(ran.json["evidence"]["checks"][0]["after"], "passed");
    let feedback = &world.model.tool_results()[3];
    assert_has(feedback, "fails with your patch:\ncalc.py:");
    assert_lacks(feedback, "`sh lint.sh` failed");
}
