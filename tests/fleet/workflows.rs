//! Tests of runs as Temporal workflows, which workers take, lose and hand over.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::services::start_postgres_and_temporal;
use crate::support::fleet::{
    DATABASE_PASSWORD, Daemon, Worker, run_sql, run_temporal_cli, switch_home,
};
use crate::support::github::{InjectedResponse, TOKEN};
use crate::support::http_server::Response;
use crate::support::machine::wait_until;
use crate::support::model::MODEL_API_KEY;
use crate::support::script::{
    Answer, REGRESSION_TEST, always_fixes, approve, finish_step, good_fix,
};
use crate::support::serve::ServeProcess;
use crate::support::stall::{stall_after_edits, wait_until_stalled};
use crate::support::{World, assert_has, assert_lacks};

/// Runs `temporal workflow SUBCOMMAND` on the workflow of issue 42.
fn run_workflow_command(world: &World, subcommand: &str) -> Value {
    let arguments = format!("workflow {subcommand} --workflow-id patchproof/octo/calc#42");
    run_temporal_cli(world, &arguments)
}

fn workflow_status(world: &World) -> String {
    let description = run_workflow_command(world, "describe");
    description["workflowExecutionInfo"]["status"].to_string()
}

/// Returns every string in a workflow's history, both as it is and decoded from Base64, which is
/// how Temporal shows payloads.
fn decoded_text(history: &Value) -> String {
    match history {
        Value::String(text) => {
            let decoded = BASE64_STANDARD.decode(text).unwrap_or_default();
            format!("{text} {}\n", String::from_utf8_lossy(&decoded))
        }
        Value::Array(items) => items.iter().map(decoded_text).collect(),
        Value::Object(fields) => fields.values().map(decoded_text).collect(),
        _ => String::new(),
    }
}

/// Returns all the text that runs have stored in PostgreSQL.
fn stored_text(world: &World) -> String {
    let sql = "
        SELECT line FROM patchproof_events
        UNION ALL SELECT encode(contents, 'escape') FROM patchproof_files
        UNION ALL SELECT work FROM patchproof_runs
        UNION ALL SELECT value FROM patchproof_cache";
    run_sql(world, sql)
}

#[test]
fn a_run_goes_to_its_queue_waits_for_approval_and_shows_on_any_server() {
    let mut world = World::new();
    let Some(_services) = start_postgres_and_temporal(&mut world) else {
        return;
    };
    // Both queues match the repository, and the run belongs in the first.
    let settings = "[fleet.queues]\npython = ['Octo/c*']\nother = ['octo/*']";
    world.write_file("patchproof-home/config.toml", settings);
    world.github.state().issue["body"] = format!("It fails with {TOKEN}.").into();
    world.model.set_script(good_fix());
    let first_server = ServeProcess::start(&world, &["--approval", "--root", "."]);

    // A path is refused even inside a root, because the worker may be on another machine.
    let with_path = first_server.post("/run", json!({"issue": "octo/calc#42", "path": "clone"}));
    assert_eq!(with_path.status, 403);

    // Asking a second server for the same issue gives the same run.
    let run_id = first_server.request_run(42).accepted_run_id();
    switch_home(&mut world, "second");
    let second_server = ServeProcess::start(&world, &[]);
    assert_eq!(second_server.request_run(42).accepted_run_id(), run_id);

    // A worker of the right queue solves it, and the workflow then waits.
    let _bystander = Worker::start(&mut world, "bystander", &["--task-queue", "other"]);
    let solver = Worker::start(&mut world, "solver", &["--task-queue", "python"]);
    let waiting_run = second_server.wait_for_state(&run_id, "awaiting_approval");
    assert_eq!(waiting_run["evidence"]["fixed"][0]["id"], REGRESSION_TEST);
    assert_has(&second_server.get_diff(&run_id), "+    return a + b");
    assert_has(&workflow_status(&world), "RUNNING");

    // Approval works without the server and the worker that began the run.
    drop(first_server);
    drop(solver);
    let _publisher = Worker::start(&mut world, "publisher", &["--task-queue", "python"]);
    second_server.post_action(&run_id, "approve");
    let finished_run = second_server.wait_for_state(&run_id, "done");
    assert_eq!(finished_run["pr_url"], world.github.only_pull()["html_url"]);
    assert_has(&second_server.get_events(&run_id), "\"event\":\"reviewed\"");
    assert!(!world.root.join("bystander/cache/repositories").exists());

    // Neither Temporal nor PostgreSQL holds a credential, though the issue quoted one.
    wait_until("the workflow has ended", || {
        workflow_status(&world).contains("COMPLETED")
    });
    let history = decoded_text(&run_workflow_command(&world, "show"));
    assert_has(&history, &run_id);
    assert_has(&history, "WORKFLOW_EXECUTION_SIGNALED");
    let database_text = stored_text(&world);
    for secret in [TOKEN, MODEL_API_KEY, DATABASE_PASSWORD] {
        assert_lacks(&history, secret);
        assert_lacks(&database_text, secret);
    }
}

