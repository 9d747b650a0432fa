//! Runs `patchproof skills` and reads its result.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{CommandResult, World, assert_has};

/// Runs a subcommand of `patchproof skills` on the world's clone.
#[track_caller]
pub fn run_skills(world: &World, arguments: &[&str]) -> CommandResult {
    world.run(&[&["skills", "--path", "clone"], arguments].concat())
}

/// Asserts that a command ended as an error with this exit code, and that its reason or its hint
/// contains `message`.
#[track_caller]
pub fn assert_error(result: &CommandResult, exit_code: i32, message: &str) {
    result.assert_status("error", exit_code);
    assert_has(&result.reason_and_hint(), message);
}

/// Asserts that a command succeeded, and returns the names of the skills that it reports, apart
/// from the built-in ones.
#[track_caller]
pub fn skill_names(result: &CommandResult) -> Vec<&str> {
    assert_eq!(result.exit_code, 0, "{}", result.stderr);
    let skills = result.json["skills"].as_array().unwrap();
    skills
        .iter()
        .filter(|skill| skill["scope"] != "built_in")
        .map(|skill| skill["name"].as_str().unwrap())
        .collect()
}

/// Returns the first of the skills that a command reports.
pub fn first_skill(result: &CommandResult) -> &Value {
    &result.json["skills"][0]
}

/// Returns a path inside the folder where `skills add` installs the skills of the world's clone.
pub fn installed_path(world: &World, path: &str) -> PathBuf {
    world.clone.join(".agents/skills").join(path)
}
