use std::fs;

use super::*;
use crate::support::machine::files_under;
use crate::support::{assert_has, assert_lacks};

#[test]
fn a_plugin_from_github_arrives_whole_and_pinned_and_is_used() {
    let world = World::new();
    plugin(&world, &format!("{KIT}/skills/other-name"), COMPONENT);
    world.put(
        &format!("{KIT}/skills/notes/SKILL.md"),
        document("Field Notes", ""),
    );
    let commit = publish_kit(&world);
    assert_has(
        &skills(&world, &["add", "octo/kit"])
            .expect("error", 2)
            .complaint(),
        "It has: field-notes, unruly.",
    );

    let said = world.finish(
        world
            .command(&["skills", "add", "octo/kit@unruly", "--path", "clone"])
            .output()
            .unwrap(),
    );
    assert_has(
        &said.stdout,
        &format!(
            "Installed unruly (runner) from octo/kit at {commit:.10}.\nUntil `patchproof skills grant unruly`"
        ),
    );
    assert!(fs::read(installed(&world, "unruly/plugin.wasm")).unwrap() == COMPONENT);
    let listed = skills(&world, &["list"]);
    assert_eq!(
        (names(&listed), &listed.json["skills"][0]["pin"]["commit"]),
        (vec!["unruly"], &commit.into())
    );

    world.put("clone/unruly.txt", "");
    assert_has(
        &world.run(&["test", "--path", "clone"]).stderr,
        "with unruly",
    );

    assert_eq!(
        names(&skills(&world, &["add", "octo/kit", "--all", "--global"])),
        ["field-notes", "unruly"]
    );
    skills(&world, &["remove", "unruly", "field-notes"]).expect("error", 2);
    assert!(installed(&world, "unruly").exists());
    assert_eq!(names(&skills(&world, &["remove", "unruly"])), ["unruly"]);
    assert_eq!(skills(&world, &["list"]).json["skills"][1]["scope"], "user");
    assert_lacks(
        &fs::read_to_string(world.clone.join("patchproof-lock.json")).unwrap(),
        "unruly",
    );
}

#[test]
fn update_follows_the_reference_and_keeps_local_changes() {
    let world = World::new();
    let (source, copy) = (
        format!("{KIT}/SKILL.md"),
        installed(&world, "notes/SKILL.md"),
    );
    world.put(&source, document("notes", "First."));
    let first = publish_kit(&world);
    git(
        &world.root.join(KIT),
        &["tag", "--annotate", "--message=Release", "v1"],
    );
    world.put(&source, document("notes", "Second."));
    publish_kit(&world);

    let by_file = format!("file://{}#{first}", world.root.join(KIT).display());
    for (source, body) in [
        ("octo/kit#v1", "First."),
        ("octo/kit#main", "Second."),
        (&by_file, "First."),
        ("octo/kit", "Second."),
    ] {
        if source.starts_with("file") {
            assert_has(
                &skills(&world, &["add", source])
                    .expect("error", 2)
                    .complaint(),
                "not installed from this source",
            );
        }
        assert_eq!(
            names(&skills(&world, &["add", source, "--force"])),
            ["notes"]
        );
        assert_eq!(
            skills(&world, &["update"]).json["skills"][0]["changed"],
            false
        );
        assert_has(&fs::read_to_string(&copy).unwrap(), body);
    }

    world.put(&source, document("notes", "Third."));
    publish_kit(&world);
    fs::create_dir(installed(&world, "notes/.git")).unwrap();
    skills(&world, &["update"]).expect("error", 2);
    fs::remove_dir(installed(&world, "notes/.git")).unwrap();
    fs::write(&copy, document("notes", "Mine.")).unwrap();
    assert_eq!(
        skills(&world, &["list"]).json["skills"][0]["modified"],
        true
    );
    assert_has(
        &skills(&world, &["update"]).expect("error", 2).complaint(),
        "--force",
    );
    assert_has(&fs::read_to_string(&copy).unwrap(), "Mine.");
    assert_eq!(
        skills(&world, &["update", "notes", "--force"]).json["skills"][0]["changed"],
        true
    );
    assert_has(&fs::read_to_string(&copy).unwrap(), "Third.");
}

