//! Runs `patchproof locate` and reads its result.

use crate::support::{CommandResult, World};

/// The arguments that locate the issue in `issue.md` in the world's clone.
pub const LOCATE_IN_CLONE: [&str; 5] = ["locate", "--issue-file", "issue.md", "--path", "clone"];

/// Writes `issue` to `issue.md`, and locates it in the world's clone.
pub fn locate(world: &World, issue: &str, flags: &[&str]) -> CommandResult {
    world.write_file("issue.md", issue);
    world.run(&[&LOCATE_IN_CLONE, flags].concat())
}

/// Asserts that `locate` succeeded, and returns the paths that it found, best first.
#[track_caller]
pub fn ranked_paths(result: &CommandResult) -> Vec<&str> {
    assert_eq!(result.exit_code, 0, "{}", result.stderr);
    let files = result.json["files"].as_array().unwrap();
    files
        .iter()
        .map(|file| file["path"].as_str().unwrap())
        .collect()
}
