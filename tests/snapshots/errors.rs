//! Snapshots the errors that a new user is most likely to meet.

use super::compare::{assert_matches_snapshot, check_command, transcript};
use crate::fake_program;
use crate::support::World;
use crate::verify::write_fix_and_test;

#[test]
fn a_mistake_on_the_command_line_is_explained() {
    let world = World::new();

    check_command(&world, "error_unknown_flag", &["run", "42", "--dryrun"]);
    check_command(&world, "error_no_issue", &["run"]);
    check_command(&world, "error_bad_issue_reference", &["run", "banana"]);
    check_command(&world, "error_unknown_issue", &["run", "7"]);
}

#[test]
fn a_missing_or_wrong_model_key_is_named() {
    let mut world = World::new();

    world.set_variable("LLM_API_KEY", "sk-not-the-key");
    check_command(&world, "error_wrong_model_key", &["run", "42"]);

    world.variables.retain(|name, _| !name.starts_with("LLM_"));
    check_command(&world, "error_no_model_key", &["run", "42"]);
}

#[test]
fn a_missing_or_wrong_github_token_is_named() {
    let mut world = World::new();

    world.set_variable("GITHUB_TOKEN", "ghp_not_the_token");
    check_command(&world, "error_wrong_github_token", &["run", "42"]);

    // Without a token Patchproof asks the GitHub CLI, which this machine may have.
    world.variables.remove("GITHUB_TOKEN");
    fake_program::install(&mut world, "gh", "#!/bin/sh\nexit 1\n");
    check_command(&world, "error_no_github_token", &["run", "42"]);
}

#[test]
fn a_folder_that_is_not_a_repository_is_named() {
    let world = World::new();

    let text = transcript(&world, &world.root, &["verify"]);

    assert_matches_snapshot(&world, "error_not_a_repository", &text);
}

#[test]
fn a_typing_mistake_in_the_settings_gets_a_suggestion() {
    let world = World::with_files(&[("patchproof.toml", "max_retrys = 1\n")]);
    write_fix_and_test(&world);

    check_command(&world, "error_bad_settings", &["verify"]);
}

#[test]
fn a_project_that_no_runner_knows_gets_a_next_step() {
    let world = World::with_files(&[("main.zig", "")]);
    world.git(&["rm", "--quiet", "-r", "calc.py", "tests"]);
    world.commit();
    world.write_file("clone/main.zig", "// A change.\n");

    check_command(&world, "error_no_runner", &["verify"]);
}

#[test]
fn verifying_with_nothing_changed_says_so() {
    check_command(&World::new(), "error_nothing_changed", &["verify"]);
}
