//! Tests the GitHub Action against the fake services.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::open_pull_request;
use super::runner::{read_project_file, run_action};
use crate::support::machine::{fetched_tool, git, stdout_of};
use crate::support::script::*;
use crate::support::serve::label_payload;
use crate::support::{World, assert_has, assert_lacks};
use crate::verify::{write_refactoring, write_regression};

#[test]
fn a_label_gives_a_pull_request_which_verify_then_confirms() {
    let world = World::new();
    let mut event = label_payload(42);
    // If any step let a shell expand the title, it would create the file `ran`.
    event["issue"]["title"] = json!("$(touch ran) `touch ran`\"; touch ran");
    world.model.set_script(good_fix());

    let job = run_action(&world, &[("model", "local/named")], &event);

    assert_eq!(job.code, 0);
    assert_has(
        &job.outputs,
        "status=verified\npr-url=https://github.example/octo/calc/pull/43\n",
    );
    assert_has(&world.model.prompt(0), "$(touch ran)");
    assert_eq!(world.model.requests()[0]["model"], "named");
    assert!(!world.clone.join("ran").exists());

    // Verifying needs no right to push.
    world.github.state().read_only = true;
    let event = json!({"pull_request": {"number": 43}});

    let job = run_action(&world, &[("command", "verify")], &event);

    assert_eq!(job.code, 0, "{}", job.outputs);
    assert!(
        job.outputs.starts_with("status=verified"),
        "{}",
        job.outputs
    );
    assert_has(&job.outputs, "| **fixed** |");
}

#[test]
fn a_label_from_someone_who_cannot_write_or_a_wrong_input_fails_the_job() {
    let world = World::new();
    let mut event = label_payload(42);
    event["sender"]["login"] = json!("reader");

    let job = run_action(&world, &[], &event);

    assert_eq!(job.code, 1, "{}", job.outputs);
    assert!(
        job.outputs.starts_with("status=declined"),
        "{}",
        job.outputs
    );

    for wrong_input in [("command", "skills"), ("number", "42; true")] {
        let job = run_action(&world, &[wrong_input], &event);

        assert_eq!(job.code, 2, "{wrong_input:?}");
        assert_eq!(job.outputs, "", "{wrong_input:?}");
    }
}

#[test]
fn an_unverified_change_fails_the_job_only_if_a_requirement_was_chosen() {
    let world = World::new();
    write_refactoring(&world);
    open_pull_request(&world, "Tidy up", &[]);
    let event = json!({"pull_request": {"number": 43}});
    let exit_code = |require| {
        run_action(
            &world,
            &[("command", "verify"), ("require", require)],
            &event,
        )
        .code
    };

    assert_eq!(
        [exit_code(""), exit_code("no-worse"), exit_code("fixed")],
        [0, 0, 3]
    );

    world.write_file("clone/patchproof.toml", "require = 'fixed'");
    world.commit_and_push();
    assert_eq!(exit_code(""), 3);
}

#[test]
fn a_forks_regression_fails_the_job_with_a_summary_and_an_annotation() {
    let world = World::new();
    write_regression(&world);
    open_pull_request(&world, "Triple", &[]);
    world.github.state().read_only = true;
    let inputs = [
        ("command", "verify"),
        ("require", "no-worse"),
        ("check", "true"),
    ];

    let job = run_action(&world, &inputs, &json!({"pull_request": {"number": 43}}));

    assert_eq!(job.code, 1, "{}", job.log);
    assert_eq!(job.outputs.matches("| **broken** |").count(), 1);
    // The runner obeys a command only after the line that ends the pause.
    let pause = job
        .log
        .lines()
        .find_map(|line| line.strip_prefix("::stop-commands::"));
    let expected = format!("::{}::\n::error file={TEST_FILE},line=8,", pause.unwrap());
    assert_has(&job.log, &expected);
}

#[test]
fn a_push_fills_the_cache_for_a_pull_request_on_another_runner() {
    let settings = "setup = 'echo installed'";
    let mut world = World::with_files(&[("patchproof.toml", settings)]);
    let base = world.git(&["rev-parse", "HEAD"]);
    world.set_variable("RUNNER_ENVIRONMENT", "github-hosted");
    world.set_variable("RUNNER_ARCH", "X64");
    world.set_variable("GITHUB_SHA", &base);
    world.set_variable("GITHUB_EVENT_NAME", "push");

    let push_job = run_action(&world, &[("command", "test")], &json!({}));

    assert_eq!(push_job.code, 0, "{}", push_job.log);
    assert_has(&push_job.log, "setting up");
    assert_has(&push_job.used_actions.join(" "), "actions/cache/save@");

    // The next runner has only what the archive holds, and a fresh checkout.
    let folder = &push_job.context["steps.cache.outputs.folder"];
    let tar = |mode| {
        stdout_of(
            world
                .program("tar")
                .args(["--posix", mode, "../cache.tar", "-P", folder]),
        )
    };
    tar("-cf");
    fs::remove_dir_all(world.root.join("patchproof-home")).unwrap();
    tar("-xf");
    write_refactoring(&world);
    open_pull_request(&world, "Tidy up", &[]);
    fs::remove_dir_all(&world.clone).unwrap();
    git(
        &world.root,
        &[
            "clone",
            "--quiet",
            world.github.remote.to_str().unwrap(),
            "clone",
        ],
    );
    world.git(&[
        "remote",
        "set-url",
        "origin",
        "https://github.com/octo/calc",
    ]);
    world.set_variable("GITHUB_SHA", "the-merge-commit");
    world.set_variable("GITHUB_EVENT_NAME", "pull_request");
    let event = json!({"pull_request": {"number": 43, "base": {"sha": base}}});

    let job = run_action(&world, &[("command", "verify")], &event);

    assert_eq!(job.code, 0, "{}", job.log);
    let key = "steps.cache.outputs.key";
    assert_eq!(job.context[key], push_job.context[key]);
    assert_has(&job.log, "all tests, from an earlier run");
    assert_lacks(&job.log, "setting up");

    // An entry from this event would reach every later job.
    world.set_variable("GITHUB_EVENT_NAME", "pull_request_target");
    let job = run_action(&world, &[("command", "verify")], &event);
    assert_lacks(&job.used_actions.join(" "), "save");
}

#[test]
fn every_action_that_ours_uses_is_pinned_to_a_commit() {
    let action = read_project_file("action.yml");
    let used_actions = Vec::from_iter(action.lines().filter(|line| line.contains("uses: ")));
    let commit = regex::Regex::new("@[0-9a-f]{40} ").unwrap();

    assert!(!used_actions.is_empty());
    for line in used_actions {
        assert!(commit.is_match(line), "{line}");
    }
}

#[test]
fn actionlint_accepts_the_action_and_the_workflows() {
    let Some(actionlint) = fetched_tool("actionlint/bin/actionlint") else {
        return;
    };
    let world = World::new();
    world.write_file("clone/action.yml", read_project_file("action.yml"));
    for name in ["label-to-pr.yml", "verify.yml"] {
        // Pointing at the local action lets actionlint check the inputs that the example passes.
        let workflow = read_project_file(&format!("examples/workflows/{name}"))
            .replace("OWNER/patchproof@COMMIT", "./");
        world.write_file(&format!("clone/.github/workflows/{name}"), workflow);
    }
    let release = read_project_file(".github/workflows/release.yml");
    world.write_file("clone/.github/workflows/release.yml", release);

    let findings = stdout_of(Command::new(actionlint).current_dir(&world.clone));

    assert_eq!(findings, "");
}
