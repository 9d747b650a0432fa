//! Runs as Temporal's workflows.

use std::collections::BTreeSet;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::support::github::TOKEN;
use crate::support::model::KEY;

const WORKFLOW: &str = "--workflow-id patchproof/octo/calc#42";

fn status(world: &World) -> String {
    ask_temporal(world, &format!("workflow describe {WORKFLOW}"))["workflowExecutionInfo"]["status"]
        .to_string()
}

/// All its text, with the payloads decoded.
fn spelt_out(history: &Value) -> String {
    match history {
        Value::String(text) => {
            format!(
                "{text} {}\n",
                String::from_utf8_lossy(&BASE64_STANDARD.decode(text).unwrap_or_default())
            )
        }
        Value::Array(items) => items.iter().map(spelt_out).collect(),
        Value::Object(fields) => fields.values().map(spelt_out).collect(),
        _ => String::new(),
    }
}

#[test]
fn a_run_goes_to_its_queue_waits_for_approval_and_shows_on_any_server() {
    let mut world = World::new();
    let Some(_services) = services(&mut world) else {
        return;
    };
    world.put(
        "own/config.toml",
        "[fleet.queues]\npython = ['Octo/c*']\nother = ['octo/*']",
    );
    world.github.state().issue["body"] = format!("It fails with {TOKEN}.").into();
    world.model.script(good_fix());
    let first = Served::start(&world, &["--approval", "--root", "."]);
    assert_eq!(
        first
            .post("/run", json!({"issue": "octo/calc#42", "path": "clone"}))
            .status,
        403
    );
    let run_id = ask(&first, 42).run_id();
    move_home(&mut world, "second");
    let second = Served::start(&world, &[]);
    assert_eq!(ask(&second, 42).run_id(), run_id);

    let _bystander = Worker::start(&mut world, "bystander", &["--task-queue", "other"]);
    let worker = Worker::start(&mut world, "solver", &["--task-queue", "python"]);
    assert_eq!(
        second.once(&run_id, "awaiting_approval")["evidence"]["fixed"][0]["id"],
        REGRESSION_TEST
    );
    assert_has(
        &second.get(&format!("/run/{run_id}/diff")).text,
        "+    return a + b",
    );
    assert_has(&status(&world), "RUNNING");
    drop((first, worker));

    let _worker = Worker::start(&mut world, "publisher", &["--task-queue", "python"]);
    second.post(&format!("/run/{run_id}/approve"), json!({}));
    assert_eq!(
        second.once(&run_id, "done")["pr_url"],
        world.github.only_pull()["html_url"]
    );
    assert_has(
        &second.get(&format!("/run/{run_id}/events")).text,
        "\"event\":\"reviewed\"",
    );
    assert!(!world.root.join("bystander/cache/repositories").exists());

    wait_until("the workflow has ended", || {
        status(&world).contains("COMPLETED")
    });
    let history = spelt_out(&ask_temporal(&world, &format!("workflow show {WORKFLOW}")));
    [&*run_id, "WORKFLOW_EXECUTION_SIGNALED"]
        .iter()
        .for_each(|part| assert_has(&history, part));
    let stored = "SELECT line FROM patchproof_events UNION ALL SELECT encode(contents, 'escape') FROM patchproof_files
        UNION ALL SELECT work FROM patchproof_runs UNION ALL SELECT value FROM patchproof_cache";
    let everything = history + &ask_postgres(&world, stored);
    [TOKEN, KEY, DATABASE_PASSWORD]
        .iter()
        .for_each(|secret| assert_lacks(&everything, secret));
}

#[test]
fn a_run_is_cancelled_from_either_side_and_handed_back_by_a_worker_that_stops() {
    let mut world = World::new();
    let Some(_services) = services(&mut world) else {
        return;
    };
    stall(&world);
    let (server, mut worker) = (
        Served::start(&world, &[]),
        Worker::start(&mut world, "first", &[]),
    );
    let run_id = ask(&server, 42).run_id();
    let go_on = |world: &World| {
        wait_until("the workflow is cancelled", || {
            status(world).contains("CANCELED")
        });
        assert_eq!(server.once(&run_id, "done")["agent_status"], "cancelled");
        world.model.script([Answer::Never]);
        wait_until("it can be resumed", || {
            server
                .post(&format!("/run/{run_id}/resume"), json!({}))
                .status
                == 200
        });
        wait_until("it goes on", || world.model.requests().len() == 1);
    };
    until_stalled(&world);
    server.post(&format!("/run/{run_id}/cancel"), json!({}));
    go_on(&world);
    ask_temporal(&world, &format!("workflow cancel {WORKFLOW}"));
    go_on(&world);

    rustix::process::kill_process(rustix::process::Pid::from_child(&worker.0), Signal::TERM)
        .unwrap();
    assert!(worker.0.wait().unwrap().success());
    world.model.script([finish(), approve()]);
    let _worker = Worker::start(&mut world, "second", &[]);
    assert_eq!(server.once(&run_id, "done")["agent_status"], "pr_created");
}

