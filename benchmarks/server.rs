//! Measures `patchproof serve` on loopback, with the tests' fake model and fake GitHub.
//!
//! Run it with `cargo bench --bench server`.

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

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;
use support::World;
use support::machine::{resident_mib, wait_until};
use support::script::always_fixes;
use support::serve::{ServeProcess, WEBHOOK_SECRET, deliver, label_payload};

/// The fake GitHub has an issue for every number from this one up.
const FIRST_ISSUE: u64 = 100;

const DELIVERY_COUNT: usize = 2000;
/// A third of the deliveries repeat an earlier one.
const DISTINCT_ISSUE_COUNT: usize = DELIVERY_COUNT - DELIVERY_COUNT / 3;
const SENDER_COUNT: usize = 8;
/// A real delivery is about this large.
const PADDING_BYTES: usize = 12_000;

const RUN_COUNT: u64 = 200;
const RUNS_PER_BATCH: u64 = 50;
/// The server is left idle for this long before its memory is read.
const IDLE_TIME: Duration = Duration::from_secs(2);

const LISTED_RUN_COUNT: usize = 10_000;
const REQUESTS_PER_PATH: usize = 200;

fn main() {
    measure_deliveries();

    let world = world_with_webhook();
    let last_run_id = measure_memory(&world);
    measure_listing(&world, &last_run_id);
}

fn world_with_webhook() -> World {
    let mut world = World::new();
    world.set_variable("GITHUB_WEBHOOK_SECRET", WEBHOOK_SECRET);
    world.model.answer_with(always_fixes);
    world
}

/// The server's answer to one webhook delivery.
struct Acknowledgement {
    issue: u64,
    run_id: Value,
    latency: Duration,
}

/// Sends a burst of deliveries while the server's two workers are busy, and kills the server
/// halfway. A second server gets the rest. No acknowledged run may be lost or doubled.
fn measure_deliveries() {
    let world = world_with_webhook();
    let mut issues: Vec<u64> = (0..DELIVERY_COUNT)
        .map(|index| FIRST_ISSUE + (index % DISTINCT_ISSUE_COUNT) as u64)
        .collect();
    fastrand::Rng::with_seed(1).shuffle(&mut issues);
    let unsent = Mutex::new(issues);
    let acknowledgements = Mutex::new(Vec::new());

    deliver_then_kill(&world, &unsent, &acknowledgements, DELIVERY_COUNT / 2);
    let unsent_at_kill = unsent.lock().unwrap().len();
    deliver_then_kill(&world, &unsent, &acknowledgements, DELIVERY_COUNT);

    let runs = list_all_runs(&ServeProcess::start(&world, &[]));
    let acknowledgements = acknowledgements.into_inner().unwrap();
    let run_id_by_issue: HashMap<_, _> = runs
        .iter()
        .map(|run| (run["issue"].as_u64().unwrap(), &run["run_id"]))
        .collect();
    let lost = acknowledgements
        .iter()
        .filter(|answer| run_id_by_issue.get(&answer.issue) != Some(&&answer.run_id))
        .count();
    let doubled = runs.len() - run_id_by_issue.len();
    let latencies = acknowledgements
        .iter()
        .map(|answer| answer.latency)
        .collect();

    println!(
        "{} deliveries for {DISTINCT_ISSUE_COUNT} issues, killed with {unsent_at_kill} to go",
        acknowledgements.len()
    );
    println!("  runs {}, lost {lost}, doubled {doubled}", runs.len());
    println!("  acknowledgement: {}", format_percentiles(latencies));
}

/// Starts a server, sends to it from several threads, and kills it once there are `kill_at`
/// acknowledgements in all.
fn deliver_then_kill(
    world: &World,
    unsent: &Mutex<Vec<u64>>,
    acknowledgements: &Mutex<Vec<Acknowledgement>>,
    kill_at: usize,
) {
    let server = ServeProcess::start(world, &["--max-queued", "2000"]);
    let url = server.url.clone();
    thread::scope(|scope| {
        for _ in 0..SENDER_COUNT {
            scope.spawn(|| send_deliveries(&url, unsent, acknowledgements));
        }
        wait_until("enough are answered", || {
            acknowledgements.lock().unwrap().len() >= kill_at
        });
        drop(server);
    });
}

