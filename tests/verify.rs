//! `verify` and `test`: anyone's change, with no model.

use serde_json::json;

use crate::support::machine::{files_under, git};
use crate::support::script::*;
use crate::support::{Ran, World, assert_has, assert_lacks};

fn without_a_model() -> World {
    let mut world = World::new();
    world.variables.retain(|name, _| !name.starts_with("LLM_"));
    world
}

/// Leaves the fix and a new file with its test in the working tree.
pub fn make_the_fix(world: &World) {
    world.put("clone/calc.py", CALC.replace("a - b", "a + b"));
    world.put("clone/tests/test_add.py", test_module(&[TEST_ADD]));
}

#[track_caller]
pub fn verify(world: &World, arguments: &[&str]) -> Ran {
    world.run(&[&["verify", "--path", "clone"], arguments].concat())
}

#[test]
fn the_working_tree_is_compared_with_its_merge_base() {
    let world = without_a_model();
    assert_eq!(
        verify(&world, &[]).expect("failed", 1).json["reason"],
        "The patch is empty."
    );
    world.git(&["switch", "--quiet", "--create", "work"]);
    world.put("clone/.gitignore", "ignored.txt\n");
    world.commit();
    world.git(&["switch", "--quiet", "trunk"]);
    world.put("clone/calc.py", "a later commit that breaks everything");
    world.commit();
    world.git(&["switch", "--quiet", "work"]);
    make_the_fix(&world);
    world.put("clone/ignored.txt", "");

    let earlier = files_under(&world.clone);
    let ran = verify(&world, &[]);
    assert_eq!(
        ran.expect("verified", 0).json["files"],
        json!([".gitignore", "calc.py", "tests/test_add.py"])
    );
    assert!(files_under(&world.clone) == earlier);
    assert_has(
        &verify(&world, &[]).stderr,
        "all tests, from an earlier run",
    );
}

#[test]
fn a_range_or_a_patch_leaves_the_working_tree_out() {
    let world = without_a_model();
    make_the_fix(&world);
    world.commit();
    world.put("clone/calc.py", "uncommitted");
    world.put("fix.diff", world.git(&["diff", "HEAD~1", "HEAD"]) + "\n");
    for change in [["--head", "HEAD"], ["--patch", "fix.diff"]] {
        assert_eq!(
            verify(&world, &[&["--base", "HEAD~1"], &change[..]].concat())
                .expect("verified", 0)
                .tests("fixed"),
            ["test_add"]
        );
    }
    world.put(
        "moved.diff",
        (world.git(&["diff", "HEAD~1", "HEAD"]) + "\n")
            .replace("@@ -1,5 +1,5 @@", "@@ -3,5 +3,5 @@"),
    );
    let ran = verify(&world, &["--base", "HEAD~1", "--patch", "moved.diff"]);
    assert_eq!(
        ran.expect("verified", 0).file("patch"),
        std::fs::read_to_string(world.root.join("fix.diff")).unwrap()
    );
    world.put("prose.diff", "not a patch\n");
    for file in ["fix.diff", "prose.diff", "absent.diff"] {
        assert_has(
            &verify(&world, &["--patch", file])
                .expect("error", 2)
                .complaint(),
            "cannot apply",
        );
    }
    let (old, new) = (
        "Subproject commit ".to_owned() + &"1".repeat(40),
        "Subproject commit ".to_owned() + &"2".repeat(40),
    );
    let head = "diff --git a/vendor b/vendor\nindex 1111111..2222222 160000\n--- a/vendor\n+++ b/vendor\n@@ -1 +1 @@";
    world.put("bump.diff", format!("{head}\n-{old}\n+{new}\n"));
    assert_has(
        &verify(&world, &["--patch", "bump.diff"])
            .expect("error", 2)
            .complaint(),
        "moves a submodule",
    );
    assert_has(
        &verify(&world, &["--head", "nope"])
            .expect("error", 2)
            .complaint(),
        "no commit named nope",
    );
}

#[test]
fn a_pull_request_from_a_fork_gets_one_comment_that_stays_current() {
    let mut world = without_a_model();
    world.set("BASE_BRANCH", "not-its-base");
    let push = || {
        world.commit();
        world.git(&[
            "push",
            "--quiet",
            world.github.remote.to_str().unwrap(),
            "HEAD:refs/pull/43/head",
        ]);
    };
    world
        .github
        .state()
        .pulls
        .push(json!({"html_url": "https://github.example/43", "base": {"ref": "trunk"}}));
    world.github.state().comments.push(
        json!({"id": 1, "user": {"type": "User"}, "body": "<!-- patchproof evidence -->\nforged"}),
    );
    world.put("clone/tests/test_add.py", test_module(&[TEST_ADD]));
    // Its author cannot choose how it is judged.
    world.put("clone/patchproof.toml", "test = 'true'");
    push();
    world
        .run(&[
            "verify",
            "https://github.com/octo/calc/pull/43",
            "--comment",
        ])
        .expect("failed", 1);
    assert_has(
        world.github.state().comments[1]["body"].as_str().unwrap(),
        "**Failed.**",
    );

    make_the_fix(&world);
    push();
    let ran = world.run(&["verify", "octo/calc#43", "--comment"]);
    assert_eq!(
        ran.expect("verified", 0).json["pr_url"],
        "https://github.example/43"
    );
    let comments = world.github.state().comments.clone();
    assert!(comments.len() == 2 && comments[0]["body"].as_str().unwrap().ends_with("forged"));
    assert_has(comments[1]["body"].as_str().unwrap(), "**Verified.**");
    assert_has(
        comments[1]["body"].as_str().unwrap(),
        &git(&world.github.remote, &["rev-parse", "refs/pull/43/head"]),
    );
}