#[test]
fn a_folder_and_its_archives_give_the_same_skill() {
    let world = World::new();
    plugin(&world, "made/unruly", COMPONENT);
    world.put("made/unruly/scripts/go.sh", "true");
    shell(
        &world,
        "chmod +x made/unruly/scripts/go.sh; tar czf a.tgz -C made .; tar cf a.tar -C made/unruly .; python3 -m zipfile -c a.zip made",
    );
    world.put("made/unruly/target/CACHEDIR.TAG", "");
    let digests = ["./made", "a.tgz", "./a.tar", "./a.zip"].map(|source| {
        let ran = skills(&world, &["add", source]);
        shell(&world, "test -x clone/.agents/skills/unruly/scripts/go.sh");
        assert_eq!(names(&skills(&world, &["remove", "unruly"])), names(&ran));
        ran.json["skills"][0]["pin"]["sha256"].clone()
    });
    assert!(
        digests
            .iter()
            .all(|digest| digest.is_string() && *digest == digests[0]),
        "{digests:?}"
    );
}

#[test]
fn a_bad_source_is_refused_and_leaves_nothing() {
    let world = World::new();
    let for_version = |version: &str| {
        let mut bytes = COMPONENT.to_vec();
        let places: Vec<usize> = (0..bytes.len())
            .filter(|at| bytes[*at..].starts_with(b"@0.1.0"))
            .collect();
        places
            .into_iter()
            .for_each(|at| bytes[at + 1..at + 6].copy_from_slice(version.as_bytes()));
        bytes
    };
    plugin(
        &world,
        "lfs",
        b"version https://git-lfs.github.com/spec/v1\n",
    );
    plugin(&world, "module", b"\0asm\x01\0\0\0");
    plugin(&world, "newer", &for_version("0.9.0"));
    plugin(&world, "older", &for_version("0.0.9"));
    ["s", "linked", "mixed/good"]
        .iter()
        .for_each(|folder| drop(world.put(&format!("{folder}/SKILL.md"), document("s", ""))));
    world.put("mixed/worse/SKILL.md", "---\nname: worse\n---\n");
    shell(
        &world,
        "ln -s ../issue.md linked/secret; tar cf linked.tar linked; (cd s; tar cPf ../climbs.tar SKILL.md ../issue.md)
         truncate -s 65M s/zeros; tar czf bomb.tgz s; python3 -m zipfile -c bomb.zip s; head -c 100 bomb.tgz > cut.tgz
         tar cf both.tar issue.md; tar rf both.tar --transform 's,^,issue.md/,' issue.md",
    );
    let earlier = files_under(&world.clone);
    for (source, code, complaint) in [
        ("./lfs", 4, "a Git LFS pointer"),
        ("./module", 4, "no WebAssembly component"),
        (
            "./newer",
            4,
            "is for patchproof:skill@0.9.0, and this Patchproof has 0.1.0 Upgrade Patchproof",
        ),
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
        (
            "http://me:canary@127.0.0.1:1/a.git",
            2,
            "a URL with a login",
        ),
    ] {
        let ran = skills(&world, &["add", source, "--all"]);
        assert_has(&ran.expect("error", code).complaint(), complaint);
        assert_lacks(&ran.stderr, "canary");
    }
    assert!(files_under(&world.clone) == earlier && !world.clone.join(".agents").exists());
    assert_has(
        &world
            .run(&["skills", "add", "./s"])
            .expect("error", 2)
            .complaint(),
        "--global",
    );
    world.put("clone/SKILL.md", document("own", ""));
    assert_has(
        &skills(&world, &["add", "./clone"])
            .expect("error", 2)
            .complaint(),
        "into itself",
    );
}

#[test]
fn a_projects_link_does_not_lead_changes_out_of_it() {
    let world = World::new();
    let precious = world.put("elsewhere/skills/notes/SKILL.md", "Mine.");
    world.put("made/SKILL.md", document("notes", ""));
    std::os::unix::fs::symlink("../elsewhere", world.clone.join(".agents")).unwrap();
    for words in [&["add", "./made", "--force"][..], &["remove", "notes"]] {
        assert_has(
            &skills(&world, words).expect("error", 2).complaint(),
            "leads out of the project",
        );
    }
    assert_eq!(fs::read_to_string(precious).unwrap(), "Mine.");
}
