//! Being a good guest: a repository's template and commit style, other people's pull requests, and `--comment`.

use serde_json::json;

use crate::support::machine::git;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

fn published_message(world: &World) -> String {
    world.put(
        "home/.gitconfig",
        "[user]\nname = Maintainer\nemail = maintainer@example.org\n",
    );
    let ran = world.run_issue(good_fix(), &["--force"]);
    git(
        &world.github.remote,
        &[
            "log",
            "-1",
            "--format=%B",
            ran.expect("verified", 0).json["branch"].as_str().unwrap(),
        ],
    )
}

#[test]
fn the_body_fills_the_template_and_ticks_nothing() {
    let template = "\u{feff}## Description\r\n<!-- Say why. -->\r\nFixes #123\r\n\r\n## How was it tested?\r\n\r\n## Checklist\r\n- [ ] I read the guide\r\n";
    let world = World::with(&[(".github/PULL_REQUEST_TEMPLATE.md", template)]);
    world.run_issue(good_fix(), &[]).expect("verified", 0);
    let body = world.github.only_pull()["body"]
        .as_str()
        .unwrap()
        .to_owned();
    for part in [
        "## Description\n\n`add` subtracted.",
        "tested?\n\n**Verified.**",
        "- [ ] I read the guide",
        "\nCloses #42\n",
    ] {
        assert_has(&body, part);
    }
    ["#123", "Say why", "## Summary"]
        .iter()
        .for_each(|part| assert_lacks(&body, part));
}

#[test]
fn the_commit_follows_the_history_unless_the_settings_say_otherwise() {
    let world = World::new();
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
    world.git(&[
        "push",
        "--quiet",
        world.github.remote.to_str().unwrap(),
        "HEAD",
    ]);
    let message = published_message(&world);
    assert!(message.starts_with("fix: make add() add\n"), "{message}");
    assert!(
        message.ends_with("\nSigned-off-by: Maintainer <maintainer@example.org>"),
        "{message}"
    );
    assert_eq!(world.github.only_pull()["title"], "fix: make add() add");

    world.put(
        "clone/patchproof.toml",
        "[commit]\nsign_off = false\nsubject = 'gh-{issue}: {title}'",
    );
    world.publish();
    let message = published_message(&world);
    assert!(
        message.starts_with("gh-42: Make add() add\n") && !message.contains("Signed-off-by"),
        "{message}"
    );
}

#[test]
fn anyones_open_pull_request_for_the_issue_stops_a_run_unless_it_is_forced() {
    let world = World::new();
    let pull = |number: u32, body: &str| json!({"html_url": format!("https://github.example/{number}"), "body": body, "head": {"ref": "theirs"}});
    world.github.state().pulls = (100..220)
        .map(|number| pull(number, "Fixes #420, see #42"))
        .collect();
    world
        .run_issue(vec![plan(&["a"])], &["--dry-run"])
        .expect("planned", 0);
    world
        .github
        .state()
        .pulls
        .push(pull(7, "This resolves #42."));
    assert_has(
        &world
            .run_issue(vec![], &["--no-pr", "--comment"])
            .expect("declined", 1)
            .complaint(),
        "https://github.example/7",
    );
    assert_eq!(world.github.state().comments.len(), 0);
    world
        .run_issue(good_fix(), &["--force"])
        .expect("verified", 0);
}

#[test]
fn comment_leaves_one_comment_with_the_question_or_the_findings() {
    let world = World::new();
    let comments = || {
        world
            .github
            .state()
            .comments
            .iter()
            .map(|own| own["body"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    world
        .run_issue(vec![decline("Which?")], &[])
        .expect("declined", 1);
    assert_eq!(comments().len(), 0);

    let breaking = cycle(vec![replace("calc.py", "a * 2", "a * 3")], approve());
    for (script, flags, status, words) in [
        (
            vec![decline("Should it round, @octo?")],
            &[][..],
            "declined",
            "Should it round, @\u{200b}octo?",
        ),
        (
            breaking,
            &["--max-retries", "1"],
            "failed",
            "uses the wrong operator.\n\nIts attempt left `tests/test_calc.py",
        ),
        (
            good_fix(),
            &["--max-turns", "1"],
            "failed",
            "It stopped, as the model has had all",
        ),
    ] {
        world
            .run_issue(script, &[&["--comment"], flags].concat())
            .expect(status, 1);
        assert_eq!(comments().len(), 1);
        assert_has(&comments()[0], words);
    }
    world.github.state().comments[0]["author_association"] = json!("OWNER");
    world.run_issue(vec![decline("No.")], &[]);
    assert_lacks(&world.model.prompt(0), "role=\"maintainer\"");
}