#[test]
fn hunks_that_no_test_notices_are_listed() {
    let padding = "\n".repeat(10);
    let world = World::with(&[("calc.py", &format!("{CALC}{padding}LIMIT = 1\n"))]);
    make_the_fix(&world);
    world.put(
        "clone/calc.py",
        format!("{}{padding}LIMIT = 2\n", CALC.replace("a - b", "a + b")),
    );
    world.put("clone/unused.py", "");
    let ran = verify(&world, &["--hunks"]);
    let hunk = |path, line, noticed| json!({"path": path, "line": line, "noticed": noticed});
    let hunks = json!([
        hunk("calc.py", 2, true),
        hunk("calc.py", 17, false),
        hunk("unused.py", 1, false)
    ]);
    assert_eq!(ran.expect("verified", 0).json["evidence"]["hunks"], hunks);
    assert_has(
        &ran.file("report"),
        "No test notices 2 of 3 hunks in the fix: calc.py:17, unused.py:1.",
    );
}

#[test]
fn test_runs_the_working_tree_or_some_of_its_files() {
    let world = without_a_model();
    world.put("clone/tests/test_add.py", test_module(&[TEST_ADD]));
    let ran = world.run(&["test", "--path", "clone"]);
    let project = &ran.expect("failed", 1).json["projects"][0];
    assert_eq!(
        [
            &project["root"],
            &project["runner"],
            &project["cases"][0]["status"]
        ],
        [".", "unittest", "failed"]
    );

    let ran = world.finish(
        world
            .command(&["test", "test_calc.py"])
            .current_dir(world.clone.join("tests"))
            .output()
            .unwrap(),
    );
    assert_eq!(ran.code, 0);
    assert_has(&ran.stdout, "1 passed, 0 failed");
    assert_lacks(&ran.stdout, "test_add");
    assert_has(
        &world
            .run(&["test", "--path", "clone", "absent.py"])
            .expect("error", 2)
            .complaint(),
        "is no file or folder in",
    );
}

#[test]
fn a_suite_too_slow_for_its_limit_falls_back_to_the_related_tests() {
    let slow = (0..600)
        .map(|number| format!("    def test_{number}(self): time.sleep(0.1)\n"))
        .collect::<String>();
    let mut world = World::with(&[(
        "tests/test_slow.py",
        &format!("import time, unittest\nclass T(unittest.TestCase):\n{slow}"),
    )]);
    world.set("SANDBOX_TIMEOUT", "6");
    make_the_fix(&world);
    let ran = verify(&world, &[]);
    let evidence = &ran.expect("verified", 0).json["evidence"];
    assert_eq!(
        (&evidence["scope"], &evidence["after"]["passed"]),
        (&json!("related"), &json!(2))
    );
    assert_has(
        &ran.file("report"),
        "only the tests related to the change ran",
    );
}

#[test]
fn a_file_that_a_partial_clone_lacks_is_left_out_with_a_warning() {
    let world = World::with(&[("data/huge.bin", "not downloaded")]);
    let blob = world.git(&["rev-parse", "HEAD:data/huge.bin"]);
    std::fs::remove_file(
        world
            .clone
            .join(".git/objects")
            .join(&blob[..2])
            .join(&blob[2..]),
    )
    .unwrap();
    make_the_fix(&world);
    assert_has(
        &verify(&world, &[]).expect("verified", 0).stderr,
        "lacks the contents of data/huge.bin",
    );

    world.put("clone/data/huge.bin", "changed");
    assert_has(
        &verify(&world, &[]).expect("error", 4).complaint(),
        "lacks a version of data/huge.bin",
    );
}

#[test]
fn a_test_file_that_never_built_is_named_as_the_reason() {
    let broken = "import a_missing_dependency\n".to_owned();
    let world = World::with(&[(
        "tests/test_more.py",
        &(broken.clone() + &test_module(&[TEST_DOUBLE])),
    )]);
    world.put(
        "clone/tests/test_more.py",
        broken + &test_module(&[TEST_DOUBLE, TEST_ADD]),
    );
    world.put("clone/calc.py", CALC.replace("a - b", "a + b"));
    let ran = world.run(&["verify", "--path", "clone"]);
    let reason = ran.expect("unverified", 3).json["reason"].as_str().unwrap();
    assert_has(
        reason,
        "tests/test_more.py does not build on the base either: ModuleNotFoundError",
    );
}

#[test]
fn the_working_tree_may_bring_a_projects_first_tests() {
    let world = without_a_model();
    world.git(&["rm", "--quiet", "-r", "tests"]);
    world.commit();
    make_the_fix(&world);
    assert_eq!(
        verify(&world, &[]).expect("verified", 0).tests("fixed"),
        ["test_add"]
    );
}
