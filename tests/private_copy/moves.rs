//! Tests that a file which a command moved is in the patch, and that other new files are named.

use serde_json::json;

use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const NOTES: &str = "These notes have enough words to be known again after a small edit.\n";

#[test]
fn a_renamed_file_is_committed_and_a_left_out_one_is_named() {
    let world = World::with_files(&[("notes.txt", NOTES), (".gitignore", "*.log\n")]);
    let command = shell(
        "git mv notes.txt NOTES.md; echo a > stray.txt; echo b > run.log; \
         python -m compileall -q .",
    );
    let script = vec![
        plan(&["Fix it"]),
        Answer::Calls(vec![add_test(), fix(), command, finish()]),
        finish_step(),
        approve(),
    ];

    let ran = world.run_local(script);

    ran.assert_status("verified", 0);
    assert_eq!(
        ran.json["files"],
        json!(["NOTES.md", "calc.py", "notes.txt", TEST_FILE])
    );
    let results = world.model.tool_results();
    assert!(results[3].ends_with("them: stray.txt"), "{}", results[3]);
    assert_has(&results[4], "The step stays open");
    assert_eq!(ran.json["evidence"]["left_out_files"], json!(["stray.txt"]));
    assert_has(
        &ran.read_output_file("report"),
        "not in the patch: stray.txt.",
    );
}

#[test]
fn every_way_of_moving_a_file_is_followed() {
    let names = [
        "backed_up",
        "copied",
        "edited",
        "forwarded",
        "hidden",
        "parked",
        "removed",
        "rewritten",
    ];
    let texts = names.map(|name| NOTES.replace(' ', &format!(" {name} ")));
    let mut files = vec![("old/a", ""), ("old/in/b", "b"), (".gitignore", "out/\n")];
    files.extend(names.into_iter().zip(texts.iter().map(String::as_str)));
    let world = World::with_files(&files);

    let (results, ran) = world.run_tool_calls(vec![
        shell("mv old new; mkdir out; git mv hidden out/hidden"),
        shell("mv edited 1; sed -i s/small/tiny/ 1; git mv rewritten 2; echo other > 2"),
        shell("mv forwarded 3; echo see 3 > forwarded; cp copied 4; mv parked $TMPDIR"),
        ("delete_file", json!({"path": "copied"})),
        shell("mv $TMPDIR/parked 5"),
        write("written", "new"),
        shell("mv written 6"),
        shell("rm removed; echo scratch > 7; sed -i.bak s/small/tiny/ backed_up"),
    ]);

    let expected_files = "1 2 3 4 5 6 backed_up copied edited forwarded hidden new/a new/in/b \
                          old/a old/in/b out/hidden parked removed rewritten";
    let expected_files: Vec<&str> = expected_files.split(' ').collect();
    assert_eq!(ran.json["files"], json!(expected_files), "{results:#?}");
    assert_has(&results[7], "names them: 7, backed_up.bak");
}

#[test]
fn build_output_backups_credentials_and_scratch_files_stay_out() {
    let world = World::with_files(&[
        ("notes", NOTES),
        ("aside", "set aside\n"),
        (".env.example", "KEY=\n"),
        (".gitignore", "out/\n*.o\n"),
    ]);

    let (results, ran) = world.run_tool_calls(vec![
        shell("mkdir out made; cp notes out; touch made/a made/a.o made/.env; rm notes"),
        shell("mv aside aside.bak; mv .env.example .env"),
        shell("git checkout aside .env.example"),
        write("try", "a scratch file"),
        shell("rm try"),
        shell("echo a scratch file > try_again"),
        read("absent"),
        ("finish_step", json!({"summary": "s", "keep": ["made"]})),
    ]);

    assert_eq!(
        ran.json["files"],
        json!(["made/a", "notes"]),
        "{results:#?}"
    );
    assert_has(&results[0], "out/notes");
}

#[test]
fn a_folder_is_not_kept_without_the_files_that_it_has_lost() {
    let world = World::new();
    let mut script = cycle(
        vec![fix(), write("made/a", "a"), shell("touch made/b")],
        review("NEEDS_WORK", "Keep the folder."),
    );
    script.extend([
        plan(&["Keep it"]),
        Answer::Calls(vec![(
            "finish_step",
            json!({"summary": "s", "keep": ["made"]}),
        )]),
        decline("Enough."),
    ]);

    world
        .run_issue(script, &["--no-pr"])
        .assert_status("declined", 1);

    assert_has(&world.model.tool_results().join("\n"), "made/b is gone");
}

#[test]
fn a_move_that_is_not_allowed_is_undone_at_both_ends() {
    let world = World::with_files(&[("old/notes", NOTES), ("patchproof.toml", "# None.\n")]);
    let script = vec![
        Answer::Calls(vec![shell("git mv old new")]),
        plan(&["Move", "Look"]),
        Answer::Calls(vec![
            shell("git mv old new"),
            shell("mv calc.py Jenkinsfile; mv patchproof.toml other.toml"),
            shell("ls"),
            shell("mkdir made; touch made/a made/b"),
            ("finish_step", json!({"summary": "s", "keep": ["made"]})),
        ]),
        decline("Enough."),
    ];

    let ran = world.run_local(script);

    let results = world.model.tool_results();
    assert_has(&results[0], "Undone: old/notes");
    assert_has(&results[3], "Undone: the move of calc.py, as Jenkinsfile");
    assert_has(&results[4], "calc.py\nnew\npatchproof.toml");
    assert_lacks(&results[4], "other.toml");
    assert_eq!(
        ran.json["files"],
        json!(["made/a", "made/b", "new/notes", "old/notes"])
    );
}
