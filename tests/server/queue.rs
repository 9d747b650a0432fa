//! The queue's limits, and outlasting crashes.

use rustix::process::{Pid, Signal, kill_process};

use super::*;

#[test]
fn a_server_that_is_killed_or_stopped_goes_on_where_it_was() {
    for signal in [Signal::KILL, Signal::TERM] {
        let world = World::new();
        stall(&world);
        let mut server = Served::start(&world, &["--workers", "1"]);
        let run_ids = [42, 100].map(|issue| ask(&server, issue).run_id());
        until_stalled(&world);
        assert_has(
            &world
                .run(&["serve", "--port", "0"])
                .expect("error", 2)
                .complaint(),
            "another server uses",
        );
        kill_process(Pid::from_child(&server.process), signal).unwrap();
        assert_eq!(
            server.process.wait().unwrap().code(),
            (signal == Signal::TERM).then_some(0)
        );

        world.model.think(always_fixes);
        let server = Served::start(&world, &["--workers", "1"]);
        run_ids.iter().for_each(|run_id| {
            assert_eq!(server.once(run_id, "done")["agent_status"], "pr_created")
        });
        assert_eq!(
            (
                world.github.state().pulls.len(),
                world.model.requests().len()
            ),
            (2, 2 + 4)
        );
    }
}

#[test]
fn a_worker_that_dies_is_started_again() {
    let world = World::new();
    stall(&world);
    let server = Served::start(&world, &[]);
    let run_id = ask(&server, 42).run_id();
    until_stalled(&world);
    world.model.script([finish(), approve()]);
    let threads = std::fs::read_dir(format!("/proc/{}/task", server.process.id()))
        .unwrap()
        .flatten();
    let children: String = threads
        .filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    kill_process(
        Pid::from_raw(children.trim().parse().unwrap()).unwrap(),
        Signal::KILL,
    )
    .unwrap();
    assert_eq!(server.once(&run_id, "done")["agent_status"], "pr_created");
}

#[test]
fn a_full_queue_says_so_and_one_issue_takes_one_place() {
    let mut world = World::new();
    world.set("GITHUB_WEBHOOK_SECRET", HOOK_SECRET);
    stall(&world);
    let server = Served::start(&world, &["--workers", "1", "--max-queued", "1"]);
    let first = ask(&server, 42).run_id();
    until_stalled(&world);
    let second = ask(&server, 100).run_id();
    assert_eq!(
        [ask(&server, 42).run_id(), ask(&server, 100).run_id()],
        [first, second.clone()]
    );
    for refused in [
        ask(&server, 101),
        server.deliver("issues", "a", &labelled(101)),
    ] {
        assert_eq!(
            (refused.status, refused.headers.contains_key("retry-after")),
            (429, true)
        );
        assert_has(&refused.text, "the queue is full");
    }
    assert_eq!(
        server.get(&format!("/run/{second}")).json["agent_status"],
        "queued"
    );
    server.post(&format!("/run/{second}/cancel"), json!({}));
    server.deliver("issues", "a", &labelled(101)).run_id();
}

#[test]
fn the_daily_spend_holds_across_workers_and_restarts() {
    let world = World::new();
    world.put(
        "own/config.toml",
        "max_cost = 5\n[server]\ndaily_spend = 6.5\n[models]\n\"local/fake\" = { input = 0, output = 20000 }",
    );
    world.model.think(always_fixes);
    let server = Served::start(&world, &[]);
    let [first, second, third] = [100, 101, 102].map(|issue| ask(&server, issue).run_id());
    assert_eq!(server.once(&first, "done")["cost_usd"], 4.0);
    assert_has(
        server.once(&second, "done")["reason"].as_str().unwrap(),
        "spent $2.00 of its $2.5",
    );
    drop(server);

    let server = Served::start(&world, &[]);
    assert_has(&ask(&server, 103).text, "today's spending limit is reached");
    assert_eq!(
        (
            &server.get("/summary").json["spent_today"],
            world.model.requests().len()
        ),
        (&json!(6.0), 6)
    );
    assert_eq!(server.get(&format!("/run/{third}")).json["state"], "queued");
}

#[test]
fn a_damaged_ledger_is_named() {
    let world = World::new();
    world.put(
        "own/server/ledger.sqlite",
        "not a database, and long enough to be taken for one's header",
    );
    assert_has(
        &world
            .run(&["serve", "--port", "0"])
            .expect("error", 4)
            .complaint(),
        "ledger.sqlite",
    );
}
