//! Tests of the queue's limits, and of how the queue survives crashes.

use rustix::process::{Pid, Signal, kill_process};

use crate::support::machine::child_processes;
use crate::support::script::{always_fixes, approve, finish_step};
use crate::support::serve::{ServeProcess, WEBHOOK_SECRET, label_payload};
use crate::support::stall::{stall_after_edits, wait_until_stalled};
use crate::support::{World, assert_has};

#[test]
fn a_server_that_is_killed_or_stopped_goes_on_where_it_was() {
    for (signal, expected_exit_code) in [(Signal::KILL, None), (Signal::TERM, Some(0))] {
        let world = World::new();
        stall_after_edits(&world);
        let mut server = ServeProcess::start(&world, &["--workers", "1"]);
        let running_id = server.request_run(42).accepted_run_id();
        let queued_id = server.request_run(100).accepted_run_id();
        wait_until_stalled(&world);

        // While the first server lives, no second one may use its home.
        let second_server = world.run(&["serve", "--port", "0"]);
        second_server.assert_status("error", 2);
        assert_has(&second_server.reason_and_hint(), "another server uses");

        kill_process(Pid::from_child(&server.process), signal).unwrap();
        assert_eq!(server.process.wait().unwrap().code(), expected_exit_code);

        world.model.answer_with(always_fixes);
        let server = ServeProcess::start(&world, &["--workers", "1"]);
        server.assert_opens_pull_request(&running_id);
        server.assert_opens_pull_request(&queued_id);
        assert_eq!(world.github.state().pulls.len(), 2);
        // The interrupted run makes only its last two requests, and the queued run all four.
        assert_eq!(world.model.requests().len(), 2 + 4);
    }
}

#[test]
fn a_worker_that_dies_is_started_again() {
    let world = World::new();
    stall_after_edits(&world);
    let server = ServeProcess::start(&world, &[]);
    let run_id = server.request_run(42).accepted_run_id();
    wait_until_stalled(&world);
    world.model.set_script([finish_step(), approve()]);
    let workers = child_processes(&server.process);
    assert_eq!(workers.len(), 1);

    kill_process(workers[0], Signal::KILL).unwrap();

    server.assert_opens_pull_request(&run_id);
}

#[test]
fn a_full_queue_says_so_and_one_issue_takes_one_place() {
    let mut world = World::new();
    world.set_variable("GITHUB_WEBHOOK_SECRET", WEBHOOK_SECRET);
    stall_after_edits(&world);
    let server = ServeProcess::start(&world, &["--workers", "1", "--max-queued", "1"]);
    let running_id = server.request_run(42).accepted_run_id();
    wait_until_stalled(&world);
    let queued_id = server.request_run(100).accepted_run_id();

    // Asking again for either issue gives the run that it already has.
    assert_eq!(server.request_run(42).accepted_run_id(), running_id);
    assert_eq!(server.request_run(100).accepted_run_id(), queued_id);

    let by_api = server.request_run(101);
    let by_webhook = server.deliver("issues", "a", &label_payload(101));
    for refusal in [by_api, by_webhook] {
        assert_eq!(refusal.status, 429);
        assert!(refusal.headers.contains_key("retry-after"));
        assert_has(&refusal.text, "the queue is full");
    }
    assert_eq!(server.get_run(&queued_id)["agent_status"], "queued");

    // Once there is room, the refused delivery is accepted, and is not taken for a duplicate.
    server.post_action(&queued_id, "cancel");
    let redelivery = server.deliver("issues", "a", &label_payload(101));
    redelivery.accepted_run_id();
}

#[test]
fn the_daily_spend_holds_across_workers_and_restarts() {
    // At this price a reply costs $1, so a whole run costs $4.
    let settings = concat!(
        "max_cost = 5\n",
        "[server]\n",
        "daily_spend = 6.5\n",
        "[models]\n",
        "\"local/fake\" = { input = 0, output = 20000 }",
    );
    let world = World::new();
    world.write_file("patchproof-home/config.toml", settings);
    world.model.answer_with(always_fixes);
    let server = ServeProcess::start(&world, &[]);
    let first_id = server.request_run(100).accepted_run_id();
    let second_id = server.request_run(101).accepted_run_id();
    let third_id = server.request_run(102).accepted_run_id();

    // The second run gets only what the first has left of the day's limit.
    let first_run = server.wait_for_state(&first_id, "done");
    assert_eq!(first_run["cost_usd"], 4.0);
    let second_run = server.wait_for_state(&second_id, "done");
    let reason = second_run["reason"].as_str().unwrap();
    assert_has(reason, "spent $2.00 of its $2.5");

    drop(server);
    let server = ServeProcess::start(&world, &[]);
    let refusal = server.request_run(103);
    assert_has(&refusal.text, "today's spending limit is reached");
    assert_eq!(server.get("/summary").json["spent_today"], 6.0);
    assert_eq!(world.model.requests().len(), 6);
    assert_eq!(server.get_run(&third_id)["state"], "queued");
}

#[test]
fn the_error_for_a_damaged_ledger_names_its_file() {
    let world = World::new();
    let garbage = "not a database, and long enough to be taken for one's header";
    world.write_file("patchproof-home/server/ledger.sqlite", garbage);

    let result = world.run(&["serve", "--port", "0"]);

    result.assert_status("error", 4);
    assert_has(&result.reason_and_hint(), "ledger.sqlite");
}
