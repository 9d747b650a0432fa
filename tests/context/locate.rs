//! Tests of how `patchproof locate` ranks files, and of the input that it accepts.

use serde_json::json;

use super::locate_command::{LOCATE_IN_CLONE, locate, ranked_paths};
use crate::support::machine::git;
use crate::support::{World, assert_has};

const TWIN_SOURCE: &str = "def load(source):\n    return source.read()\n";

/// Creates a project with two identical files. A tie goes to `alpha.py`, so `omega.py` comes first
/// only if the signal under test works.
fn world_with_twins() -> World {
    World::with_files(&[("pkg/alpha.py", TWIN_SOURCE), ("pkg/omega.py", TWIN_SOURCE)])
}

#[test]
fn files_come_with_their_symbols_and_no_run_is_recorded() {
    let world = World::new();
    let issue = "add() subtracts!\n\nadd(2, 3) gives -1.";

    let result = locate(&world, issue, &["--top", "1"]);

    assert_eq!(ranked_paths(&result), ["calc.py"]);
    let file = &result.json["files"][0];
    assert!(file["score"].is_number(), "{file}");
    assert!(file["signals"].is_null(), "{file}");
    let expected_symbol = json!({
        "name": "add",
        "scope": "",
        "kind": "function",
        "line": 1,
        "start_line": 1,
        "end_line": 2,
    });
    assert_eq!(file["symbols"], json!([expected_symbol]));
    assert!(!world.root.join("patchproof-home/runs").exists());

    let explained = world.run_without_json(&[&LOCATE_IN_CLONE[..], &["--explain"]].concat());

    assert_has(&explained.stdout, "  calc.py\n           1  add\n");
    assert_has(&explained.stdout, "words 1.00");
}

#[test]
fn paths_modules_and_stack_frames_point_at_files() {
    let world = world_with_twins();
    for body in [
        "See pkg/omega.py.",
        "https://example.org/o/r/blob/main/pkg/omega.py#L2",
        "at load (http://localhost:3000/pkg/omega.py:2:5)",
        "pkg.omega.load(x) fails",
        r"at load (C:\work\pkg\omega.py:2:9)",
        // The innermost frame is the last in this kind of trace, and the first in the next.
        concat!(
            "Traceback (most recent call last):\n",
            "  File \"/v/pkg/alpha.py\", line 2, in load\n",
            "  File \"/v/pkg/omega.py\", line 2, in load",
        ),
        "\tat load(omega.py:2)\n\tat load(alpha.py:2)",
    ] {
        let result = locate(&world, &format!("Loading fails\n{body}"), &[]);

        assert_eq!(ranked_paths(&result)[0], "pkg/omega.py", "{body}");
    }
}

#[test]
fn a_definition_beats_a_use_and_a_message_leads_to_its_source() {
    let world = World::with_files(&[
        (
            "alpha.py",
            "def f():\n    parse_header('the list is full')\n",
        ),
        (
            "beta.py",
            "def f():\n    parse_header('the field cannot be empty')\n",
        ),
        (
            "omega.py",
            "def parse_header(text):\n    f(text, 'other')\n",
        ),
    ]);

    let by_name = locate(&world, "`parse_header` crashes", &[]);
    let by_message = locate(&world, "Crash\nError: the field cannot be empty", &[]);

    assert_eq!(ranked_paths(&by_name)[0], "omega.py");
    assert_eq!(ranked_paths(&by_message)[0], "beta.py");
}

#[test]
fn code_in_any_language_comes_before_tests_samples_and_prose() {
    // No extractor knows Zig. The last path is code, though it has a folder called `test`.
    let paths = [
        "tests/retry.zig",
        "examples/retry.zig",
        "docs/retry.md",
        "src/test/retry.zig",
    ];
    let world = World::with_files(&paths.map(|path| (path, "retry the upload with backoff")));

    let result = locate(&world, "Upload is never retried with backoff", &[]);

    assert_eq!(ranked_paths(&result)[0], "src/test/retry.zig");
}

