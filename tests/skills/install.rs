//! Tests of `skills add`, `skills update` and `skills remove`, with repositories, folders and
//! archives as sources.

use std::fs;
use std::os::unix::fs::symlink;

use super::command::{assert_error, first_skill, installed_path, run_skills, skill_names};
use super::fixtures::{
    KIT_FOLDER, UNRULY_COMPONENT, publish_kit, run_shell, skill_document, write_skill_document,
    write_unruly_skill,
};
use crate::support::machine::{files_under, git};
use crate::support::{World, assert_has, assert_lacks};

#[test]
fn a_plugin_from_github_arrives_whole_and_pinned_and_is_used() {
    // A skill takes its name from its `SKILL.md`, and not from its folder.
    let world = World::new();
    let plugin_folder = format!("{KIT_FOLDER}/skills/other-name");
    write_unruly_skill(&world, &plugin_folder, UNRULY_COMPONENT);
    let notes_folder = format!("{KIT_FOLDER}/skills/notes");
    write_skill_document(&world, &notes_folder, "Field Notes", "");
    let commit = publish_kit(&world);

    let ambiguous = run_skills(&world, &["add", "octo/kit"]);
    assert_error(&ambiguous, 2, "It has: field-notes, unruly.");

    let added = world.run_without_json(&["skills", "add", "octo/kit@unruly", "--path", "clone"]);
    let expected_message = format!(
        "Installed unruly (runner) from octo/kit at {commit:.10}.\n\
         Until `patchproof skills grant unruly`"
    );
    assert_has(&added.stdout, &expected_message);
    let component = fs::read(installed_path(&world, "unruly/plugin.wasm")).unwrap();
    assert!(component == UNRULY_COMPONENT, "the component differs");
    let listing = run_skills(&world, &["list"]);
    assert_eq!(skill_names(&listing), ["unruly"]);
    assert_eq!(first_skill(&listing)["pin"]["commit"], commit);

    world.write_file("clone/unruly.txt", "");
    let tested = world.run(&["test", "--path", "clone"]);
    assert_has(&tested.stderr, "with unruly");

    let added_for_user = run_skills(&world, &["add", "octo/kit", "--all", "--global"]);
    assert_eq!(skill_names(&added_for_user), ["field-notes", "unruly"]);

    // The project has no `field-notes`, so this removes nothing at all.
    run_skills(&world, &["remove", "unruly", "field-notes"]).assert_status("error", 2);
    assert!(installed_path(&world, "unruly").exists());

    // Removing the project's copy leaves the user's.
    let removed = run_skills(&world, &["remove", "unruly"]);
    assert_eq!(skill_names(&removed), ["unruly"]);
    let listing = run_skills(&world, &["list"]);
    assert_eq!(listing.json["skills"][1]["scope"], "user");
    let lock_file = fs::read_to_string(world.clone.join("patchproof-lock.json")).unwrap();
    assert_lacks(&lock_file, "unruly");
}

/// Publishes `octo/kit` as one skill named `notes`, and returns the commit's id.
fn publish_notes(world: &World, body: &str) -> String {
    write_skill_document(world, KIT_FOLDER, "notes", body);
    publish_kit(world)
}

fn installed_notes(world: &World) -> String {
    fs::read_to_string(installed_path(world, "notes/SKILL.md")).unwrap()
}

/// Installs `notes` from `source`, and asserts that it has `body` and that an update keeps it so.
#[track_caller]
fn assert_installs_notes(world: &World, source: &str, body: &str) {
    let added = run_skills(world, &["add", source, "--force"]);
    assert_eq!(skill_names(&added), ["notes"]);
    let updated = run_skills(world, &["update"]);
    assert_eq!(first_skill(&updated)["changed"], false);
    assert_has(&installed_notes(world), body);
}

