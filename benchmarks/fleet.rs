//! Compares the throughput of one worker with that of three.
//!
//! Run `scripts/test` once to download Temporal, and then
//! `cargo bench --features fleet --bench fleet`. `SLOTS` sets how many runs a worker does at once.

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

use std::ops::Range;
use std::time::{Duration, Instant};

use support::World;
use support::fleet::{Daemon, Worker, run_sql};
use support::machine::resident_mib;
use support::script::always_fixes;
use support::serve::ServeProcess;

const RUNS_PER_SLOT: u64 = 12;
/// The fake model takes this long over each reply, so that runs mostly wait, as real ones do.
const MODEL_DELAY: Duration = Duration::from_secs(2);
const KIB_PER_RUN_SQL: &str = "
    SELECT sum(pg_total_relation_size(relid))::bigint / 1024
        / (SELECT count(*) FROM patchproof_runs)
    FROM pg_stat_user_tables";

fn main() {
    let slots = std::env::var("SLOTS").map_or(1, |slots| slots.parse().unwrap());
    let rate_of_one = measure_runs_per_minute(1, slots);
    let rate_of_three = measure_runs_per_minute(3, slots);
    let speedup = rate_of_three / rate_of_one;
    println!("three workers do {speedup:.2} times as much as one");
}

/// Starts a fleet, prints its figures, and returns how many runs it finishes in a minute.
fn measure_runs_per_minute(worker_count: u64, slots: u64) -> f64 {
    let mut world = World::new();
    let _postgres = Daemon::postgres(&mut world).unwrap();
    let _temporal = Daemon::temporal(&mut world).unwrap();
    let _redis = Daemon::redis(&mut world).unwrap();
    world.model.answer_with(always_fixes);
    world.model.server.set_delay(MODEL_DELAY);
    let server = ServeProcess::start(&world, &[]);
    let flags = ["--slots", &slots.to_string()];
    let workers: Vec<_> = (0..worker_count)
        .map(|number| Worker::start(&mut world, &format!("worker-{number}"), &flags))
        .collect();

    // Each slot does one run before the clock starts, which sets up its copy of the project.
    time_runs(&server, 100..100 + worker_count * slots);
    let run_count = RUNS_PER_SLOT * slots;
    let elapsed = time_runs(&server, 200..200 + run_count);

    let rate = run_count as f64 * 60.0 / elapsed.as_secs_f64();
    let idle_mib = resident_mib(&workers[0].process);
    let kib_per_run = run_sql(&world, KIB_PER_RUN_SQL);
    println!(
        "{worker_count} with {slots} slots: {rate:.1} runs a minute; \
         an idle worker has {idle_mib:.0} MiB; {kib_per_run} KiB of tables a run"
    );
    rate
}

/// Asks for a run on each issue, and returns the time until all have opened a pull request.
fn time_runs(server: &ServeProcess, issues: Range<u64>) -> Duration {
    let started = Instant::now();
    let run_ids: Vec<_> = issues
        .map(|issue| server.request_run(issue).accepted_run_id())
        .collect();
    for run_id in run_ids {
        // Reading the event stream waits for the run without polling the server.
        server.get_events(&run_id);
        server.assert_opens_pull_request(&run_id);
    }
    started.elapsed()
}
