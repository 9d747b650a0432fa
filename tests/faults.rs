//! Checks that a run survives seeded faults: kills at random moments, and refusals, lost replies
//! and cut streams from the model, GitHub's API and git.
//!
//! Set `FAULT_RUNS=200` for the long version.

use std::collections::HashSet;
use std::process::{Child, Output};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::process::Pid;
use serde_json::{Value, json};

use crate::support::github::TOKEN;
use crate::support::machine::git;
use crate::support::model::{MODEL_API_KEY, turn_number};
use crate::support::script::*;
use crate::support::unreliable::{self, FaultInjector};
use crate::support::{CommandResult, World};

const DEFAULT_RUN_COUNT: u64 = 6;
const PARALLEL_RUNS: usize = 4;
const FAULT_PROBABILITY: f64 = 0.15;
const MAX_KILLS_PER_RUN: u32 = 3;
const MAX_STARTS_PER_RUN: u32 = 20;
/// An undisturbed run makes about this many HTTP requests.
const REQUESTS_PER_RUN: u32 = 24;
/// Each of these providers speaks a different protocol.
const PROVIDERS: [&str; 3] = ["ANTHROPIC", "OPENAI", "OPENROUTER"];

/// What one issue came to, and what was done to it on the way.
struct RunResult {
    patch: String,
    /// The id of the tree that was pushed.
    tree: String,
    kill_count: u32,
    /// How many replies were a 429, were a 503, were lost and were cut, in that order.
    fault_counts: [u32; 4],
}

/// Plays a model that needs two cycles. No two of its replies are alike, and the patch would show
/// it if its `echo` command ran twice.
fn reply_to(request: &Value) -> Answer {
    let finish_with = |summary: &str| ("finish_step", json!({"summary": summary}));
    match turn_number(request) {
        Some(0) => Answer::Calls(vec![read("calc.py"), shell("env; git remote -v; ls -a ~")]),
        Some(1) => plan(&["Test", "Note"]),
        Some(2) => Answer::Calls(vec![add_test(), finish_with("Tested.")]),
        Some(3) => Answer::Calls(vec![
            shell("echo '# once' >> calc.py"),
            write("docs/é.txt", "New\n"),
        ]),
        Some(4) => Answer::Calls(vec![finish_with("Noted.")]),
        Some(5) => plan(&["Fix"]),
        Some(6) => Answer::Calls(vec![fix()]),
        Some(_) => finish_step(),
        None if request.to_string().contains("+    return a + b") => approve(),
        None => review("NEEDS_WORK", "Now fix it."),
    }
}

/// The id of the run that has got far enough to be resumed, if there is one.
fn resumable_run(world: &World) -> Option<String> {
    let runs = std::fs::read_dir(world.root.join("patchproof-home/runs")).ok()?;
    let run = runs
        .flatten()
        .find(|run| run.path().join("checkpoint.json").exists())?;
    Some(run.file_name().into_string().unwrap())
}

fn start_or_resume(world: &World) -> Child {
    let mut command = match resumable_run(world) {
        Some(id) => world.command(&["runs", "resume", &id, "--json"]),
        None => world.command(&["run", "octo/calc#42", "--json"]),
    };
    command.spawn().unwrap()
}

