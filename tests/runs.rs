//! `runs`: looking at runs, going on with them, publishing them, and cleaning up.

use std::fs;
use std::io::Write;
use std::process::Child;

use serde_json::{Value, json};

use crate::support::github::Mishap;
use crate::support::machine::{git, is_sleeping, unique_duration, wait_until};
use crate::support::script::*;
use crate::support::server::Response;
use crate::support::{World, assert_has};

/// A run of issue 42 that has made its edits and waits for the model.
fn waiting_run(world: &World) -> Child {
    world.model.script([
        plan(&["a"]),
        Answer::Calls(vec![add_test(), fix()]),
        Answer::Never,
    ]);
    let child = world
        .command(&["run", "octo/calc#42", "--json"])
        .spawn()
        .unwrap();
    wait_until("the third request", || world.model.requests().len() == 3);
    child
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn listed(world: &World) -> Vec<Value> {
    world.run(&["runs", "list"]).json["runs"]
        .as_array()
        .unwrap()
        .clone()
}

fn run_file(world: &World, name: &str) -> std::path::PathBuf {
    world
        .root
        .join("own/runs")
        .join(listed(world)[0]["run_id"].as_str().unwrap())
        .join(name)
}

#[test]
fn a_killed_run_goes_on_from_its_base_without_the_cache_and_with_a_torn_journal() {
    let world = World::new().using("ANTHROPIC");
    let child = waiting_run(&world);
    assert_eq!(listed(&world)[0]["status"], "running");
    assert_has(
        &world
            .run(&["runs", "resume"])
            .expect("error", 2)
            .complaint(),
        "is going on now",
    );
    kill(child);
    assert_eq!(
        [&listed(&world)[0]["status"], &listed(&world)[0]["title"]],
        ["interrupted", "add() subtracts!"]
    );

    fs::File::options()
        .append(true)
        .open(run_file(&world, "journal.jsonl"))
        .unwrap()
        .write_all(b"{\"at\": \"20")
        .unwrap();
    fs::remove_dir_all(world.root.join("own/cache/repositories")).unwrap();
    let base = world.git(&["rev-parse", "HEAD"]);
    world.put("clone/later.txt", "");
    world.publish();
    world.model.script([finish(), approve()]);
    let ran = world.run(&["runs", "resume"]);
    assert_eq!(
        ran.expect("verified", 0).json["usage"]["input_tokens"],
        4000
    );
    assert_has(&world.model.prompt(0), "has been resumed");
    assert_eq!(
        git(
            &world.github.remote,
            &[
                "rev-parse",
                &format!("{}^", ran.json["branch"].as_str().unwrap())
            ]
        ),
        base
    );
    assert_eq!(
        ran.journal(&world)
            .iter()
            .filter(|event| event["event"] == "replied")
            .count(),
        4
    );

    let requests = world.github.state().requests.len();
    assert_eq!(world.run(&["runs", "resume", ran.id()]).json, ran.json);
    assert_eq!(world.github.state().requests.len(), requests);
}

#[test]
fn a_call_without_a_result_is_made_again_on_the_tree_before_it() {
    let (world, duration) = (World::new(), unique_duration());
    world.put("clone/notes.txt", "");
    world.commit();
    let line = format!("echo once >> notes.txt; sleep {duration}");
    let child = world
        .local_command(vec![plan(&["a"]), Answer::Calls(vec![fix(), shell(&line)])])
        .spawn()
        .unwrap();
    wait_until("the command runs", || is_sleeping(&duration));
    kill(child);

    world.model.script([decline("Enough.")]);
    let ran = world.finish(
        world
            .command(&["runs", "resume", "--json"])
            .env("SANDBOX_TIMEOUT", "8")
            .output()
            .unwrap(),
    );
    assert_eq!(
        ran.expect("declined", 1)
            .file("patch")
            .matches("+once")
            .count(),
        1
    );
    assert_eq!(world.model.results().len(), 3);
}

#[test]
fn another_model_takes_over_from_a_summary() {
    let mut world = World::new().using("ANTHROPIC");
    kill(waiting_run(&world));
    world = world.using("OPENAI");
    world.model.script([finish(), approve()]);
    world
        .run(&["runs", "resume", "--model", "openai/gpt-6-luna"])
        .expect("verified", 0);
    assert_has(&world.model.prompt(0), "+    return a + b");
}

#[test]
fn a_resumed_run_refuses_what_has_changed_under_it() {
    let mut world = World::new();
    kill(waiting_run(&world));
    world.model.script([]);
    world.github.state().issue["state"] = json!("closed");
    assert_has(
        &world
            .run(&["runs", "resume"])
            .expect("declined", 1)
            .complaint(),
        "is closed",
    );
    world.set("GITHUB_SERVER_URL", "http://127.0.0.1:1");
    assert_has(
        &world
            .run(&["runs", "resume"])
            .expect("error", 2)
            .complaint(),
        "the settings now name",
    );

    let checkpoint = run_file(&world, "checkpoint.json");
    for (contents, code, complaint) in [
        ("{\"version\": 2}", 2, "Upgrade Patchproof"),
        ("{\"vers", 4, "is damaged"),
    ] {
        fs::write(&checkpoint, contents).unwrap();
        assert_has(
            &world
                .run(&["runs", "resume"])
                .expect("error", code)
                .complaint(),
            complaint,
        );
    }
    assert_has(
        &world
            .run(&["runs", "show", "../nothing"])
            .expect("error", 2)
            .complaint(),
        "there is no run",
    );
}

#[test]
fn show_gives_the_stages_the_transcript_the_diff_and_the_evidence() {
    let world = World::new().using("ANTHROPIC");
    let ran = world.run_issue(good_fix(), &[]);
    let shown = world.run(&["runs", "show", &ran.id()[16..]]).json;
    for key in ["status", "pr_url", "usage", "evidence"] {
        assert_eq!(shown[key], ran.json[key], "{key}");
    }
    let stages = shown["stages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|stage| stage["usage"]["cost_usd"] != 0.0);
    let stages: Vec<_> = stages
        .map(|stage| json!([stage["stage"], stage["usage"]["input_tokens"]]))
        .collect();
    assert_eq!(
        json!(stages),
        json!([["plan", 1000], ["execute_step", 2000], ["review", 1000]])
    );
    assert_eq!(shown["diff"], ran.file("patch"));

    let text = world
        .finish(world.command(&["runs", "show"]).output().unwrap())
        .stdout;
    for part in [
        "octo/calc#42 add()",
        " s  2100 tokens, $0.0030",
        "str_replace_in_file: {",
        "\n+    return a + b",
        "\nfixed: tests/",
    ] {
        assert_has(&text, part);
    }
}

#[test]
fn publish_opens_the_pull_request_once_and_needs_no_model() {
    let mut world = World::new();
    let failed = world.run_local(vec![plan(&["a"]), finish()]);
    let kept = world.run_issue(good_fix(), &["--no-pr"]);
    world.variables.retain(|name, _| !name.starts_with("LLM_"));
    assert_has(
        &world
            .run(&["runs", "publish", failed.id()])
            .expect("declined", 1)
            .complaint(),
        "The patch is empty",
    );

    for (command, route) in [("publish", "GET /issues/42"), ("resume", "POST /pulls")] {
        let response = Response::json(403, &json!({"message": "Not now"}));
        world.github.state().mishaps.push(Mishap {
            route,
            response,
            takes_effect: false,
        });
        assert_has(
            &world
                .run(&["runs", command, kept.id()])
                .expect("error", 4)
                .complaint(),
            "Not now",
        );
    }
    for _ in 0..2 {
        let ran = world.run(&["runs", "publish", kept.id()]);
        assert_eq!(
            ran.expect("verified", 0).json["pr_url"],
            world.github.only_pull()["html_url"]
        );
    }
    assert_eq!(world.github.branches().len(), 2);
    assert_eq!(world.github.only_pull()["body"], kept.file("report"));
}

#[test]
fn publishing_an_issue_from_a_file_brings_no_unpushed_commit_along() {
    let world = World::new();
    world.commit();
    world.put("clone/calc.py", "uncommitted");
    assert_has(
        &world.run_local(good_fix()).expect("verified", 0).stderr,
        "without your uncommitted edits",
    );
    world.git(&["checkout", "--quiet", "."]);
    world
        .run(&["run", "--issue-file", "issue.md", "--path", "home"])
        .expect("error", 2);
    world.git(&["remote", "rename", "origin", "aside"]);
    assert_has(
        &world
            .run(&["runs", "publish"])
            .expect("declined", 1)
            .complaint(),
        "has no origin",
    );
    assert_eq!(world.run(&["runs", "show"]).json["status"], "verified");
    world.git(&["remote", "rename", "aside", "origin"]);
    assert_has(
        &world
            .run(&["runs", "publish"])
            .expect("declined", 1)
            .complaint(),
        "not part of trunk on GitHub",
    );
    world.publish();
    assert_eq!(
        world.run(&["runs", "publish"]).expect("verified", 0).json["branch"],
        "patchproof/change-add-subtracts"
    );
}

#[test]
fn a_run_whose_push_failed_does_not_take_a_later_runs_pull_request_for_its_own() {
    let world = World::new();
    git(
        &world.github.remote,
        &["config", "receive.hideRefs", "refs/heads/patchproof"],
    );
    let first = world.run_issue(good_fix(), &[]);
    git(
        &world.github.remote,
        &["config", "--unset", "receive.hideRefs"],
    );
    world.run_issue(good_fix(), &[]).expect("verified", 0);
    let resumed = world.run(&["runs", "resume", first.expect("error", 4).id()]);
    assert_has(
        &resumed.expect("declined", 1).complaint(),
        "already has a pull request",
    );
}

#[test]
fn two_runs_at_once_keep_their_own_patches_and_open_one_pull_request() {
    let world = World::new();
    let mut count = 0;
    world
        .model
        .think(move |request| match crate::support::model::turn(request) {
            Some(0) => plan(&["a"]),
            Some(1) => {
                count += 1;
                Answer::Calls(vec![
                    add_test(),
                    fix(),
                    write(&format!("own-{count}.txt"), ""),
                ])
            }
            Some(_) => finish(),
            None => approve(),
        });
    let children = [0, 1].map(|_| {
        world
            .command(&["run", "octo/calc#42", "--json"])
            .spawn()
            .unwrap()
    });
    let mut both = children.map(|child| world.finish(child.wait_with_output().unwrap()));
    both.sort_by_key(|ran| ran.code);
    both[0].expect("verified", 0);
    assert_eq!(
        both[1].expect("declined", 1).json["pr_url"],
        world.github.only_pull()["html_url"]
    );
    assert_ne!(both[0].json["files"], both[1].json["files"]);
    assert_eq!(
        both.map(|ran| ran.json["files"].as_array().unwrap().len()),
        [3, 3]
    );
}

#[test]
fn clean_frees_what_is_idle_and_nothing_else() {
    let mut world = World::new();
    world.set("WORKSPACE_DIR", "work");
    let own = [
        world.put("work/mine/file", "kept"),
        world.put("tmp/patchproof-notes/file", "kept"),
    ];
    let clean = |flags: &[&str]| {
        let freed = world.run(&[&["runs", "clean"], flags].concat()).json;
        ["runs", "folders"].map(|key| freed[key].as_array().unwrap().len())
    };
    let child = waiting_run(&world);
    assert_eq!(clean(&["--all"]), [0, 0]);
    kill(child);
    assert_eq!(
        (clean(&["--all", "--dry-run"]), clean(&[]), clean(&[])),
        ([1, 2], [0, 2], [0, 0])
    );

    world.model.script([finish(), approve()]);
    world.run(&["runs", "resume"]).expect("verified", 0);
    assert_eq!(
        (clean(&["--older-than", "0"]), listed(&world)),
        ([1, 1], vec![])
    );
    assert!(own.iter().all(|file| file.exists()));
}