#[test]
fn only_the_revision_and_its_history_count_also_in_a_bare_or_shallow_clone() {
    // At `v1`, only a commit message links a file with zeppelins. Later a file is named after them.
    let world = world_with_twins();
    for (name, message) in [("omega", "Tolerate zeppelins"), ("alpha", "Tidy up")] {
        world.write_file(&format!("clone/pkg/{name}.py"), format!("{TWIN_SOURCE}\n"));
        world.git(&["commit", "--quiet", "--all", "--message", message]);
    }
    world.git(&["tag", "--annotate", "--message=Release", "v1"]);
    world.write_file("clone/zeppelin.py", "def load_zeppelin(): pass\n");
    world.commit_and_push();
    world.write_file("clone/uncommitted.py", "def load_zeppelin(): pass\n");
    let issue = "Cannot load a zeppelin";

    let at_head = locate(&world, issue, &["--top", "2"]);
    assert_eq!(ranked_paths(&at_head), ["zeppelin.py", "pkg/omega.py"]);

    let at_tag = locate(&world, issue, &["--rev", "v1"]);
    assert_eq!(ranked_paths(&at_tag), ["pkg/omega.py", "pkg/alpha.py"]);

    let bare_path = world.github.remote.to_str().unwrap();
    let in_bare = world.run(&[
        "locate",
        "--issue-file",
        "issue.md",
        "--path",
        bare_path,
        "--rev",
        "v1",
    ]);
    assert_eq!(in_bare.json, at_tag.json);

    let bare_url = format!("file://{bare_path}");
    git(
        &world.root,
        &["clone", "--quiet", "--depth=1", &bare_url, "shallow"],
    );
    let in_shallow = world.run(&["locate", "--issue-file", "issue.md", "--path", "shallow"]);
    assert_eq!(ranked_paths(&in_shallow)[0], "zeppelin.py");
}

#[test]
fn an_issue_on_github_needs_no_clone() {
    // The file's name shows which revision was searched.
    let world = World::new();
    world.git(&["tag", "--annotate", "--message=Release", "v1"]);
    world.git(&["mv", "calc.py", "sums.py"]);
    world.commit_and_push();

    let at_head = world.run(&["locate", "octo/calc#42"]);
    let at_tag = world.run(&["locate", "octo/calc", "42", "--rev", "v1"]);
    let at_parent = world.run(&["locate", "42", "--path", "clone", "--rev", "HEAD~"]);
    let at_missing_tag = world.run(&["locate", "octo/calc#42", "--rev", "v2"]);

    assert_eq!(ranked_paths(&at_head)[0], "sums.py");
    assert_eq!(ranked_paths(&at_tag)[0], "calc.py");
    assert_eq!(ranked_paths(&at_parent)[0], "calc.py");
    at_missing_tag.assert_status("error", 2);
    assert_has(
        &at_missing_tag.reason_and_hint(),
        "has no branch or tag named v2",
    );
}

#[test]
fn odd_input_gets_an_answer_or_a_clear_error() {
    let world = World::new();

    let without_words = locate(&world, "?!", &[]);
    assert!(ranked_paths(&without_words).is_empty());

    let huge_issue = format!("调用add时出错\n{}", "a/b.c:1 é ".repeat(80_000));
    let huge = locate(&world, &huge_issue, &[]);
    assert_eq!(ranked_paths(&huge)[0], "calc.py");

    let unknown_revision = locate(&world, "add", &["--rev", "nowhere"]);
    unknown_revision.assert_status("error", 2);
    assert_has(
        &unknown_revision.reason_and_hint(),
        "no commit named nowhere",
    );

    let blank = locate(&world, " \n", &[]);
    blank.assert_status("error", 2);
    assert_has(&blank.reason_and_hint(), "it is empty");

    locate(&world, "add", &["--top", "0"]).assert_status("error", 2);
}

#[test]
fn a_function_in_product_code_is_not_a_test_even_if_it_is_named_like_one() {
    let source = "class Hook:\n    def test_connection(self):\n        return zebra()\n";
    let world = World::with_files(&[("hook.py", source)]);

    let result = locate(&world, "zebra", &[]);

    let symbol = &result.json["files"][0]["symbols"][0];
    assert_eq!(symbol["name"], "test_connection");
    assert_eq!(symbol["kind"], "function");
}