/// Asserts that the run and its workflow both end as cancelled.
fn assert_ends_cancelled(world: &World, server: &ServeProcess, run_id: &str) {
    wait_until("the workflow is cancelled", || {
        workflow_status(world).contains("CANCELED")
    });
    let run = server.wait_for_state(run_id, "done");
    assert_eq!(run["agent_status"], "cancelled");
}

/// Resumes a cancelled run, and waits until it is stalled on the model again.
fn resume_and_stall(world: &World, server: &ServeProcess, run_id: &str) {
    world.model.set_script([Answer::Never]);
    server.resume_when_stopped(run_id);
    wait_until("it goes on", || world.model.requests().len() == 1);
}

#[test]
fn a_run_is_cancelled_from_either_side_and_handed_back_by_a_worker_that_stops() {
    let mut world = World::new();
    let Some(_services) = start_postgres_and_temporal(&mut world) else {
        return;
    };
    stall_after_edits(&world);
    let server = ServeProcess::start(&world, &[]);
    let mut first_worker = Worker::start(&mut world, "first", &[]);
    let run_id = server.request_run(42).accepted_run_id();
    wait_until_stalled(&world);

    server.post_action(&run_id, "cancel");
    assert_ends_cancelled(&world, &server, &run_id);
    resume_and_stall(&world, &server, &run_id);

    run_workflow_command(&world, "cancel");
    assert_ends_cancelled(&world, &server, &run_id);
    resume_and_stall(&world, &server, &run_id);

    kill_process(Pid::from_child(&first_worker.process), Signal::TERM).unwrap();
    assert!(first_worker.process.wait().unwrap().success());
    world.model.set_script([finish_step(), approve()]);
    let _second_worker = Worker::start(&mut world, "second", &[]);
    server.assert_opens_pull_request(&run_id);
}

fn wait_until_run_has_workflow(world: &World) {
    let sql = "SELECT count(*) FROM patchproof_runs WHERE execution IS NOT NULL";
    wait_until("it has a workflow", || run_sql(world, sql) == "1");
}

#[test]
fn a_run_that_no_worker_takes_can_be_cancelled_and_a_terminated_one_ends() {
    let mut world = World::new();
    let Some(_services) = start_postgres_and_temporal(&mut world) else {
        return;
    };
    world.write_file("patchproof-home/config.toml", "[fleet]\nheartbeat = 1");
    let server = ServeProcess::start(&world, &[]);
    let run_id = server.request_run(42).accepted_run_id();
    wait_until_run_has_workflow(&world);

    // A server without Temporal shows the fleet's runs, and must not start them itself.
    let temporal_address = world.variables.remove("TEMPORAL_ADDRESS").unwrap();
    switch_home(&mut world, "onlooker");
    let plain_server = ServeProcess::start(&world, &[]);
    world.set_variable("TEMPORAL_ADDRESS", &temporal_address);

    plain_server.post_action(&run_id, "cancel");
    plain_server.resume_when_stopped(&run_id);
    wait_until_run_has_workflow(&world);
    run_workflow_command(&world, "terminate");

    let run = plain_server.wait_for_state(&run_id, "done");
    assert_eq!(run["reason"], "its workflow in Temporal is gone");
    assert_eq!(world.model.requests().len(), 0);
}

#[test]
fn a_paused_worker_loses_its_run_and_can_add_nothing_when_it_wakes() {
    let mut world = World::new();
    let Some(_services) = start_postgres_and_temporal(&mut world) else {
        return;
    };
    world.write_file("patchproof-home/config.toml", "[fleet]\nheartbeat = 4");
    stall_after_edits(&world);
    let server = ServeProcess::start(&world, &[]);
    let paused_worker = Worker::start(&mut world, "sleeper", &["--slots", "1"]);
    let run_id = server.request_run(42).accepted_run_id();
    wait_until_stalled(&world);

    // The next worker gets the patch from the database, and asks only for the last two replies.
    paused_worker.signal(Signal::STOP);
    world.model.set_script([finish_step(), approve()]);
    let _next_worker = Worker::start(&mut world, "heir", &[]);
    let finished_run = server.wait_for_state(&run_id, "done");
    assert_eq!(finished_run["agent_status"], "pr_created");
    assert_eq!(world.model.requests().len(), 2);

    paused_worker.signal(Signal::CONT);
    wait_until("its run has stopped", || !paused_worker.is_busy());
    assert_eq!(server.get_run(&run_id), finished_run);
}

