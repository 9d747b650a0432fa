//! Checks that each mistake of a user gets one message, a next step and the right exit status.
//!
//! The fake model has no script in these tests, so a run that spends a token fails its test.

use crate::support::machine::git;
use crate::support::{CommandResult, World, assert_has};

const RUN_ISSUE_FILE: &[&str] = &["run", "--issue-file", "issue.md", "--path", "clone"];

/// Asserts that the command ended with `code` and exactly one error, which contains `message`.
#[track_caller]
fn assert_error(ran: &CommandResult, code: i32, message: &str) {
    ran.assert_status("error", code);
    assert_has(&ran.reason_and_hint(), message);
    let errors = ran
        .stderr
        .lines()
        .filter(|line| line.starts_with("error: "));
    assert_eq!(errors.count(), 1, "{}", ran.stderr);
}

#[test]
fn wrong_arguments_are_usage_errors() {
    let world = World::new();
    world.write_file("plain/file", "");
    world.write_file("empty.md", "\n<!-- only a template -->\n");
    git(&world.root, &["init", "--quiet", "unborn"]);

    // Each row has the arguments of `run`, and a part of the message.
    let cases: [(&[&str], &str); _] = [
        (&[], "no issue was given"),
        (&["--frobnicate"], "unexpected argument"),
        (&["banana"], "does not name an issue"),
        (&["octo/calc#0"], "does not name an issue"),
        (&["42"], "of which repository?"),
        (&["octo/calc#42", "--repo", "a/b"], "but --repo is a/b"),
        (
            &["--repo", "../..", "--issue", "1"],
            "not a repository's name",
        ),
        (
            &["octo/calc#42", "--path", "plain"],
            "is not a git repository",
        ),
        (
            &["octo/calc#42", "--path", "issue.md"],
            "is not a git repository",
        ),
        (&["octo/calc#42", "--base", "no..such"], "no branch named"),
        (
            &["octo/calc#42", "--base", "absent"],
            "no branch named absent",
        ),
        (&["octo/calc#42", "--model", "gpt"], "PROVIDER/NAME"),
        (&["octo/calc#42", "--max-cost", "NaN"], "above 0"),
        (&["--issue-file", "absent.md"], "cannot use absent.md"),
        (&["--issue-file", "empty.md"], "it is empty"),
        (&["--issue-file", "issue.md"], "is not a git repository"),
        (
            &["--issue-file", "issue.md", "--path", "unborn"],
            "no commit named HEAD",
        ),
    ];
    for (arguments, message) in cases {
        let ran = world.run(&[&["run"], arguments].concat());

        assert_error(&ran, 2, message);
    }
}

#[test]
fn an_unknown_issue_or_repository_is_reported() {
    let world = World::new();

    let ran = world.run(&["run", "octo/calc#7"]);
    assert_error(
        &ran,
        4,
        "cannot read the issue octo/calc#7: GitHub answered 404",
    );

    let ran = world.run(&["run", "octo/none#7"]);
    assert_error(&ran, 4, "A private repository needs a GITHUB_TOKEN");
}

#[test]
fn bad_credentials_are_named_and_never_shown() {
    let mut world = World::new();

    world.set_variable("GITHUB_TOKEN", "ghp_not_the_token");
    let ran = world.run(&["run", "octo/calc#42"]);
    assert_error(&ran, 4, "Set GITHUB_TOKEN to a valid token");

    // The fake model, like real ones, repeats a wrong key in its answer.
    world.set_variable("LLM_API_KEY", "sk-not-the-key");
    let ran = world.run(RUN_ISSUE_FILE);
    assert_error(
        &ran,
        4,
        "Incorrect API key provided: [redacted] Check LLM_API_KEY.",
    );

    world.set_variable("LLM_API_KEY", "sk-with a space");
    let ran = world.run(RUN_ISSUE_FILE);
    assert_error(&ran, 2, "LLM_API_KEY holds a space");

    world.variables.retain(|name, _| !name.starts_with("LLM_"));
    let ran = world.run(RUN_ISSUE_FILE);
    assert_error(&ran, 2, "no model is set up");
}

#[test]
fn a_variable_with_a_bad_value_is_a_usage_error() {
    // Each row has a variable, its value, and a part of the message.
    for (name, value, message) in [
        ("MAX_RETRIES", "many", "whole number"),
        ("MAX_TOKENS", "-1", "whole number"),
        ("SANDBOX_TIMEOUT", "0", "from 1 up"),
        ("LLM_BASE_URL", "localhost:8080", "not a usable URL"),
        ("LLM_BASE_URL", "", "needs LLM_BASE_URL"),
        (
            "GITHUB_SERVER_URL",
            "http://me:secret@127.0.0.1:1",
            "no user or password",
        ),
    ] {
        let mut world = World::new();
        world.set_variable(name, value);

        let ran = world.run(RUN_ISSUE_FILE);

        assert_error(&ran, 2, message);
    }
}

#[test]
fn a_broken_settings_file_is_a_usage_error() {
    let world = World::new();

    // Each row has the user's settings, and a part of the message.
    for (contents, message) in [
        ("model = ", "line 1"),
        ("\nmodle = 'a/b'", "line 2: unknown field `modle`"),
        ("sandbox = 'chroot'", "unknown variant `chroot`"),
        ("version = 2\nnovelty = 1", "Upgrade Patchproof"),
    ] {
        world.write_file("patchproof-home/config.toml", contents);

        let ran = world.run(RUN_ISSUE_FILE);

        assert_error(&ran, 2, message);
    }
    world.write_file("patchproof-home/config.toml", "");

    // Each row has the repository's settings, and a part of the message.
    for (contents, message) in [
        ("sandbox = 'none'", "unknown field `sandbox`"),
        ("test_paths = ['[']", "glob"),
        ("test = ''", "is empty"),
    ] {
        world.write_file("clone/patchproof.toml", contents);
        world.commit();

        let ran = world.run(RUN_ISSUE_FILE);

        assert_error(&ran, 2, message);
    }
}

#[test]
fn a_project_that_no_runner_knows_is_an_error() {
    let world = World::with_files(&[("main.zig", "")]);
    world.git(&["rm", "--quiet", "-r", "calc.py", "tests"]);
    world.commit();

    let ran = world.run(RUN_ISSUE_FILE);

    assert_error(&ran, 4, "no runner finds a project");
}

#[test]
fn a_home_folder_that_cannot_be_made_or_found_is_reported() {
    let mut world = World::new();

    world.write_file("patchproof-home/runs", "a file in the folder's place");
    let ran = world.run(RUN_ISSUE_FILE);
    assert_error(&ran, 4, "set PATCHPROOF_HOME");

    world.variables.retain(|name, _| !name.ends_with("HOME"));
    let ran = world.run(RUN_ISSUE_FILE);
    assert_error(&ran, 2, "HOME is not set");
}