/// Sends deliveries until none is left or the server is gone. One that gets no answer goes back
/// into `unsent`.
fn send_deliveries(
    url: &str,
    unsent: &Mutex<Vec<u64>>,
    acknowledgements: &Mutex<Vec<Acknowledgement>>,
) {
    loop {
        let Some(issue) = unsent.lock().unwrap().pop() else {
            return;
        };
        let mut payload = label_payload(issue);
        payload["padding"] = "x".repeat(PADDING_BYTES).into();

        let started = Instant::now();
        let Ok(reply) = deliver(url, "issues", &issue.to_string(), payload.to_string()) else {
            unsent.lock().unwrap().push(issue);
            return;
        };
        acknowledgements.lock().unwrap().push(Acknowledgement {
            issue,
            run_id: reply.json["run_id"].clone(),
            latency: started.elapsed(),
        });
    }
}

fn list_all_runs(server: &ServeProcess) -> Vec<Value> {
    let mut runs = Vec::new();
    let mut path = "/runs?limit=200".to_owned();
    loop {
        let page = server.get(&path).json;
        runs.extend(page["runs"].as_array().unwrap().clone());
        match page["next"].as_str() {
            Some(next) => path = format!("/runs?limit=200&before={next}"),
            None => return runs,
        }
    }
}

/// Prints the idle server's memory after each batch of runs, and returns the id of the last run.
fn measure_memory(world: &World) -> String {
    let server = ServeProcess::start(world, &[]);
    let idle_mib = || {
        thread::sleep(IDLE_TIME);
        resident_mib(&server.process)
    };
    println!("idle memory: {:.1} MiB at the start", idle_mib());

    let mut last_run_id = String::new();
    for batch_start in (0..RUN_COUNT).step_by(RUNS_PER_BATCH as usize) {
        let batch_end = batch_start + RUNS_PER_BATCH;
        let run_ids: Vec<_> = (batch_start..batch_end)
            .map(|index| server.request_run(FIRST_ISSUE + index).accepted_run_id())
            .collect();
        for run_id in run_ids {
            // Reading the event stream waits for the run without polling the server.
            server.get_events(&run_id);
            server.assert_opens_pull_request(&run_id);
            last_run_id = run_id;
        }
        println!("  {:.1} MiB after {batch_end} runs", idle_mib());
    }
    last_run_id
}

/// Fills the home with copies of one run's journal, and times the routes that list runs.
fn measure_listing(world: &World, template_run_id: &str) {
    let journal_path = |run_id: &str| format!("patchproof-home/runs/{run_id}/journal.jsonl");
    let copy_id = |number: usize| format!("20260101-000000-{number:06x}");
    let journal = fs::read(world.root.join(journal_path(template_run_id))).unwrap();
    for number in RUN_COUNT as usize..LISTED_RUN_COUNT {
        world.write_file(&journal_path(&copy_id(number)), &journal);
    }

    let started = Instant::now();
    let server = ServeProcess::start(world, &[]);
    wait_until("all are listed", || {
        server.get("/summary").json["runs"]["verified"] == LISTED_RUN_COUNT
    });
    println!(
        "{LISTED_RUN_COUNT} runs, read in once in {:.1} s; {:.1} MiB",
        started.elapsed().as_secs_f64(),
        resident_mib(&server.process)
    );

    let middle_page = format!("/runs?before={}", copy_id(LISTED_RUN_COUNT / 2));
    for path in ["/runs", &middle_page, "/runs?q=nowhere", "/summary"] {
        let mut latencies = Vec::new();
        for _ in 0..REQUESTS_PER_PATH {
            let started = Instant::now();
            assert_eq!(server.get(path).status, 200);
            latencies.push(started.elapsed());
        }
        println!("  {path}: {}", format_percentiles(latencies));
    }
}

fn format_percentiles(mut latencies: Vec<Duration>) -> String {
    latencies.sort();
    let percentile_ms = |percent: usize| {
        let index = (latencies.len() - 1) * percent / 100;
        latencies[index].as_secs_f64() * 1000.0
    };
    format!(
        "p50 {:.1} ms, p99 {:.1} ms, most {:.1} ms",
        percentile_ms(50),
        percentile_ms(99),
        percentile_ms(100)
    )
}