#[test]
fn update_follows_the_reference_and_keeps_local_changes() {
    let world = World::new();
    let kit = world.root.join(KIT_FOLDER);
    let first_commit = publish_notes(&world, "First.");
    git(&kit, &["tag", "--annotate", "--message=Release", "v1"]);
    publish_notes(&world, "Second.");

    assert_installs_notes(&world, "octo/kit#v1", "First.");
    assert_installs_notes(&world, "octo/kit#main", "Second.");

    // A different source may replace the skill only with `--force`.
    let file_source = format!("file://{}#{first_commit}", kit.display());
    let without_force = run_skills(&world, &["add", &file_source]);
    assert_error(&without_force, 2, "not installed from this source");
    assert_installs_notes(&world, &file_source, "First.");

    assert_installs_notes(&world, "octo/kit", "Second.");
    publish_notes(&world, "Third.");

    // An update does not replace a folder that has become a git repository.
    let git_folder = installed_path(&world, "notes/.git");
    fs::create_dir(&git_folder).unwrap();
    run_skills(&world, &["update"]).assert_status("error", 2);
    fs::remove_dir(&git_folder).unwrap();

    // It overwrites the user's edits only with `--force`.
    let edited_notes = skill_document("notes", "Mine.");
    fs::write(installed_path(&world, "notes/SKILL.md"), edited_notes).unwrap();
    let listing = run_skills(&world, &["list"]);
    assert_eq!(first_skill(&listing)["modified"], true);
    assert_error(&run_skills(&world, &["update"]), 2, "--force");
    assert_has(&installed_notes(&world), "Mine.");

    let forced = run_skills(&world, &["update", "notes", "--force"]);
    assert_eq!(first_skill(&forced)["changed"], true);
    assert_has(&installed_notes(&world), "Third.");
}

#[test]
fn a_folder_and_its_archives_give_the_same_skill() {
    let world = World::new();
    write_unruly_skill(&world, "made/unruly", UNRULY_COMPONENT);
    world.write_file("made/unruly/scripts/go.sh", "true");
    // Each archive has the skill at a different depth.
    let make_archives = concat!(
        "chmod +x made/unruly/scripts/go.sh; ",
        "tar czf a.tgz -C made .; ",
        "tar cf a.tar -C made/unruly .; ",
        "python3 -m zipfile -c a.zip made",
    );
    run_shell(&world, make_archives);
    // Only the folder has this build cache, which must not count as part of the skill.
    world.write_file("made/unruly/target/CACHEDIR.TAG", "");

    let mut digests = Vec::new();
    for source in ["./made", "a.tgz", "./a.tar", "./a.zip"] {
        let added = run_skills(&world, &["add", source]);
        run_shell(&world, "test -x clone/.agents/skills/unruly/scripts/go.sh");
        let removed = run_skills(&world, &["remove", "unruly"]);
        assert_eq!(skill_names(&removed), skill_names(&added));
        let digest = first_skill(&added)["pin"]["sha256"].as_str().unwrap();
        digests.push(digest.to_owned());
    }

    for digest in &digests {
        assert_eq!(*digest, digests[0], "{digests:?}");
    }
}

/// Returns the test component, edited to claim another version of the plugin interface. `version`
/// must be as long as `0.1.0`.
fn component_for_version(version: &str) -> Vec<u8> {
    let mut component = UNRULY_COMPONENT.to_vec();
    for offset in 0..component.len() {
        if UNRULY_COMPONENT[offset..].starts_with(b"@0.1.0") {
            component[offset + 1..][..version.len()].copy_from_slice(version.as_bytes());
        }
    }
    component
}

