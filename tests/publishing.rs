//! The commit, the push and the pull request.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::github::Mishap;
use crate::support::machine::git;
use crate::support::script::*;
use crate::support::server::Response;
use crate::support::{World, assert_has, assert_lacks};

const BRANCH: &str = "patchproof/fix-42-add-subtracts";

#[test]
fn the_pull_request_holds_the_tested_tree_and_its_evidence() {
    let world = World::new();
    world.put(
        "home/.gitconfig",
        "[user]\nname = Maintainer\nemail = maintainer@example.org\n",
    );
    let ran = world.run_issue(good_fix(), &[]);
    ran.expect("verified", 0);

    let pull = world.github.only_pull();
    assert_eq!(
        (&ran.json["pr_url"], &ran.json["branch"]),
        (&pull["html_url"], &json!(BRANCH))
    );
    assert_eq!(
        [&pull["title"], &pull["base"], &pull["draft"]],
        [&json!("Make add() add"), &json!("trunk"), &json!(false)]
    );
    let body = pull["body"].as_str().unwrap();
    let row =
        format!("| **fixed** | `{REGRESSION_TEST}` | fails: `AssertionError: -1 != 5` | passes |");
    for part in [
        "`add` subtracted.",
        "- `calc.py`\n",
        &row,
        "cost unknown: 4000 tokens in",
        "\nCloses #42\n",
    ] {
        assert_has(body, part);
    }
    assert_eq!(body, ran.file("report"));

    let remote = |arguments: &[&str]| git(&world.github.remote, arguments);
    assert_eq!(
        remote(&["log", "--format=%s, %an", &format!("trunk..{BRANCH}")]),
        "Make add() add, Maintainer"
    );
    world.git(&["apply", "--index", ran.json["patch"].as_str().unwrap()]);
    assert_eq!(
        remote(&["rev-parse", &format!("{BRANCH}^{{tree}}")]),
        world.git(&["write-tree"])
    );
    assert_eq!(remote(&["fsck", "--strict"]), "");
}

#[test]
fn neither_uncommitted_nor_unpushed_work_reaches_it() {
    let world = World::new();
    world.put("clone/unpushed.txt", "private");
    world.commit();
    world.put("clone/calc.py", "uncommitted");
    world.run_issue(good_fix(), &[]).expect("verified", 0);
    assert_eq!(
        git(
            &world.github.remote,
            &["diff", "--name-only", "trunk", BRANCH]
        ),
        format!("calc.py\n{TESTS}")
    );
}

#[test]
fn it_starts_from_the_remote_when_the_clone_is_behind_or_shallow() {
    let world = World::new();
    world.publish();
    std::fs::remove_dir_all(&world.clone).unwrap();
    git(
        &world.root,
        &[
            "clone",
            "--quiet",
            "--depth=1",
            &format!("file://{}", world.github.remote.display()),
            "clone",
        ],
    );
    git(
        &world.root,
        &["clone", "--quiet", "github/octo/calc.git", "other"],
    );
    git(
        &world.root.join("other"),
        &["commit", "--quiet", "--allow-empty", "--message=Newer"],
    );
    git(&world.root.join("other"), &["push", "--quiet"]);
    world.run_issue(good_fix(), &[]).expect("verified", 0);
    assert_eq!(
        git(
            &world.github.remote,
            &["log", "-1", "--format=%s", &format!("{BRANCH}^")]
        ),
        "Newer"
    );
}

#[test]
fn base_names_the_branch_to_start_from_and_merge_into() {
    let world = World::new();
    world.git(&["switch", "--quiet", "--create", "release/1"]);
    world.publish();
    world
        .run_issue(good_fix(), &["--base", "release/1"])
        .expect("verified", 0);
    assert_eq!(world.github.only_pull()["base"], "release/1");
    assert_eq!(
        git(&world.github.remote, &["rev-parse", &format!("{BRANCH}^")]),
        world.git(&["rev-parse", "HEAD"])
    );
}

#[test]
fn someone_elses_branch_of_the_same_name_is_left_alone() {
    let world = World::new();
    world.git(&["switch", "--quiet", "--create", BRANCH]);
    world.publish();
    let ran = world.run_issue(good_fix(), &[]);
    assert_eq!(
        ran.expect("verified", 0).json["branch"],
        format!("{BRANCH}-2")
    );
    assert_eq!(
        git(&world.github.remote, &["rev-parse", BRANCH]),
        world.git(&["rev-parse", "HEAD"])
    );
}

#[test]
fn one_issue_gives_one_pull_request() {
    let world = World::new();
    let first = world.run_issue(good_fix(), &[]);
    let second = world.run_issue(vec![], &[]);
    assert_has(
        &second.expect("declined", 1).complaint(),
        "already has a pull request",
    );
    assert_eq!(second.json["pr_url"], first.json["pr_url"]);
}

