//! Tests `patchproof verify` and `patchproof test`, which judge anyone's change and need no model.

use serde_json::json;

use crate::support::machine::{files_under, git};
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};

fn world_without_a_model() -> World {
    let mut world = World::new();
    world.variables.retain(|name, _| !name.starts_with("LLM_"));
    world
}

/// Leaves the fix, and a new file with its test, uncommitted in the user's working tree.
pub fn write_fix_and_test(world: &World) {
    world.write_file("clone/calc.py", CALC_SOURCE.replace("a - b", "a + b"));
    world.write_file("clone/tests/test_add.py", test_module(&[TEST_ADD]));
}

/// Breaks `double` in the user's working tree, which the project's one test notices.
pub fn write_regression(world: &World) {
    world.write_file("clone/calc.py", CALC_SOURCE.replace("a * 2", "a * 3"));
}

/// Rewrites `double` in the user's working tree, so that it gives the same results.
pub fn write_refactoring(world: &World) {
    world.write_file("clone/calc.py", CALC_SOURCE.replace("a * 2", "a + a"));
}

/// Runs `verify` on the user's clone, with more `arguments`.
#[track_caller]
pub fn verify(world: &World, arguments: &[&str]) -> CommandResult {
    world.run(&[&["verify", "--path", "clone"], arguments].concat())
}

/// Commits the working tree and makes it the head of pull request 43. As with a pull request from
/// a fork, the commit is on no branch of the repository.
pub fn push_to_pull_request(world: &World) {
    world.commit();
    let remote = world.github.remote.to_str().unwrap();
    world.git(&["push", "--quiet", remote, "+HEAD:refs/pull/43/head"]);
}

