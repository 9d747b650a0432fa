//! Tests `runs publish`, and that several runs of one issue open only one pull request.

use serde_json::json;

use crate::support::github::InjectedResponse;
use crate::support::http_server::Response;
use crate::support::machine::git;
use crate::support::model::turn_number;
use crate::support::script::*;
use crate::support::{World, assert_has};

#[test]
fn it_opens_the_pull_request_once_and_needs_no_model() {
    let mut world = World::new();
    let empty_run = world.run_local(vec![plan(&["a"]), finish_step()]);
    let verified_run = world.run_issue(good_fix(), &["--no-pr"]);
    world.variables.retain(|name, _| !name.starts_with("LLM_"));

    let ran = world.run(&["runs", "publish", empty_run.run_id()]);
    ran.assert_status("declined", 1);
    assert_has(&ran.reason_and_hint(), "The patch is empty");

    // GitHub refuses once before the push, and once after it when the run is resumed.
    for (command, route) in [("publish", "GET /issues/42"), ("resume", "POST /pulls")] {
        world
            .github
            .state()
            .injected_responses
            .push(InjectedResponse {
                route,
                response: Response::json(403, &json!({"message": "Not now"})),
                takes_effect: false,
            });

        let ran = world.run(&["runs", command, verified_run.run_id()]);

        ran.assert_status("error", 4);
        assert_has(&ran.reason_and_hint(), "Not now");
    }

    for _ in 0..2 {
        let ran = world.run(&["runs", "publish", verified_run.run_id()]);

        ran.assert_status("verified", 0);
        assert_eq!(ran.json["pr_url"], world.github.only_pull()["html_url"]);
    }
    assert_eq!(world.github.branches().len(), 2);
    assert_eq!(
        world.github.only_pull()["body"],
        verified_run.read_output_file("report")
    );
}

#[test]
fn publishing_an_issue_from_a_file_brings_no_unpushed_commit_along() {
    let world = World::new();
    world.commit();
    world.write_file("clone/calc.py", "uncommitted");
    let ran = world.run_local(good_fix());
    ran.assert_status("verified", 0);
    assert_has(&ran.stderr, "without your uncommitted edits");
    world.git(&["checkout", "--quiet", "."]);

    // A command that fails before it starts must not take the place of the latest run.
    let ran = world.run(&["run", "--issue-file", "issue.md", "--path", "home"]);
    ran.assert_status("error", 2);

    // With no origin there is nowhere to publish, but the run keeps its status.
    world.git(&["remote", "rename", "origin", "aside"]);
    let ran = world.run(&["runs", "publish"]);
    ran.assert_status("declined", 1);
    assert_has(&ran.reason_and_hint(), "has no origin");
    assert_eq!(world.run(&["runs", "show"]).json["status"], "verified");
    world.git(&["remote", "rename", "aside", "origin"]);

    // The run's base has not been pushed.
    let ran = world.run(&["runs", "publish"]);
    ran.assert_status("declined", 1);
    assert_has(&ran.reason_and_hint(), "not part of trunk on GitHub");

    world.commit_and_push();
    let ran = world.run(&["runs", "publish"]);
    ran.assert_status("verified", 0);
    assert_eq!(ran.json["branch"], "patchproof/change-add-subtracts");
}

#[test]
fn a_run_whose_push_failed_does_not_claim_a_later_runs_pull_request() {
    let world = World::new();
    let remote = &world.github.remote;
    // Git refuses a push to a hidden ref.
    git(
        remote,
        &["config", "receive.hideRefs", "refs/heads/patchproof"],
    );
    let first = world.run_issue(good_fix(), &[]);
    first.assert_status("error", 4);
    git(remote, &["config", "--unset", "receive.hideRefs"]);
    world
        .run_issue(good_fix(), &[])
        .assert_status("verified", 0);

    let resumed = world.run(&["runs", "resume", first.run_id()]);

    resumed.assert_status("declined", 1);
    assert_has(&resumed.reason_and_hint(), "already has a pull request");
}

#[test]
fn two_runs_at_once_keep_separate_patches_and_open_one_pull_request() {
    // Each run gets the fix, its test, and one file that the other run does not have.
    let world = World::new();
    let mut run_number = 0;
    world
        .model
        .answer_with(move |request| match turn_number(request) {
            Some(0) => plan(&["a"]),
            Some(1) => {
                run_number += 1;
                let unique_file = write(&format!("own-{run_number}.txt"), "");
                Answer::Calls(vec![add_test(), fix(), unique_file])
            }
            Some(_) => finish_step(),
            None => approve(),
        });
    let start = || {
        let mut command = world.command(&["run", "octo/calc#42", "--json"]);
        command.spawn().unwrap()
    };

    let children = [start(), start()];
    let mut results = children.map(|child| world.check_output(child.wait_with_output().unwrap()));

    results.sort_by_key(|ran| ran.exit_code);
    let [winner, loser] = results;
    winner.assert_status("verified", 0);
    loser.assert_status("declined", 1);
    assert_eq!(loser.json["pr_url"], world.github.only_pull()["html_url"]);
    assert_ne!(winner.json["files"], loser.json["files"]);
    assert_eq!(winner.json["files"].as_array().unwrap().len(), 3);
    assert_eq!(loser.json["files"].as_array().unwrap().len(), 3);
}

#[test]
fn a_later_verification_does_not_hide_the_newest_run() {
    let world = World::new();
    let verified_run = world.run_issue(good_fix(), &["--no-pr"]);
    world.run(&["verify", "--path", "clone"]);

    let ran = world.run(&["runs", "publish"]);

    ran.assert_status("verified", 0);
    assert_eq!(ran.run_id(), verified_run.run_id());
}
