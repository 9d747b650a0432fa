//! Measures `serve` on loopback, against the tests' fakes: `cargo bench --bench server`.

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

use serde_json::{Value, json};
use support::World;
use support::machine::{resident_mib, wait_until};
use support::script::always_fixes;
use support::served::{HOOK_SECRET, Served, deliver, labelled};

const DELIVERIES: usize = 2000;
const SENDERS: usize = 8;
const RUNS: u64 = 200;
const LISTED: usize = 10_000;

fn world() -> World {
    let mut world = World::new();
    world.set("GITHUB_WEBHOOK_SECRET", HOOK_SECRET);
    world.model.think(always_fixes);
    world
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |percent: usize| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1000.0;
    format!(
        "p50 {:.1} ms, p99 {:.1} ms, most {:.1} ms",
        at(50),
        at(99),
        at(100)
    )
}

fn all_runs(server: &Served) -> Vec<Value> {
    let (mut runs, mut query) = (Vec::new(), Some(String::new()));
    while let Some(before) = query {
        let page = server.get(&format!("/runs?limit=200{before}")).json;
        runs.extend(page["runs"].as_array().unwrap().clone());
        query = page["next"].as_str().map(|next| format!("&before={next}"));
    }
    runs
}

/// Two workers are at work meanwhile. What the kill leaves unanswered is sent again.
fn deliveries() {
    let (world, distinct) = (world(), DELIVERIES - DELIVERIES / 3);
    let mut numbers: Vec<u64> = (0..DELIVERIES)
        .map(|at| 100 + (at % distinct) as u64)
        .collect();
    fastrand::Rng::with_seed(1).shuffle(&mut numbers);
    let (unsent, acknowledged) = (Mutex::new(numbers), Mutex::new(Vec::new()));
    let send_all = |url: &str| {
        while let Some(number) = { unsent.lock().unwrap().pop() } {
            let mut payload = labelled(number);
            // A real delivery is about this large.
            payload["padding"] = "x".repeat(12_000).into();
            let started = Instant::now();
            let Ok(answer) = deliver(url, "issues", &number.to_string(), payload.to_string())
            else {
                return unsent.lock().unwrap().push(number);
            };
            acknowledged.lock().unwrap().push((
                number,
                answer.json["run_id"].clone(),
                started.elapsed(),
            ));
        }
    };
    let mut resent = 0;
    for kill_at in [DELIVERIES / 2, DELIVERIES] {
        let server = Served::start(&world, &["--max-queued", "2000"]);
        let url = server.url.clone();
        std::thread::scope(|scope| {
            (0..SENDERS).for_each(|_| drop(scope.spawn(|| send_all(&url))));
            wait_until("enough are answered", || {
                acknowledged.lock().unwrap().len() >= kill_at
            });
            drop(server);
        });
        resent = resent.max(unsent.lock().unwrap().len());
    }

    let (runs, acknowledged) = (
        all_runs(&Served::start(&world, &[])),
        acknowledged.into_inner().unwrap(),
    );
    let by_issue: HashMap<_, _> = runs
        .iter()
        .map(|run| (run["issue"].as_u64().unwrap(), &run["run_id"]))
        .collect();
    let lost = acknowledged
        .iter()
        .filter(|(number, run_id, _)| by_issue.get(number) != Some(&run_id))
        .count();
    println!(
        "{} deliveries for {distinct} issues, killed with {resent} to go",
        acknowledged.len()
    );
    println!(
        "  runs {}, lost {lost}, doubled {}",
        runs.len(),
        runs.len() - by_issue.len()
    );
    println!(
        "  acknowledgement: {}",
        spread(acknowledged.iter().map(|(.., time)| *time).collect())
    );
}

fn memory(world: &World) -> String {
    let (server, mut last) = (Served::start(world, &[]), String::new());
    std::thread::sleep(Duration::from_secs(2));
    println!(
        "idle memory: {:.1} MiB at the start",
        resident_mib(&server.process)
    );
    for done in (50..=RUNS).step_by(50) {
        let ask = |issue: u64| {
            server
                .post("/run", json!({"repo": "octo/calc", "issue": 100 + issue}))
                .run_id()
        };
        for run_id in (done - 50..done).map(ask).collect::<Vec<_>>() {
            server.get(&format!("/run/{run_id}/events"));
            assert_eq!(server.once(&run_id, "done")["agent_status"], "pr_created");
            last = run_id;
        }
        std::thread::sleep(Duration::from_secs(2));
        println!(
            "  {:.1} MiB after {done} runs",
            resident_mib(&server.process)
        );
    }
    last
}

/// The rest are copies of the journal of `model`.
fn listing(world: &World, model: &str) {
    let journal =
        std::fs::read(world.root.join(format!("own/runs/{model}/journal.jsonl"))).unwrap();
    let name = |number: usize| format!("20260101-000000-{number:06x}");
    (RUNS as usize..LISTED).for_each(|number| {
        drop(world.put(
            &format!("own/runs/{}/journal.jsonl", name(number)),
            &journal,
        ))
    });
    let (started, server) = (Instant::now(), Served::start(world, &[]));
    wait_until("all are listed", || {
        server.get("/summary").json["runs"]["verified"] == LISTED
    });
    println!(
        "{LISTED} runs, read in once in {:.1} s; {:.1} MiB",
        started.elapsed().as_secs_f64(),
        resident_mib(&server.process)
    );
    for path in [
        "/runs".into(),
        format!("/runs?before={}", name(LISTED / 2)),
        "/runs?q=nowhere".into(),
        "/summary".into(),
    ] {
        let timed = |_| {
            let started = Instant::now();
            assert_eq!(server.get(&path).status, 200);
            started.elapsed()
        };
        println!("  {path}: {}", spread((0..200).map(timed).collect()));
    }
}

fn main() {
    deliveries();
    let world = world();
    let model = memory(&world);
    listing(&world, &model);
}