/// Waits for `child` to end, and kills it if `deadline` comes first.
fn wait_or_kill(
    mut child: Child,
    deadline: Option<Instant>,
    faults: &Mutex<FaultInjector>,
) -> Output {
    loop {
        // The child is reaped under the lock, so that the proxy cannot kill a process id that has
        // become free again.
        let mut faults = faults.lock().unwrap();
        if child.try_wait().unwrap().is_some() {
            faults.kill_after_requests = None;
            break;
        }
        drop(faults);

        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    child.wait_with_output().unwrap()
}

/// Whether the run stopped because every try of one request met a fault. That is the only error
/// after which the run is resumed.
fn has_run_out_of_retries(ran: &CommandResult) -> bool {
    let reason = ran.json["reason"].as_str().unwrap();
    let causes = ["429", "503", "connection closed", "end of file"];
    ran.exit_code == 4 && causes.iter().any(|cause| reason.contains(cause))
}

/// Starts the run and resumes it after each kill, as a user would, until a process finishes it.
/// Returns that process's result and the number of kills.
fn run_to_the_end(
    world: &World,
    faults: &Mutex<FaultInjector>,
    random: &mut Rng,
    kill_window: Option<Duration>,
) -> (CommandResult, u32) {
    let planned_kills = match kill_window {
        Some(_) => random.u32(1..=MAX_KILLS_PER_RUN),
        None => 0,
    };
    let mut kill_count = 0;

    for _ in 0..MAX_STARTS_PER_RUN {
        let child = start_or_resume(world);

        // A kill comes either at a random time or just before the reply to a random request.
        let mut deadline = None;
        if let Some(window) = kill_window
            && kill_count < planned_kills
        {
            if random.bool() {
                deadline = Some(Instant::now() + window.mul_f64(random.f64()));
            } else {
                let request_count = random.u32(1..=REQUESTS_PER_RUN);
                faults.lock().unwrap().kill_after_requests =
                    Some((Pid::from_child(&child), request_count));
            }
        }

        let output = wait_or_kill(child, deadline, faults);
        let was_killed = output.status.code().is_none();
        if was_killed {
            kill_count += 1;
            continue;
        }
        let ran = world.check_output(output);
        if !has_run_out_of_retries(&ran) {
            return (ran, kill_count);
        }
    }
    panic!("the run does not end");
}

/// Makes a world whose model and GitHub are reached through proxies that inject `faults`.
fn unreliable_world(provider: &str, faults: &Arc<Mutex<FaultInjector>>) -> World {
    let mut world = World::new().with_provider(provider);
    unreliable::put_proxies_in_front(&mut world, provider, faults);

    // The issue holds both credentials, which must stay out of whatever a killed run leaves.
    let body = format!("add(2, 3) gives -1, with {MODEL_API_KEY} and {TOKEN}.");
    world.github.state().issue["body"] = body.into();
    world.model.answer_with(reply_to);
    world
}

fn assert_no_reply_was_requested_twice(journal: &[Value]) {
    let mut replies = HashSet::new();
    for reply in journal.iter().filter_map(|event| event.get("reply")) {
        let is_new = replies.insert(reply["calls"][0]["arguments"].to_string());
        assert!(is_new, "a reply that had arrived was asked for again");
    }
    assert!(!replies.is_empty(), "the journal holds no reply");
}

/// Takes one issue to its pull request. A timed kill comes within `kill_window` of a start. Without
/// a window the run is undisturbed, with neither kills nor faults.
fn solve_issue(seed: u64, kill_window: Option<Duration>) -> RunResult {
    let mut random = Rng::with_seed(seed);
    let faults = Arc::new(Mutex::new(FaultInjector {
        random: random.fork(),
        chance: kill_window.map_or(0.0, |_| FAULT_PROBABILITY),
        ..FaultInjector::default()
    }));
    let world = unreliable_world(PROVIDERS[seed as usize % PROVIDERS.len()], &faults);

    let (ran, kill_count) = run_to_the_end(&world, &faults, &mut random, kill_window);

    ran.assert_status("verified", 0);
    let branch = ran.json["branch"].as_str().unwrap();
    assert_eq!(ran.json["pr_url"], world.github.only_pull()["html_url"]);
    assert_eq!(world.github.branches(), [branch, "trunk"]);
    assert_eq!(
        ran.json["usage"]["input_tokens"], 10_000,
        "each reply is counted once"
    );
    assert_no_reply_was_requested_twice(&ran.journal(&world));
    world.assert_no_leak_of(&[MODEL_API_KEY, TOKEN]);

    RunResult {
        patch: ran.read_output_file("patch"),
        tree: git(
            &world.github.remote,
            &["rev-parse", &format!("{branch}^{{tree}}")],
        ),
        kill_count,
        fault_counts: faults.lock().unwrap().fault_counts,
    }
}

/// Solves the issue under faults once for each seed from 1 to `run_count`, several at a time, and
/// asserts that each ends as the `undisturbed` run did.
fn solve_under_faults(
    run_count: u64,
    kill_window: Duration,
    undisturbed: &RunResult,
) -> Vec<RunResult> {
    let next_seed = AtomicU64::new(1);
    let results = Mutex::new(Vec::new());
    let work_through_seeds = || {
        loop {
            let seed = next_seed.fetch_add(1, Ordering::Relaxed);
            if seed > run_count {
                break;
            }

            // A panic shows the name of its thread, and so tells which seed failed.
            let thread = std::thread::Builder::new()
                .name(format!("seed {seed}"))
                .spawn(move || solve_issue(seed, Some(kill_window)))
                .unwrap();
            let result = thread.join().unwrap();

            assert_eq!(result.patch, undisturbed.patch, "seed {seed}");
            assert_eq!(result.tree, undisturbed.tree, "seed {seed}");
            results.lock().unwrap().push(result);
        }
    };

    std::thread::scope(|scope| {
        for _ in 0..PARALLEL_RUNS {
            scope.spawn(work_through_seeds);
        }
    });
    results.into_inner().unwrap()
}

#[test]
#[expect(clippy::print_stderr, reason = "the long version reports its figures")]
fn every_run_ends_in_one_pull_request_with_the_undisturbed_patch() {
    let run_count = match std::env::var("FAULT_RUNS") {
        Ok(count) => count.parse().unwrap(),
        Err(_) => DEFAULT_RUN_COUNT,
    };
    let started = Instant::now();
    let undisturbed = solve_issue(0, None);
    let kill_window = started.elapsed() * 2;
    assert_eq!(undisturbed.patch.matches("# once").count(), 1);

    let results = solve_under_faults(run_count, kill_window, &undisturbed);

    // The runs prove something only if each kind of fault did happen.
    let mut kill_count = 0;
    let mut fault_counts = [0; 4];
    for result in &results {
        kill_count += result.kill_count;
        for (total, count) in fault_counts.iter_mut().zip(result.fault_counts) {
            *total += count;
        }
    }
    assert!(kill_count > 0);
    assert!(!fault_counts.contains(&0), "{fault_counts:?}");
    eprintln!(
        "{} runs, {kill_count} kills; 429, 503, lost and cut replies: {fault_counts:?}",
        results.len()
    );
}