#[test]
fn a_pull_request_opened_during_the_run_is_not_duplicated() {
    let world = World::new();
    let mut script = good_fix();
    let other = json!({"html_url": "https://github.example/7", "head": {"ref": BRANCH}});
    let state = world.github.shared_state();
    script.insert(
        1,
        Answer::Meanwhile(Box::new(move || state.lock().unwrap().pulls.push(other))),
    );
    let ran = world.run_issue(script, &[]);
    assert_has(
        &ran.expect("declined", 1).complaint(),
        "https://github.example/7",
    );
    assert_eq!(world.github.branches(), ["trunk"]);
    assert_has(&ran.file("patch"), "a + b");
}

#[test]
fn a_server_error_never_opens_two() {
    for takes_effect in [true, false] {
        let world = World::new();
        let response = Response::json(502, &json!({"message": "Bad gateway"}));
        world.github.state().mishaps.push(Mishap {
            route: "POST /pulls",
            response,
            takes_effect,
        });
        let ran = world.run_issue(good_fix(), &[]);
        assert_eq!(
            ran.expect("verified", 0).json["pr_url"],
            world.github.only_pull()["html_url"]
        );
        let posts = world
            .github
            .state()
            .requests
            .iter()
            .filter(|route| *route == "POST /pulls")
            .count();
        assert_eq!(posts, if takes_effect { 1 } else { 2 });
    }
}

#[test]
fn a_refused_push_keeps_the_patch() {
    let world = World::new();
    git(
        &world.github.remote,
        &["config", "receive.hideRefs", "refs/heads/patchproof"],
    );
    let ran = world.run_issue(good_fix(), &[]);
    assert_has(
        &ran.expect("error", 4).complaint(),
        "refused patchproof/fix-42",
    );
    assert_has(&ran.file("patch"), "a + b");
    assert!(world.github.state().pulls.is_empty());
}

#[test]
fn drafts_can_be_turned_off_and_need_not_be_supported() {
    let world = World::new();
    world.put("own/config.toml", "drafts = false");
    let ran = world.run_issue(cycle(vec![fix()], approve()), &[]);
    assert_has(&ran.expect("unverified", 3).complaint(), "`drafts` is off");
    assert_eq!(world.github.branches(), ["trunk"]);

    world.put("own/config.toml", "");
    world.github.state().refuses_drafts = true;
    world
        .run_issue(cycle(vec![fix()], approve()), &[])
        .expect("unverified", 3);
    assert_eq!(
        world.github.only_pull()["title"],
        "[Unverified] Make add() add"
    );
}

#[test]
fn confirm_shows_the_diff_and_only_yes_publishes() {
    let world = World::new();
    for (answer, pulls) in [("", 0), ("n\n", 0), ("Y\n", 1)] {
        world.model.script(good_fix());
        let mut command = world.command(&["run", "octo/calc#42", "--confirm", "--json"]);
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(answer.as_bytes())
            .unwrap();
        let ran = world.finish(child.wait_with_output().unwrap());
        assert_has(
            ran.expect("verified", 0)
                .stderr
                .split("] publish")
                .nth(1)
                .unwrap(),
            "\n+    return a + b\n",
        );
        assert_eq!(
            (
                world.github.branches().len() - 1,
                world.github.state().pulls.len()
            ),
            (pulls, pulls)
        );
    }
}

#[test]
fn the_models_and_the_tests_words_stay_text() {
    let world = World::new();
    let loud =
        "@everyone fixes #7, closes https://github.com/octo/calc/issues/8 <img src=x> | [a](b)";
    let test = (
        "test_add",
        &*format!("self.assertTrue(calc.add(2, 3) == 5, '{loud} `')"),
    );
    let summary = format!(
        "{loud}\n## Evidence\nSigned-off-by: Someone\n{}",
        "*".repeat(100_000)
    );
    let review =
        json!({"verdict": "APPROVED", "feedback": "", "title": loud.repeat(9), "summary": summary});
    let script = cycle(
        vec![tests(&[TEST_DOUBLE, test]), fix()],
        Answer::Calls(vec![("submit_review", review)]),
    );
    world.run_issue(script, &[]).expect("verified", 0);

    let pull = world.github.only_pull();
    let (title, body) = (
        pull["title"].as_str().unwrap(),
        pull["body"].as_str().unwrap(),
    );
    let message = git(&world.github.remote, &["log", "-1", "--format=%B", BRANCH]);
    for live in ["@everyone", "#7", "https://"] {
        assert_lacks(&[title, body, &message].join("\n"), live);
    }
    assert_lacks(&message, "\nSigned-off-by");
    assert_has(body, r"\<img src=x\> \| \[a\](b)");
    assert_eq!(body.matches("\n## Evidence").count(), 1);
}
