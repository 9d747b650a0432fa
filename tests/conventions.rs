//! Tests that a run respects a repository's customs: its pull request template, its commit style,
//! other people's pull requests, and not commenting unless it is asked to.

use serde_json::{Value, json};

use crate::support::machine::git;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

/// Fixes the issue, even if it has a pull request already, and returns the commit's message.
fn publish_and_read_commit_message(world: &World) -> String {
    let ran = world.run_issue(good_fix(), &["--force"]);
    ran.assert_status("verified", 0);
    let branch = ran.json["branch"].as_str().unwrap();
    git(&world.github.remote, &["log", "-1", "--format=%B", branch])
}

fn someone_elses_pull(number: u32, body: &str) -> Value {
    json!({
        "html_url": format!("https://github.example/{number}"),
        "body": body,
        "head": {"ref": "theirs"},
    })
}

#[track_caller]
fn only_comment(world: &World) -> String {
    let comments = world.github.state().comments.clone();
    assert_eq!(comments.len(), 1, "{comments:?}");
    comments[0]["body"].as_str().unwrap().to_owned()
}

#[test]
fn the_body_fills_in_the_template_and_ticks_no_box() {
    let template = concat!(
        "\u{feff}## Description\r\n",
        "<!-- Say why. -->\r\n",
        "Fixes #123\r\n",
        "\r\n",
        "## Problem\r\n",
        "## Screenshots\r\n",
        "Paste them here.\r\n",
        "## How was it checked?\r\n",
        "\r\n",
        "## Checklist\r\n",
        "- [x] I read the guide\r\n",
        "- [ ] Resolves octo/calc#123\r\n",
        "\r\n",
        "```release-note\r\n",
    );
    let world = World::with_files(&[(".github/PULL_REQUEST_TEMPLATE.md", template)]);

    world
        .run_issue(good_fix(), &[])
        .assert_status("verified", 0);

    let pull = world.github.only_pull();
    let body = pull["body"].as_str().unwrap();
    assert_has(body, "## Description\n\n`add` subtracted.");
    assert_has(body, "checked?\n\n**Verified.**");
    assert_has(body, "## Problem\n\nIssue #42: add() subtracts");
    assert_lacks(body, "Screenshots");
    assert_has(body, "- [ ] I read the guide");
    assert_has(body, "\nCloses #42\n");
    assert_lacks(body, "```");
    assert_lacks(body, "#123");
    assert_lacks(body, "Say why");
    assert_lacks(body, "## Summary");
}

#[test]
fn the_commit_follows_the_style_of_the_history_unless_the_settings_say_otherwise() {
    let world = World::new();
    world.write_file(
        "home/.gitconfig",
        "[user]\nname = Maintainer\nemail = maintainer@example.org\n",
    );
    for subject in ["feat: one", "fix(core): two", "docs!: three"] {
        world.git(&[
            "commit",
            "--quiet",
            "--allow-empty",
            "--signoff",
            "--message",
            subject,
        ]);
    }
    let remote = world.github.remote.to_str().unwrap();
    world.git(&["push", "--quiet", remote, "HEAD"]);

    let message = publish_and_read_commit_message(&world);

    assert!(message.starts_with("fix: make add() add\n"), "{message}");
    assert!(
        message.ends_with("\nSigned-off-by: Maintainer <maintainer@example.org>"),
        "{message}"
    );
    assert_eq!(world.github.only_pull()["title"], "fix: make add() add");

    world.write_file(
        "clone/patchproof.toml",
        "[commit]\nsign_off = false\nsubject = 'gh-{issue}: {title}'",
    );
    world.commit_and_push();

    let message = publish_and_read_commit_message(&world);

    assert!(message.starts_with("gh-42: Make add() add\n"), "{message}");
    assert_lacks(&message, "Signed-off-by");
}

#[test]
fn anyones_open_pull_request_for_the_issue_stops_a_run_unless_it_is_forced() {
    let world = World::new();

    // More than a page of pull requests mention the issue, but none of them closes it.
    world.github.state().pulls = (100..220)
        .map(|number| someone_elses_pull(number, "Fixes #420, see #42"))
        .collect();
    let ran = world.run_issue(vec![plan(&["a"])], &["--dry-run"]);
    ran.assert_status("planned", 0);

    let closing_pull = someone_elses_pull(7, "This resolves #42.");
    world.github.state().pulls.push(closing_pull);
    let ran = world.run_issue(vec![], &["--no-pr", "--comment"]);
    ran.assert_status("declined", 1);
    assert_has(&ran.reason_and_hint(), "https://github.example/7");
    assert_eq!(world.github.state().comments.len(), 0);

    let ran = world.run_issue(good_fix(), &["--force"]);
    ran.assert_status("verified", 0);
}

#[test]
fn the_comment_flag_keeps_one_comment_with_the_latest_question_or_findings() {
    let world = World::new();

    // Without the flag, nothing is posted.
    let ran = world.run_issue(vec![decline("Which?")], &[]);
    ran.assert_status("declined", 1);
    assert_eq!(world.github.state().comments.len(), 0);

    // The model asks a question. A zero-width space keeps its mention from notifying anyone.
    let ran = world.run_issue(vec![decline("Should it round, @octo?")], &["--comment"]);
    ran.assert_status("declined", 1);
    assert_has(&only_comment(&world), "Should it round, @\u{200b}octo?");

    // The patch breaks a test.
    let breaking = cycle(vec![replace("calc.py", "a * 2", "a * 3")], approve());
    let ran = world.run_issue(breaking, &["--comment", "--max-retries", "1"]);
    ran.assert_status("failed", 1);
    assert_has(
        &only_comment(&world),
        "uses the wrong operator.\n\nIts attempt left `tests/test_calc.py",
    );

    // The run reaches a limit.
    let ran = world.run_issue(good_fix(), &["--comment", "--max-turns", "1"]);
    ran.assert_status("failed", 1);
    assert_has(
        &only_comment(&world),
        "It stopped, as the model has had all",
    );

    // Posted with an owner's token, that comment must not come back as a maintainer's words.
    world.github.state().comments[0]["author_association"] = json!("OWNER");
    world.run_issue(vec![decline("No.")], &[]);
    assert_lacks(&world.model.prompt(0), "role=\"maintainer\"");
}
