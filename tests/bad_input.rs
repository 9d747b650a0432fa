//! Each mistake gets one message, a next step and its exit status, and costs no token.

use crate::support::{Ran, World, assert_has};

const LOCAL: &[&str] = &["run", "--issue-file", "issue.md", "--path", "clone"];

#[track_caller]
fn check(ran: &Ran, code: i32, complaint: &str) {
    assert_has(&ran.expect("error", code).complaint(), complaint);
    assert_eq!(
        ran.stderr
            .lines()
            .filter(|line| line.starts_with("error: "))
            .count(),
        1,
        "{}",
        ran.stderr
    );
}

#[test]
fn wrong_arguments() {
    let world = World::new();
    world.put("plain/file", "");
    world.put("empty.md", "\n<!-- only a template -->\n");
    crate::support::machine::git(&world.root, &["init", "--quiet", "unborn"]);
    for (arguments, complaint) in [
        (&[][..], "no issue was given"),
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
    ] {
        check(&world.run(&[&["run"], arguments].concat()), 2, complaint);
    }
}

#[test]
fn an_unknown_issue_or_repository() {
    let world = World::new();
    check(
        &world.run(&["run", "octo/calc#7"]),
        4,
        "cannot read the issue octo/calc#7: GitHub answered 404",
    );
    check(
        &world.run(&["run", "octo/none#7"]),
        4,
        "A private repository needs a GITHUB_TOKEN",
    );
}

#[test]
fn bad_credentials_are_named_and_never_shown() {
    let mut world = World::new();
    world.set("GITHUB_TOKEN", "ghp_not_the_token");
    check(
        &world.run(&["run", "octo/calc#42"]),
        4,
        "Set GITHUB_TOKEN to a valid token",
    );
    world.set("LLM_API_KEY", "sk-not-the-key");
    check(
        &world.run(LOCAL),
        4,
        "Incorrect API key provided: [redacted] Check LLM_API_KEY.",
    );
    world.set("LLM_API_KEY", "sk-with a space");
    check(&world.run(LOCAL), 2, "LLM_API_KEY holds a space");
    world.variables.retain(|name, _| !name.starts_with("LLM_"));
    check(&world.run(LOCAL), 2, "no model is set up");
}

#[test]
fn broken_variables() {
    for (name, value, complaint) in [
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
        world.set(name, value);
        check(&world.run(LOCAL), 2, complaint);
    }
}

#[test]
fn broken_settings_files() {
    let world = World::new();
    for (contents, complaint) in [
        ("model = ", "line 1"),
        ("\nmodle = 'a/b'", "line 2: unknown field `modle`"),
        ("sandbox = 'chroot'", "unknown variant `chroot`"),
        ("version = 2\nnovelty = 1", "Upgrade Patchproof"),
    ] {
        world.put("own/config.toml", contents);
        check(&world.run(LOCAL), 2, complaint);
    }
    world.put("own/config.toml", "");
    for (contents, complaint) in [
        ("sandbox = 'none'", "unknown field `sandbox`"),
        ("test_paths = ['[']", "glob"),
        ("test = ''", "is empty"),
    ] {
        world.put("clone/patchproof.toml", contents);
        world.commit();
        check(&world.run(LOCAL), 2, complaint);
    }
}

#[test]
fn a_project_in_another_language() {
    let world = World::with(&[("main.zig", "")]);
    world.git(&["rm", "--quiet", "-r", "calc.py", "tests"]);
    world.commit();
    check(&world.run(LOCAL), 4, "no runner finds a project");
}

#[test]
fn a_home_that_cannot_be_made() {
    let mut world = World::new();
    world.put("own/runs", "a file in the folder's place");
    check(&world.run(LOCAL), 4, "set PATCHPROOF_HOME");
    world.variables.retain(|name, _| !name.ends_with("HOME"));
    check(&world.run(LOCAL), 2, "HOME is not set");
}