fn comment_bodies(world: &World) -> Vec<String> {
    let comments = world.github.state().comments.clone();
    comments
        .iter()
        .map(|comment| comment["body"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_working_tree_is_compared_with_its_merge_base() {
    let world = world_without_a_model();

    let ran = verify(&world, &[]);
    ran.assert_status("failed", 1);
    assert_eq!(ran.json["reason"], "The patch is empty.");

    // The branch `work` has one commit and some uncommitted files, and `trunk` has moved on.
    world.git(&["switch", "--quiet", "--create", "work"]);
    world.write_file("clone/.gitignore", "ignored.txt\n");
    world.commit();
    world.git(&["switch", "--quiet", "trunk"]);
    world.write_file("clone/calc.py", "a later commit that breaks everything");
    world.commit();
    world.git(&["switch", "--quiet", "work"]);
    write_fix_and_test(&world);
    world.write_file("clone/ignored.txt", "");
    let original_files = files_under(&world.clone);

    let ran = verify(&world, &[]);

    ran.assert_status("verified", 0);
    assert_eq!(
        ran.json["files"],
        json!([".gitignore", "calc.py", "tests/test_add.py"])
    );
    let is_clone_unchanged = files_under(&world.clone) == original_files;
    assert!(is_clone_unchanged);

    // The base's results are cached.
    world.write_file("clone/notes.md", "Another patch has the same base.");
    let repeated = verify(&world, &[]);
    assert_has(&repeated.stderr, "all tests, from an earlier run");
}

#[test]
fn a_range_or_a_patch_is_verified_without_the_working_tree() {
    let world = world_without_a_model();
    write_fix_and_test(&world);
    world.commit();
    world.write_file("clone/calc.py", "uncommitted");
    let diff = world.git(&["diff", "HEAD~1", "HEAD"]) + "\n";
    world.write_file("fix.diff", &diff);

    for (flag, change) in [("--head", "HEAD"), ("--patch", "fix.diff")] {
        let ran = verify(&world, &["--base", "HEAD~1", flag, change]);

        ran.assert_status("verified", 0);
        assert_eq!(ran.test_names("fixed"), ["test_add"]);
    }

    // A hunk with the wrong line numbers is applied where it fits.
    let moved_diff = diff.replace("@@ -1,5 +1,5 @@", "@@ -3,5 +3,5 @@");
    assert_ne!(moved_diff, diff);
    world.write_file("moved.diff", moved_diff);
    let ran = verify(&world, &["--base", "HEAD~1", "--patch", "moved.diff"]);
    ran.assert_status("verified", 0);
    assert_eq!(ran.read_output_file("patch"), diff);

    world.write_file("prose.diff", "not a patch\n");
    let submodule_diff = concat!(
        "diff --git a/vendor b/vendor\n",
        "index 1111111..2222222 160000\n",
        "--- a/vendor\n",
        "+++ b/vendor\n",
        "@@ -1 +1 @@\n",
        "-Subproject commit 1111111111111111111111111111111111111111\n",
        "+Subproject commit 2222222222222222222222222222222222222222\n",
    );
    world.write_file("bump.diff", submodule_diff);

    // Each row has a flag, a value that cannot be used, and a part of the message. Without
    // `--base`, the base already has the changes of `fix.diff`.
    for (flag, change, message) in [
        ("--patch", "fix.diff", "cannot apply"),
        ("--patch", "prose.diff", "cannot apply"),
        ("--patch", "absent.diff", "cannot apply"),
        ("--patch", "bump.diff", "moves a submodule"),
        ("--head", "nope", "no commit named nope"),
    ] {
        let ran = verify(&world, &[flag, change]);

        ran.assert_status("error", 2);
        assert_has(&ran.reason_and_hint(), message);
    }
}

#[test]
fn a_pull_request_from_a_fork_gets_one_comment_that_stays_current() {
    let mut world = world_without_a_model();
    // The pull request's base counts, and not the one in the settings.
    world.set_variable("BASE_BRANCH", "not-its-base");
    let pull = json!({"html_url": "https://github.example/43", "base": {"ref": "trunk"}});
    world.github.state().pulls.push(pull);
    // Someone else's comment has the marker by which Patchproof finds the comment to update.
    world.github.state().comments.push(json!({
        "id": 1,
        "user": {"type": "User"},
        "body": "<!-- patchproof evidence -->\nforged",
    }));
    // The author adds a failing test, and settings under which everything would pass.
    world.write_file("clone/tests/test_add.py", test_module(&[TEST_ADD]));
    world.write_file("clone/patchproof.toml", "test = 'true'");
    push_to_pull_request(&world);

    let ran = world.run(&[
        "verify",
        "https://github.com/octo/calc/pull/43",
        "--comment",
    ]);

    ran.assert_status("failed", 1);
    assert_has(&comment_bodies(&world)[1], "**Failed.**");

    write_fix_and_test(&world);
    push_to_pull_request(&world);

    let ran = world.run(&["verify", "octo/calc#43", "--comment"]);

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["pr_url"], "https://github.example/43");
    let comments = comment_bodies(&world);
    assert_eq!(comments.len(), 2);
    assert!(comments[0].ends_with("forged"), "{}", comments[0]);
    assert_has(&comments[1], "**Verified.**");
    let head = git(&world.github.remote, &["rev-parse", "refs/pull/43/head"]);
    assert_has(&comments[1], &head);
}

#[test]
fn hunks_that_no_test_notices_are_listed() {
    // The blank lines keep the two changes to `calc.py` in separate hunks.
    let padding = "\n".repeat(10);
    let world = World::with_files(&[("calc.py", &format!("{CALC_SOURCE}{padding}LIMIT = 1\n"))]);
    write_fix_and_test(&world);
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");
    world.write_file("clone/calc.py", format!("{fixed_calc}{padding}LIMIT = 2\n"));
    world.write_file("clone/unused.py", "");

    let ran = verify(&world, &["--hunks"]);

    ran.assert_status("verified", 0);
    let expected_hunks = json!([
        {"path": "calc.py", "line": 2, "noticed": true},
        {"path": "calc.py", "line": 17, "noticed": false},
        {"path": "unused.py", "line": 1, "noticed": false},
    ]);
    assert_eq!(ran.json["evidence"]["hunks"], expected_hunks);
    assert_has(
        &ran.read_output_file("report"),
        "No test notices 2 of 3 hunks in the fix: calc.py:17, unused.py:1.",
    );
}

#[test]
fn the_test_command_runs_the_working_tree_or_some_of_its_files() {
    let world = world_without_a_model();
    world.write_file("clone/tests/test_add.py", test_module(&[TEST_ADD]));

    let ran = world.run(&["test", "--path", "clone"]);
    ran.assert_status("failed", 1);
    let project = &ran.json["projects"][0];
    assert_eq!(project["root"], ".");
    assert_eq!(project["runner"], "unittest");
    assert_eq!(project["cases"][0]["status"], "failed");

    // A file is named from the current folder.
    let mut command = world.command(&["test", "test_calc.py"]);
    command.current_dir(world.clone.join("tests"));
    let ran = world.check_output(command.output().unwrap());
    assert_eq!(ran.exit_code, 0);
    assert_has(&ran.stdout, "1 passed, 0 failed");
    assert_lacks(&ran.stdout, "test_add");

    let ran = world.run(&["test", "--path", "clone", "absent.py"]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "is no file or folder in");
}

#[test]
fn a_suite_too_slow_for_its_limit_falls_back_to_the_related_tests() {
    // These tests take a minute in all, and the limit is six seconds.
    let mut slow_module = String::from("import time, unittest\nclass T(unittest.TestCase):\n");
    for number in 0..600 {
        slow_module += &format!("    def test_{number}(self): time.sleep(0.1)\n");
    }
    let mut world = World::with_files(&[("tests/test_slow.py", &slow_module)]);
    world.set_variable("SANDBOX_TIMEOUT", "6");
    write_fix_and_test(&world);

    let ran = verify(&world, &[]);

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["evidence"]["scope"], "related");
    assert_eq!(ran.json["evidence"]["after"]["passed"], 2);
    assert_has(
        &ran.read_output_file("report"),
        "only the tests related to the change ran",
    );
}

#[test]
fn a_file_that_a_partial_clone_lacks_is_left_out_with_a_warning() {
    // Deleting the file's object leaves the clone as a partial clone would be.
    let world = World::with_files(&[("data/huge.bin", "not downloaded")]);
    let blob = world.git(&["rev-parse", "HEAD:data/huge.bin"]);
    let (folder, name) = blob.split_at(2);
    std::fs::remove_file(world.clone.join(".git/objects").join(folder).join(name)).unwrap();
    write_fix_and_test(&world);

    let ran = verify(&world, &[]);
    ran.assert_status("verified", 0);
    assert_has(&ran.stderr, "lacks the contents of data/huge.bin");

    // A change to that file cannot be judged without its old contents.
    world.write_file("clone/data/huge.bin", "changed");
    let ran = verify(&world, &[]);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "lacks a version of data/huge.bin");
}

#[test]
fn a_test_file_that_never_built_is_named_as_the_reason() {
    let unimportable = |tests| format!("import a_missing_dependency\n{}", test_module(tests));
    let world = World::with_files(&[("tests/test_more.py", &unimportable(&[TEST_DOUBLE]))]);
    world.write_file(
        "clone/tests/test_more.py",
        unimportable(&[TEST_DOUBLE, TEST_ADD]),
    );
    world.write_file("clone/calc.py", CALC_SOURCE.replace("a - b", "a + b"));

    let ran = verify(&world, &[]);

    ran.assert_status("unverified", 3);
    assert_has(
        ran.json["reason"].as_str().unwrap(),
        "tests/test_more.py does not build on the base either: ModuleNotFoundError",
    );
}

#[test]
fn the_working_tree_may_bring_a_projects_first_tests() {
    let world = world_without_a_model();
    world.git(&["rm", "--quiet", "-r", "tests"]);
    world.commit();
    write_fix_and_test(&world);

    let ran = verify(&world, &[]);

    ran.assert_status("verified", 0);
    assert_eq!(ran.test_names("fixed"), ["test_add"]);
}