/// Fills the world's root with folders and archives that `skills add` must refuse.
fn write_bad_sources(world: &World) {
    let lfs_pointer = b"version https://git-lfs.github.com/spec/v1\n";
    write_unruly_skill(world, "lfs", lfs_pointer);
    write_unruly_skill(world, "module", b"\0asm\x01\0\0\0");
    write_unruly_skill(world, "newer", &component_for_version("0.9.0"));
    write_unruly_skill(world, "older", &component_for_version("0.0.9"));
    for folder in ["s", "linked", "mixed/good"] {
        write_skill_document(world, folder, "s", "");
    }
    world.write_file("mixed/worse/SKILL.md", "---\nname: worse\n---\n");

    let make_archives = [
        // A skill with a link that leads out of it.
        "ln -s ../issue.md linked/secret",
        "tar cf linked.tar linked",
        // An entry whose path leads out of the archive.
        "(cd s; tar cPf ../climbs.tar SKILL.md ../issue.md)",
        // Small archives that unpack to too much, and one that is cut short.
        "truncate -s 65M s/zeros",
        "tar czf bomb.tgz s",
        "python3 -m zipfile -c bomb.zip s",
        "head -c 100 bomb.tgz > cut.tgz",
        // One name that is both a file and a folder.
        "tar cf both.tar issue.md",
        "tar rf both.tar --transform 's,^,issue.md/,' issue.md",
    ];
    run_shell(world, &make_archives.join("\n"));
}

#[test]
fn a_bad_source_is_refused_and_leaves_nothing() {
    let world = World::new();
    write_bad_sources(&world);
    let files_before = files_under(&world.clone);
    let too_new = "is for patchproof:skill@0.9.0, and this Patchproof has 0.1.0 and 0.2.0 \
                   Upgrade Patchproof";
    let url_with_password = "http://me:canary@127.0.0.1:1/a.git";

    for (source, exit_code, message) in [
        ("./lfs", 4, "a Git LFS pointer"),
        ("./module", 4, "no WebAssembly component"),
        ("./newer", 4, too_new),
        ("./older", 4, "Upgrade the skill"),
        ("./linked", 4, "\"secret\" is a link"),
        ("./linked.tar", 4, "is a link"),
        ("./climbs.tar", 4, "\"../issue.md\" leads out"),
        ("./bomb.tgz", 4, "over 64 MiB"),
        ("./bomb.zip", 4, "over 64 MiB"),
        ("./cut.tgz", 4, "the archive is refused"),
        ("./both.tar", 4, "as a file and as a folder"),
        ("./mixed", 4, "has no description"),
        ("./issue.md", 4, "neither a zip or tar archive"),
        ("./nowhere", 4, "no such folder"),
        ("octo/calc", 4, "it has no SKILL.md"),
        ("octo/calc#nothing", 4, "no branch or tag named nothing"),
        ("ftp://127.0.0.1/a", 2, "ftp URLs cannot be fetched"),
        (url_with_password, 2, "a URL with a login"),
    ] {
        let result = run_skills(&world, &["add", source, "--all"]);

        assert_error(&result, exit_code, message);
        assert_lacks(&result.stderr, "canary");
    }
    let is_unchanged = files_under(&world.clone) == files_before;
    assert!(is_unchanged, "the clone has changed");
    assert!(!world.clone.join(".agents").exists());

    let outside_any_project = world.run(&["skills", "add", "./s"]);
    assert_error(&outside_any_project, 2, "--global");

    write_skill_document(&world, "clone", "own", "");
    assert_error(&run_skills(&world, &["add", "./clone"]), 2, "into itself");
}

#[test]
fn a_projects_link_does_not_lead_changes_out_of_it() {
    let world = World::new();
    let outside_file = world.write_file("elsewhere/skills/notes/SKILL.md", "Mine.");
    write_skill_document(&world, "made", "notes", "");
    symlink("../elsewhere", world.clone.join(".agents")).unwrap();

    let added = run_skills(&world, &["add", "./made", "--force"]);
    let removed = run_skills(&world, &["remove", "notes"]);

    assert_error(&added, 2, "leads out of the project");
    assert_error(&removed, 2, "leads out of the project");
    assert_eq!(fs::read_to_string(outside_file).unwrap(), "Mine.");
}
