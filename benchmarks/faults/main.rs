//! Takes one issue through many runs, each under random faults of the model and of GitHub, and
//! checks how each ends. docs/runs.md describes the method.
//!
//! Run it with `cargo bench --bench faults`. `FAULT_SEEDS=17..18` repeats one run.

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

mod conditions;
mod model;
#[path = "../../tests/support/mod.rs"]
mod support;
mod trial;

use std::collections::BTreeMap;
use std::ops::Range;
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;

use trial::Trial;

const DEFAULT_SEEDS: Range<u64> = 0..1000;
/// A run spends most of its time waiting to retry, so there are more of them than cores.
const PARALLEL_RUNS: usize = 8;

fn main() -> ExitCode {
    let expected_tree = trial::undisturbed_tree();
    let seeds = Mutex::new(seeds());
    let tally = Mutex::new(BTreeMap::<String, u32>::new());
    let failed_seeds = Mutex::new(Vec::new());

    let next_seed = || seeds.lock().unwrap().next();
    let work_through_seeds = || {
        while let Some(seed) = next_seed() {
            // A panic shows the name of its thread, and so tells which seed failed.
            let expected_tree = expected_tree.clone();
            let thread = thread::Builder::new()
                .name(format!("seed {seed}"))
                .spawn(move || Trial::draw(seed).run_and_check(&expected_tree));
            match thread.unwrap().join() {
                Ok(events) => count(events, &mut tally.lock().unwrap()),
                Err(_) => failed_seeds.lock().unwrap().push(seed),
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..PARALLEL_RUNS {
            scope.spawn(work_through_seeds);
        }
    });

    for (event, count) in tally.into_inner().unwrap() {
        println!("{count:6}  {event}");
    }
    let failed_seeds = failed_seeds.into_inner().unwrap();
    println!("{:6}  failed a check: {failed_seeds:?}", failed_seeds.len());
    if failed_seeds.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("FAULT_SEEDS") else {
        return DEFAULT_SEEDS;
    };
    let (start, end) = range.split_once("..").expect("a range such as 0..100");
    start.parse().unwrap()..end.parse().unwrap()
}

fn count(events: Vec<String>, tally: &mut BTreeMap<String, u32>) {
    for event in events {
        *tally.entry(event).or_default() += 1;
    }
}
