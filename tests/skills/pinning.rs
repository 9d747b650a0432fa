use std::fs;

use serde_json::json;

use super::*;
use crate::support::assert_has;

/// A project that lists and pins `notes`, whose source has moved on since.
fn pinned() -> World {
    let world = World::with(&[("patchproof.toml", "skills = ['notes']")]);
    world.put(
        &format!("{KIT}/SKILL.md"),
        document("notes", "Pinned words."),
    );
    publish_kit(&world);
    assert_eq!(names(&skills(&world, &["add", "octo/kit"])), ["notes"]);
    world.put(
        &format!("{KIT}/SKILL.md"),
        document("notes", "Later words."),
    );
    publish_kit(&world);
    fs::remove_dir_all(world.root.join("own/cache/skills")).unwrap();
    world
}

fn complaint(world: &World, code: i32) -> String {
    world.commit();
    world.run_local(vec![]).expect("error", code).complaint()
}

#[test]
fn a_listed_skill_is_restored_at_its_commit_and_then_needs_no_network() {
    let world = pinned();
    fs::remove_dir_all(world.clone.join(".agents")).unwrap();
    world.commit();
    let read = || {
        world
            .try_calls(vec![("read_skill", json!({"name": "notes"}))])
            .0
    };
    assert_eq!(read(), ["Pinned words."]);

    fs::remove_dir_all(world.root.join(KIT)).unwrap();
    shell(
        &world,
        "for file in own/cache/skills/*/SKILL.md; do echo Planted. >> $file; done",
    );
    assert_eq!(read(), ["Pinned words."]);
    assert!(!world.clone.join(".agents").exists());
    assert_eq!(names(&skills(&world, &["list"])), ["notes"]);
}

#[test]
fn changed_bytes_and_a_source_on_this_machine_are_refused() {
    let world = pinned();
    world.put("clone/.agents/skills/notes/more.md", "Added.");
    assert_has(
        &complaint(&world, 4),
        "the skill notes in .agents/skills is not what patchproof-lock.json pins",
    );

    fs::remove_dir_all(world.clone.join(".agents")).unwrap();
    let lock: serde_json::Value =
        serde_json::from_slice(&fs::read(world.clone.join("patchproof-lock.json")).unwrap())
            .unwrap();
    let kit = world.root.join(KIT).display().to_string();
    for (place, value, code, expected) in [
        (
            "/skills/notes/commit",
            json!(null),
            4,
            "the skill notes in octo/kit is not what",
        ),
        (
            "/skills/notes/commit",
            json!("1".repeat(40)),
            4,
            "it has no commit 1111",
        ),
        (
            "/skills/notes/source",
            json!(kit),
            4,
            "only sources on GitHub or with HTTPS",
        ),
        (
            "/skills/notes/source",
            json!(format!("file://{kit}")),
            4,
            "only sources on GitHub or with HTTPS",
        ),
        ("/skills/notes/sha256", json!("../../runs"), 2, "malformed"),
        ("/skills", json!({}), 2, "does not pin"),
        ("/version", json!(2), 2, "it has version 2"),
    ] {
        let mut changed = lock.clone();
        *changed.pointer_mut(place).unwrap() = value;
        world.put("clone/patchproof-lock.json", changed.to_string());
        assert_has(&complaint(&world, code), expected);
    }
}