#[test]
fn an_outside_failure_is_retried_and_a_run_waits_for_its_share_of_the_daily_spend() {
    let mut world = World::new();
    let Some(_services) = start_postgres_and_temporal(&mut world) else {
        return;
    };
    world
        .github
        .state()
        .injected_responses
        .push(InjectedResponse {
            route: "POST /pulls",
            response: Response::json(400, &json!({"message": "out of order"})),
            takes_effect: false,
        });
    world.model.answer_with(always_fixes);
    // One run may spend $5 by default, so the day's limit has room for one run at a time.
    let server = ServeProcess::start(&world, &["--daily-spend", "5"]);
    let _worker = Worker::start(&mut world, "worker", &[]);

    let run_ids = [100, 101].map(|issue| server.request_run(issue).accepted_run_id());
    for run_id in run_ids {
        wait_until("it is done", || {
            assert!(server.list_runs("state=running").len() <= 1);
            server.get_run(&run_id)["state"] == "done"
        });
    }

    assert_eq!(world.github.state().pulls.len(), 2);
    // A run makes four requests, and the retry repeats none of them.
    assert_eq!(world.model.requests().len(), 8);
}

/// Returns how many runs are verified. It sleeps first, so that polling leaves the CPU to the runs.
fn verified_count(server: &ServeProcess) -> u64 {
    thread::sleep(Duration::from_millis(300));
    let summary = server.get("/summary").json;
    summary["runs"]["verified"].as_u64().unwrap_or(0)
}

/// Waits until `count` runs are verified. Each further run gets a fresh deadline.
fn wait_until_verified(server: &ServeProcess, count: u64) {
    for next_count in verified_count(server) + 1..=count {
        wait_until("a run ends", || verified_count(server) >= next_count);
    }
}

/// Pauses a worker at a moment when it has a run in progress, and returns the ids of such runs.
fn pause_during_a_run(
    world: &World,
    server: &ServeProcess,
    worker: &Worker,
    worker_name: &str,
) -> BTreeSet<String> {
    let log_path = world.root.join(format!("{worker_name}.log"));
    let mut held_run_ids = BTreeSet::new();
    wait_until("it is paused with a run", || {
        worker.signal(Signal::CONT);
        thread::sleep(Duration::from_millis(200));
        worker.signal(Signal::STOP);

        // A worker logs a run's id when it starts the run, and again when it ends it.
        let log = fs::read_to_string(&log_path).unwrap();
        for run in server.list_runs("state=running") {
            let run_id = run["run_id"].as_str().unwrap();
            if log.matches(run_id).count() == 1 {
                held_run_ids.insert(run_id.to_owned());
            }
        }
        !held_run_ids.is_empty()
    });
    held_run_ids
}

#[test]
fn sixty_runs_give_sixty_pull_requests_while_a_worker_dies_another_sleeps_and_redis_restarts() {
    let mut world = World::new();
    let Some(_services) = start_postgres_and_temporal(&mut world) else {
        return;
    };
    let Some(redis) = Daemon::redis(&mut world) else {
        return;
    };
    world.write_file("patchproof-home/config.toml", "[fleet]\nheartbeat = 6");
    world.model.answer_with(always_fixes);
    world.model.server.set_delay(Duration::from_millis(100));
    let server = ServeProcess::start(&world, &[]);
    let killed_worker = Worker::start(&mut world, "a", &[]);
    let paused_worker = Worker::start(&mut world, "b", &[]);
    let _steady_worker = Worker::start(&mut world, "c", &[]);
    for issue in 100..160 {
        server.request_run(issue).accepted_run_id();
    }

    // One worker dies in the middle of a run.
    wait_until_verified(&server, 8);
    wait_until("it has a run", || killed_worker.is_busy());
    drop(killed_worker);

    // Another is paused in the middle of one.
    wait_until_verified(&server, 16);
    let held_run_ids = pause_during_a_run(&world, &server, &paused_worker, "b");

    // Redis is away while four more runs end.
    let redis_port = redis.port;
    let verified_before_outage = verified_count(&server);
    drop(redis);
    wait_until_verified(&server, verified_before_outage + 4);
    let _redis = Daemon::redis_on(redis_port);

    // The paused worker wakes only after it has lost a run to the steady one.
    wait_until("another has finished its run", || {
        held_run_ids
            .iter()
            .any(|run_id| server.get_run(run_id)["state"] == "done")
    });
    paused_worker.signal(Signal::CONT);
    wait_until_verified(&server, 60);

    let runs = server.list_runs("limit=200");
    assert_eq!(runs.len(), 60);
    for run in &runs {
        assert_eq!(run["agent_status"], "pr_created", "{run:#}");
    }
    let pull_urls: BTreeSet<_> = runs.iter().map(|run| run["pr_url"].to_string()).collect();
    assert_eq!(pull_urls.len(), 60);
    assert_eq!(world.github.state().pulls.len(), 60);
    // There is the default branch, and one for each run.
    assert_eq!(world.github.branches().len(), 1 + 60);
    let count_cache_warnings =
        "SELECT count(*) FROM patchproof_events WHERE line LIKE '%without a cache%'";
    assert_ne!(run_sql(&world, count_cache_warnings), "0");
}
