//! Compares one worker's throughput with three's: `cargo bench --features fleet --bench fleet`, after `scripts/test`.

#![allow(
    dead_code,
    unused_imports,
    unused_macros,
    reason = "only part of the tests' support is used"
)]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::print_stdout,
    clippy::disallowed_methods
)]

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use serde_json::json;
use support::World;
use support::fleet::{Daemon, Worker, ask_postgres};
use support::machine::resident_mib;
use support::script::always_fixes;
use support::served::Served;

const RUNS_A_SLOT: u64 = 12;

/// Each slot does one run before the clock starts, which sets its copy of the project up.
fn runs_a_minute(workers: u64, slots: u64) -> f64 {
    let mut world = World::new();
    let _services =
        [Daemon::postgres, Daemon::temporal, Daemon::redis].map(|start| start(&mut world).unwrap());
    world.model.think(always_fixes);
    world
        .model
        .server
        .delay
        .set(Duration::from_secs(2))
        .unwrap();
    let server = Served::start(&world, &[]);
    let start = |number| {
        Worker::start(
            &mut world,
            &format!("worker-{number}"),
            &["--slots", &slots.to_string()],
        )
    };
    let all: Vec<_> = (0..workers).map(start).collect();
    let see_through = |issues: std::ops::Range<u64>| {
        let started = Instant::now();
        let ask = |issue| {
            server
                .post("/run", json!({"repo": "octo/calc", "issue": issue}))
                .run_id()
        };
        for run_id in issues.map(ask).collect::<Vec<_>>() {
            server.get(&format!("/run/{run_id}/events"));
            assert_eq!(server.once(&run_id, "done")["agent_status"], "pr_created");
        }
        started.elapsed().as_secs_f64()
    };
    see_through(100..100 + workers * slots);
    let runs = RUNS_A_SLOT * slots;
    let rate = runs as f64 * 60.0 / see_through(200..200 + runs);
    let stored = "SELECT sum(pg_total_relation_size(relid))::bigint / 1024 / (SELECT count(*) FROM patchproof_runs)
        FROM pg_stat_user_tables";
    println!(
        "{workers} with {slots} slots: {rate:.1} runs a minute; an idle worker has {:.0} MiB; {} KiB of tables a run",
        resident_mib(&all[0].0),
        ask_postgres(&world, stored)
    );
    rate
}

fn main() {
    let slots = std::env::var("SLOTS").map_or(1, |slots| slots.parse().unwrap());
    let [one, three] = [1, 3].map(|workers| runs_a_minute(workers, slots));
    println!("three workers do {:.2} times as much as one", three / one);
}
