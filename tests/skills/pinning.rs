//! Tests of `patchproof-lock.json`, which pins each of a project's skills to its exact contents.

use std::fs;

use serde_json::{Value, json};

use super::command::{assert_error, run_skills, skill_names};
use super::fixtures::{KIT_FOLDER, publish_kit, run_shell, write_skill_document};
use crate::support::{CommandResult, World};

/// Creates a project that lists and pins the skill `notes`. The skill's source has a later commit,
/// and the cache is empty.
fn world_with_pinned_skill() -> World {
    let world = World::with_files(&[("patchproof.toml", "skills = ['notes']")]);
    write_skill_document(&world, KIT_FOLDER, "notes", "Pinned words.");
    publish_kit(&world);
    let added = run_skills(&world, &["add", "octo/kit"]);
    assert_eq!(skill_names(&added), ["notes"]);

    write_skill_document(&world, KIT_FOLDER, "notes", "Later words.");
    publish_kit(&world);
    fs::remove_dir_all(world.root.join("patchproof-home/cache/skills")).unwrap();
    world
}

/// Returns what the model gets when it reads `notes` in a run.
fn read_notes_in_run(world: &World) -> Vec<String> {
    let (tool_results, _) = world.run_tool_calls(vec![("read_skill", json!({"name": "notes"}))]);
    tool_results
}

/// Commits, since a run reads skills from the base commit, and starts a run. The run must stop
/// before it asks the model anything.
fn commit_and_run(world: &World) -> CommandResult {
    world.commit();
    world.run_local(vec![])
}

#[test]
fn a_listed_skill_is_restored_at_its_commit_and_then_needs_no_network() {
    let world = world_with_pinned_skill();
    fs::remove_dir_all(world.clone.join(".agents")).unwrap();
    world.commit();
    assert_eq!(read_notes_in_run(&world), ["Pinned words."]);

    // The skill can be restored again with its source gone, and its unpacked copy tampered with.
    fs::remove_dir_all(world.root.join(KIT_FOLDER)).unwrap();
    let tamper =
        "for file in patchproof-home/cache/skills/*/SKILL.md; do echo Planted. >> $file; done";
    run_shell(&world, tamper);
    assert_eq!(read_notes_in_run(&world), ["Pinned words."]);

    assert!(!world.clone.join(".agents").exists());
    assert_eq!(skill_names(&run_skills(&world, &["list"])), ["notes"]);
}

#[test]
fn changed_bytes_a_local_source_and_a_malformed_lock_file_are_refused() {
    let world = world_with_pinned_skill();
    world.write_file("clone/.agents/skills/notes/more.md", "Added.");
    let mismatch = "the skill notes in .agents/skills is not what patchproof-lock.json pins";
    assert_error(&commit_and_run(&world), 4, mismatch);

    // Without the installed copy, a run has to fetch the skill as the lock file describes it.
    fs::remove_dir_all(world.clone.join(".agents")).unwrap();
    let lock_bytes = fs::read(world.clone.join("patchproof-lock.json")).unwrap();
    let valid_lock: Value = serde_json::from_slice(&lock_bytes).unwrap();
    let kit_path = world.root.join(KIT_FOLDER).display().to_string();
    let kit_url = format!("file://{kit_path}");
    let unknown_commit = "1".repeat(40);
    let differs = "the skill notes in octo/kit is not what";
    let not_remote = "only sources on GitHub or with HTTPS";

    for (pointer, bad_value, exit_code, message) in [
        ("/skills/notes/commit", json!(null), 4, differs),
        (
            "/skills/notes/commit",
            json!(unknown_commit),
            4,
            "it has no commit 1111",
        ),
        ("/skills/notes/source", json!(kit_path), 4, not_remote),
        ("/skills/notes/source", json!(kit_url), 4, not_remote),
        ("/skills/notes/sha256", json!("../../runs"), 2, "malformed"),
        ("/skills", json!({}), 2, "does not pin"),
        ("/version", json!(2), 2, "it has version 2"),
    ] {
        let mut lock = valid_lock.clone();
        *lock.pointer_mut(pointer).unwrap() = bad_value;
        world.write_file("clone/patchproof-lock.json", lock.to_string());

        assert_error(&commit_and_run(&world), exit_code, message);
    }
}
