//! PostgreSQL in place of the embedded store, with no Temporal.

use super::*;

#[test]
fn one_server_starts_the_runs_and_another_takes_over() {
    let mut world = World::new();
    let Some(_postgres) = Daemon::postgres(&mut world) else {
        return;
    };
    world.set("GITHUB_WEBHOOK_SECRET", HOOK_SECRET);
    stall(&world);
    let leader = Served::start(&world, &[]);
    wait_until("it leads", || {
        Served::log(&world).contains("this server starts the runs")
    });
    move_home(&mut world, "second");
    let second = Served::start(&world, &[]);
    let mut payload = labelled(42);
    payload["issue"]["title"] = json!("add() 100%\0 wrong'); --");
    let run_id = second.deliver("issues", "a", &payload).run_id();
    assert_eq!(
        leader.deliver("issues", "a", &payload).json["action"],
        "duplicate"
    );
    until_stalled(&world);
    assert!(!world.root.join("second/cache/repositories").exists());

    world.model.script([finish(), approve()]);
    drop(leader);
    assert_eq!(second.once(&run_id, "done")["agent_status"], "pr_created");
    ask_postgres(
        &world,
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'patchproof'",
    );
    wait_until("it has connected again", || {
        second.get("/health").status == 200
    });
    assert_eq!(
        ["q=100%25", "q=nowhere", "verdict=verified"].map(|query| runs(&second, query).len()),
        [1, 0, 1]
    );
    assert_eq!(second.get("/summary").json["runs"], json!({"verified": 1}));
    assert!(!world.root.join("second/runs").exists());

    drop(second);
    ask_postgres(&world, "UPDATE patchproof_versions SET version = 99");
    assert_has(
        &world
            .run(&["serve", "--port", "0"])
            .expect("error", 2)
            .complaint(),
        "Upgrade Patchproof",
    );
}
