//! Tests of servers that share PostgreSQL instead of the embedded store, without Temporal.

use serde_json::json;

use crate::support::fleet::{Daemon, run_sql, switch_home};
use crate::support::machine::wait_until;
use crate::support::script::{approve, finish_step};
use crate::support::serve::{ServeProcess, WEBHOOK_SECRET, label_payload};
use crate::support::stall::{stall_after_edits, wait_until_stalled};
use crate::support::{World, assert_has};

#[test]
fn one_server_starts_the_runs_and_another_takes_over() {
    let mut world = World::new();
    let Some(_postgres) = Daemon::postgres(&mut world) else {
        return;
    };
    world.set_variable("GITHUB_WEBHOOK_SECRET", WEBHOOK_SECRET);
    stall_after_edits(&world);
    let leader = ServeProcess::start(&world, &[]);
    wait_until("it leads", || {
        ServeProcess::log(&world).contains("this server starts the runs")
    });
    switch_home(&mut world, "second");
    let follower = ServeProcess::start(&world, &[]);

    // The follower accepts a delivery, but the leader does the run. The title holds characters that
    // need care in SQL.
    let mut payload = label_payload(42);
    payload["issue"]["title"] = json!("add() 100%\0 wrong'); --");
    let run_id = follower.deliver("issues", "a", &payload).accepted_run_id();
    let redelivery = leader.deliver("issues", "a", &payload);
    assert_eq!(redelivery.json["action"], "duplicate");
    wait_until_stalled(&world);
    assert!(!world.root.join("second/cache/repositories").exists());

    // When the leader dies, the follower finishes the run.
    world.model.set_script([finish_step(), approve()]);
    drop(leader);
    follower.assert_opens_pull_request(&run_id);

    // It also recovers from losing its connections, and answers from the database alone.
    let close_connections = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
                             WHERE application_name = 'patchproof'";
    run_sql(&world, close_connections);
    wait_until("it has connected again", || {
        follower.get("/health").status == 200
    });
    assert_eq!(follower.list_runs("q=100%25").len(), 1);
    assert_eq!(follower.list_runs("q=Calc%2342").len(), 1);
    assert_eq!(follower.list_runs("q=nowhere").len(), 0);
    assert_eq!(follower.list_runs("verdict=verified").len(), 1);
    let summary = follower.get("/summary").json;
    assert_eq!(summary["runs"], json!({"verified": 1}));
    assert!(!world.root.join("second/runs").exists());

    // A server refuses a database that a later release has migrated.
    drop(follower);
    run_sql(&world, "UPDATE patchproof_versions SET version = 99");
    let outdated_server = world.run(&["serve", "--port", "0"]);
    outdated_server.assert_status("error", 2);
    assert_has(&outdated_server.reason_and_hint(), "Upgrade Patchproof");
}

#[test]
fn only_a_retention_setting_removes_old_runs_and_only_those_that_are_over() {
    let mut world = World::new();
    let Some(_postgres) = Daemon::postgres(&mut world) else {
        return;
    };
    drop(ServeProcess::start(&world, &[]));
    run_sql(
        &world,
        "INSERT INTO patchproof_runs (run_id, created, origin, kind, repo, state) VALUES
             ('old', 0, 'api', 'issue', 'octo/calc', 'done'),
             ('resumed', 0, 'api', 'issue', 'octo/calc', 'done'),
             ('waiting', 0, 'api', 'issue', 'octo/calc', 'awaiting_approval');
         INSERT INTO patchproof_journals (run_id, turn, held_until) VALUES
             ('old', 1, now() - interval '31 days'),
             ('old-attempt', 1, now() - interval '31 days'),
             ('resumed', 1, now() - interval '29 days'),
             ('waiting', 1, now() - interval '31 days');
         INSERT INTO patchproof_events SELECT run_id, 1, '' FROM patchproof_journals;
         INSERT INTO patchproof_deliveries SELECT run_id, run_id FROM patchproof_runs",
    );
    let run_ids = |table: &str| {
        let statement = format!("SELECT string_agg(run_id, ' ' ORDER BY run_id) FROM {table}");
        run_sql(&world, &statement).trim().to_owned()
    };

    let server = ServeProcess::start(&world, &[]);
    assert_eq!(server.get("/health").status, 200);
    assert_eq!(run_ids("patchproof_runs"), "old resumed waiting");
    drop(server);

    world.write_file("patchproof-home/config.toml", "fleet.retention_days = 30");
    let _server = ServeProcess::start(&world, &[]);
    wait_until("the old run is gone", || {
        run_ids("patchproof_runs") == "resumed waiting"
    });
    for table in [
        "patchproof_journals",
        "patchproof_events",
        "patchproof_deliveries",
    ] {
        assert_eq!(run_ids(table), "resumed waiting", "{table}");
    }
}
