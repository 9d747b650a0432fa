use super::{locate, paths};
use crate::support::machine::git;
use crate::support::{World, assert_has};

const TWIN: &str = "def load(source):\n    return source.read()\n";

/// Two files that only the signal under test can tell apart. It must pick the later one.
fn twins(more: &[(&str, &str)]) -> World {
    World::with(&[&[("pkg/alpha.py", TWIN), ("pkg/omega.py", TWIN)], more].concat())
}

#[test]
fn files_come_with_their_symbols_and_no_model_or_run() {
    let world = World::new();
    let ran = locate(
        &world,
        "add() subtracts!\n\nadd(2, 3) gives -1.",
        &["--top", "1"],
    );
    assert_eq!(paths(&ran), ["calc.py"]);
    let file = &ran.json["files"][0];
    assert!(
        file["score"].is_number() && file["signals"].is_null(),
        "{file}"
    );
    assert_eq!(
        file["symbols"],
        serde_json::json!([{"name": "add", "scope": "", "kind": "function", "line": 1, "start_line": 1, "end_line": 2}])
    );
    assert!(!world.root.join("own/runs").exists());

    let plain = world.finish(
        world
            .command(&[
                "locate",
                "--issue-file",
                "issue.md",
                "--path",
                "clone",
                "--explain",
            ])
            .output()
            .unwrap(),
    );
    assert_has(&plain.stdout, "  calc.py\n           1  add\n");
    assert_has(&plain.stdout, "words 1.00");
}

#[test]
fn paths_modules_and_stack_frames_point_at_files() {
    let world = twins(&[]);
    for body in [
        "See pkg/omega.py.",
        "https://example.org/o/r/blob/main/pkg/omega.py#L2",
        "at load (http://localhost:3000/pkg/omega.py:2:5)",
        "pkg.omega.load(x) fails",
        r"at load (C:\work\pkg\omega.py:2:9)",
        "Traceback (most recent call last):\n  File \"/v/pkg/alpha.py\", line 2, in load\n  File \"/v/pkg/omega.py\", line 2, in load",
        "\tat load(omega.py:2)\n\tat load(alpha.py:2)",
    ] {
        assert_eq!(
            paths(&locate(&world, &format!("Loading fails\n{body}"), &[]))[0],
            "pkg/omega.py",
            "{body}"
        );
    }
}

#[test]
fn a_definition_beats_a_use_and_a_message_leads_to_its_source() {
    let world = World::with(&[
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
    assert_eq!(
        paths(&locate(&world, "`parse_header` crashes", &[]))[0],
        "omega.py"
    );
    assert_eq!(
        paths(&locate(
            &world,
            "Crash\nError: the field cannot be empty",
            &[]
        ))[0],
        "beta.py"
    );
}

#[test]
fn code_in_any_language_comes_before_tests_samples_and_prose() {
    let text = "retry the upload with backoff";
    let files = [
        "tests/retry.zig",
        "examples/retry.zig",
        "docs/retry.md",
        "src/test/retry.zig",
    ]
    .map(|path| (path, text));
    assert_eq!(
        paths(&locate(
            &World::with(&files),
            "Upload is never retried with backoff",
            &[]
        ))[0],
        "src/test/retry.zig"
    );
}

#[test]
fn only_the_revision_and_its_history_count_also_in_a_bare_or_shallow_clone() {
    let world = twins(&[]);
    for (path, message) in [("omega", "Tolerate zeppelins"), ("alpha", "Tidy up")] {
        world.put(&format!("clone/pkg/{path}.py"), format!("{TWIN}\n"));
        world.git(&["commit", "--quiet", "--all", "--message", message]);
    }
    world.git(&["tag", "--annotate", "--message=Release", "v1"]);
    world.put("clone/zeppelin.py", "def load_zeppelin(): pass\n");
    world.publish();
    world.put("clone/uncommitted.py", "def load_zeppelin(): pass\n");

    let issue = "Cannot load a zeppelin";
    assert_eq!(
        paths(&locate(&world, issue, &["--top", "2"])),
        ["zeppelin.py", "pkg/omega.py"]
    );
    let earlier = locate(&world, issue, &["--rev", "v1"]);
    assert_eq!(paths(&earlier), ["pkg/omega.py", "pkg/alpha.py"]);

    let bare = world.github.remote.to_str().unwrap();
    assert_eq!(
        world
            .run(&[
                "locate",
                "--issue-file",
                "issue.md",
                "--path",
                bare,
                "--rev",
                "v1"
            ])
            .json,
        earlier.json
    );
    git(
        &world.root,
        &[
            "clone",
            "--quiet",
            "--depth=1",
            &format!("file://{bare}"),
            "shallow",
        ],
    );
    assert_eq!(
        paths(&world.run(&["locate", "--issue-file", "issue.md", "--path", "shallow"]))[0],
        "zeppelin.py"
    );
}

#[test]
fn an_issue_on_github_needs_no_clone() {
    let world = World::new();
    world.git(&["tag", "--annotate", "--message=Release", "v1"]);
    world.git(&["mv", "calc.py", "sums.py"]);
    world.publish();
    assert_eq!(paths(&world.run(&["locate", "octo/calc#42"]))[0], "sums.py");
    assert_eq!(
        paths(&world.run(&["locate", "octo/calc", "42", "--rev", "v1"]))[0],
        "calc.py"
    );
    assert_eq!(
        paths(&world.run(&["locate", "42", "--path", "clone", "--rev", "HEAD~"]))[0],
        "calc.py"
    );
    let ran = world.run(&["locate", "octo/calc#42", "--rev", "v2"]);
    assert_has(
        &ran.expect("error", 2).complaint(),
        "has no branch or tag named v2",
    );
}

#[test]
fn odd_input_gets_an_answer_or_a_clear_error() {
    let world = World::new();
    assert_eq!(paths(&locate(&world, "?!", &[])), [""; 0]);
    assert_eq!(
        paths(&locate(
            &world,
            &format!("调用add时出错\n{}", "a/b.c:1 é ".repeat(80_000)),
            &[]
        ))[0],
        "calc.py"
    );
    assert_has(
        &locate(&world, "add", &["--rev", "nowhere"])
            .expect("error", 2)
            .complaint(),
        "no commit named nowhere",
    );
    assert_has(
        &locate(&world, " \n", &[]).expect("error", 2).complaint(),
        "it is empty",
    );
    locate(&world, "add", &["--top", "0"]).expect("error", 2);
}

#[test]
fn a_product_function_that_is_named_like_a_test_is_none() {
    let world = World::with(&[(
        "hook.py",
        "class Hook:\n    def test_connection(self):\n        return zebra()\n",
    )]);
    let symbol = &locate(&world, "zebra", &[]).json["files"][0]["symbols"][0];
    assert_eq!(
        [&symbol["name"], &symbol["kind"]],
        ["test_connection", "function"]
    );
}