#[test]
fn a_run_that_no_worker_takes_can_be_cancelled_and_a_terminated_one_ends() {
    let mut world = World::new();
    let Some(_services) = services(&mut world) else {
        return;
    };
    world.put("own/config.toml", "[fleet]\nheartbeat = 1");
    let server = Served::start(&world, &[]);
    let run_id = ask(&server, 42).run_id();
    let until_forwarded = |world: &World| {
        let query = "SELECT count(*) FROM patchproof_runs WHERE execution IS NOT NULL";
        wait_until("it has a workflow", || ask_postgres(world, query) == "1");
    };
    until_forwarded(&world);
    // A server without Temporal shows the fleet's runs, and leaves them alone.
    let address = world.variables.remove("TEMPORAL_ADDRESS").unwrap();
    move_home(&mut world, "onlooker");
    let onlooker = Served::start(&world, &[]);
    world.set("TEMPORAL_ADDRESS", &address);

    onlooker.post(&format!("/run/{run_id}/cancel"), json!({}));
    wait_until("it can be resumed", || {
        onlooker
            .post(&format!("/run/{run_id}/resume"), json!({}))
            .status
            == 200
    });
    until_forwarded(&world);
    ask_temporal(&world, &format!("workflow terminate {WORKFLOW}"));
    assert_eq!(
        onlooker.once(&run_id, "done")["reason"],
        "its workflow in Temporal is gone"
    );
    assert_eq!(world.model.requests().len(), 0);
}

#[test]
fn a_paused_worker_loses_its_run_and_can_add_nothing_when_it_wakes() {
    let mut world = World::new();
    let Some(_services) = services(&mut world) else {
        return;
    };
    world.put("own/config.toml", "[fleet]\nheartbeat = 4");
    stall(&world);
    let (server, sleeper) = (
        Served::start(&world, &[]),
        Worker::start(&mut world, "sleeper", &["--slots", "1"]),
    );
    let run_id = ask(&server, 42).run_id();
    until_stalled(&world);
    sleeper.signal(Signal::STOP);

    // What was paid for is not asked again, and the patch comes from the database.
    world.model.script([finish(), approve()]);
    let _worker = Worker::start(&mut world, "heir", &[]);
    let done = server.once(&run_id, "done");
    assert_eq!(
        (&done["agent_status"], world.model.requests().len()),
        (&json!("pr_created"), 2)
    );
    sleeper.signal(Signal::CONT);
    wait_until("its run has stopped", || sleeper.runs().is_empty());
    assert_eq!(server.get(&format!("/run/{run_id}")).json, done);
}

#[test]
fn an_outside_failure_is_tried_again_and_a_run_waits_for_its_share_of_the_allowance() {
    let mut world = World::new();
    let Some(_services) = services(&mut world) else {
        return;
    };
    let response = crate::support::github::error(400, "out of order");
    world
        .github
        .state()
        .mishaps
        .push(crate::support::github::Mishap {
            route: "POST /pulls",
            response,
            takes_effect: false,
        });
    world.model.think(always_fixes);
    let server = Served::start(&world, &["--daily-spend", "5"]);
    let _worker = Worker::start(&mut world, "worker", &[]);
    for run_id in [100, 101].map(|issue| ask(&server, issue).run_id()) {
        wait_until("it is done", || {
            assert!(runs(&server, "state=running").len() <= 1);
            server.get(&format!("/run/{run_id}")).json["state"] == "done"
        });
    }
    assert_eq!(
        (
            world.github.state().pulls.len(),
            world.model.requests().len()
        ),
        (2, 8)
    );
}

#[test]
fn sixty_runs_give_sixty_pull_requests_while_a_worker_dies_another_sleeps_and_redis_restarts() {
    let mut world = World::new();
    let Some((_services, redis)) = services(&mut world).zip(Daemon::redis(&mut world)) else {
        return;
    };
    world.put("own/config.toml", "[fleet]\nheartbeat = 6");
    world.model.think(always_fixes);
    world
        .model
        .server
        .delay
        .set(Duration::from_millis(100))
        .unwrap();
    let server = Served::start(&world, &[]);
    let [killed, paused, _steady] =
        ["a", "b", "c"].map(|name| Worker::start(&mut world, name, &[]));
    (100..160).for_each(|issue| drop(ask(&server, issue).run_id()));
    let done = || {
        std::thread::sleep(Duration::from_millis(300));
        server.get("/summary").json["runs"]["verified"]
            .as_u64()
            .unwrap_or(0) as usize
    };
    let until_done =
        |count| (done() + 1..=count).for_each(|at| wait_until("a run ends", || done() >= at));

    until_done(8);
    wait_until("it has a run", || !killed.runs().is_empty());
    drop(killed);
    until_done(16);
    let log = world.root.join("b.log");
    let mut held = BTreeSet::new();
    wait_until("it is paused with a run", || {
        paused.signal(Signal::CONT);
        std::thread::sleep(Duration::from_millis(200));
        paused.signal(Signal::STOP);
        let (said, going) = (
            std::fs::read_to_string(&log).unwrap(),
            runs(&server, "state=running"),
        );
        held.extend(
            going
                .iter()
                .map(|run| run["run_id"].as_str().unwrap().to_owned())
                .filter(|id| said.matches(id).count() == 1),
        );
        !held.is_empty()
    });
    let (port, before) = (redis.port, done());
    drop(redis);
    until_done(before + 4);
    let _redis = Daemon::redis_on(port);
    wait_until("another has finished its run", || {
        held.iter()
            .any(|id| server.get(&format!("/run/{id}")).json["state"] == "done")
    });
    paused.signal(Signal::CONT);
    until_done(60);

    let (all, pulls) = (
        runs(&server, "limit=200"),
        world.github.state().pulls.clone(),
    );
    assert!(
        all.iter().all(|run| run["agent_status"] == "pr_created"),
        "{all:#?}"
    );
    let urls: BTreeSet<_> = all.iter().map(|run| run["pr_url"].to_string()).collect();
    assert_eq!(
        (
            all.len(),
            urls.len(),
            pulls.len(),
            world.github.branches().len()
        ),
        (60, 60, 60, 1 + 60)
    );
    assert_ne!(
        ask_postgres(
            &world,
            "SELECT count(*) FROM patchproof_events WHERE line LIKE '%without a cache%'"
        ),
        "0"
    );
}
