//! Runs under seeded faults: kills at random moments, and refusals, lost replies and cut streams from
//! the model, GitHub's API and git. `FAULT_RUNS=200` makes the long version.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::Pid;
use serde_json::Value;

use crate::support::github::TOKEN;
use crate::support::machine::git;
use crate::support::model::{KEY, turn};
use crate::support::script::*;
use crate::support::unreliable::{self, Weather};
use crate::support::{Ran, World};

const CHANCE_OF_A_FAULT: f64 = 0.15;
const MOST_KILLS: u32 = 3;
/// About as many as an undisturbed run makes.
const REQUESTS_A_RUN: u32 = 24;

/// Two cycles. No two of its replies are alike, and its command would show if it ran twice.
fn model(request: &Value) -> Answer {
    match turn(request) {
        Some(0) => Answer::Calls(vec![read("calc.py"), shell("env; git remote -v; ls -a ~")]),
        Some(1) => plan(&["Test", "Note"]),
        Some(2) => Answer::Calls(vec![
            add_test(),
            ("finish_step", serde_json::json!({"summary": "Tested."})),
        ]),
        Some(3) => Answer::Calls(vec![
            shell("echo '# once' >> calc.py"),
            write("docs/é.txt", "New\n"),
        ]),
        Some(4) => Answer::Calls(vec![(
            "finish_step",
            serde_json::json!({"summary": "Noted."}),
        )]),
        Some(5) => plan(&["Fix"]),
        Some(6) => Answer::Calls(vec![fix()]),
        Some(_) => finish(),
        None if request.to_string().contains("+    return a + b") => approve(),
        None => review("NEEDS_WORK", "Now fix it."),
    }
}

/// What one issue came to.
struct Ending {
    patch: String,
    tree: String,
    kills: u32,
    faults: [u32; 4],
}

/// Starts or resumes, as a user would, until a process has ended the run.
fn drive(
    world: &World,
    weather: &Mutex<Weather>,
    random: &mut fastrand::Rng,
    span: Option<Duration>,
) -> (Ran, u32) {
    let (mut kills, wanted) = (0, span.map_or(0, |_| random.u32(1..=MOST_KILLS)));
    for _ in 0..20 {
        let runs = std::fs::read_dir(world.root.join("own/runs"))
            .into_iter()
            .flatten()
            .flatten();
        let begun = runs
            .map(|run| run.path())
            .find(|run| run.join("checkpoint.json").exists());
        let mut child = match &begun {
            Some(run) => world.command(&[
                "runs",
                "resume",
                run.file_name().unwrap().to_str().unwrap(),
                "--json",
            ]),
            None => world.command(&["run", "octo/calc#42", "--json"]),
        }
        .spawn()
        .unwrap();
        let mut deadline = None;
        match span.filter(|_| kills < wanted) {
            Some(span) if random.bool() => {
                deadline = Some(Instant::now() + span.mul_f64(random.f64()))
            }
            Some(_) => {
                weather.lock().unwrap().ambush =
                    Some((Pid::from_child(&child), random.u32(1..=REQUESTS_A_RUN)))
            }
            None => {}
        }
        // Under the lock, so that no ambush can hit a process id that is free again.
        while !weather
            .lock()
            .map(|mut own| {
                child
                    .try_wait()
                    .unwrap()
                    .inspect(|_| own.ambush = None)
                    .is_some()
            })
            .unwrap()
        {
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                child.kill().unwrap();
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let output = child.wait_with_output().unwrap();
        if output.status.code().is_none() {
            kills += 1;
            continue;
        }
        let ran = world.finish(output);
        // Only a request whose every try met a fault may stop a run.
        let reason = ran.json["reason"].as_str().unwrap();
        let is_unlucky = ["429", "503", "connection closed", "end of file"]
            .iter()
            .any(|cause| reason.contains(cause));
        if ran.code != 4 || !is_unlucky {
            return (ran, kills);
        }
    }
    panic!("the run does not end");
}

/// Without `span`, the time within which kills come, nothing goes wrong.
fn one_issue(seed: u64, span: Option<Duration>) -> Ending {
    let provider = ["ANTHROPIC", "OPENAI", "OPENROUTER"][seed as usize % 3];
    let (mut world, mut random) = (World::new().using(provider), fastrand::Rng::with_seed(seed));
    let chance = span.map_or(0.0, |_| CHANCE_OF_A_FAULT);
    let weather = Arc::new(Mutex::new(Weather {
        random: random.fork(),
        chance,
        ..Weather::default()
    }));
    let urls = [
        (format!("{provider}_BASE_URL"), &world.model.server.url),
        ("GITHUB_API_URL".into(), &world.github.server.url),
    ];
    for (name, service) in urls {
        world
            .variables
            .entry(name)
            .and_modify(|url| *url = url.replace(service, &unreliable::before(service, &weather)));
    }
    world.github.state().issue["body"] =
        format!("add(2, 3) gives -1, with {KEY} and {TOKEN}.").into();
    world.model.think(model);

    let (ran, kills) = drive(&world, &weather, &mut random, span);
    let branch = ran.expect("verified", 0).json["branch"].as_str().unwrap();
    assert_eq!(ran.json["pr_url"], world.github.only_pull()["html_url"]);
    assert_eq!(world.github.branches(), [branch, "trunk"]);
    assert_eq!(
        ran.json["usage"]["input_tokens"], 10_000,
        "each reply is taken once"
    );
    let mut replies = HashSet::new();
    for reply in ran
        .journal(&world)
        .iter()
        .filter_map(|event| event.get("reply"))
    {
        assert!(
            replies.insert(reply["calls"][0]["arguments"].to_string()),
            "a reply that had arrived was asked for again"
        );
    }
    world.assert_nothing_holds(&[KEY, TOKEN]);
    let tree = git(
        &world.github.remote,
        &["rev-parse", &format!("{branch}^{{tree}}")],
    );
    Ending {
        patch: ran.file("patch"),
        tree,
        kills,
        faults: weather.lock().unwrap().faults,
    }
}

#[test]
fn every_run_ends_in_one_pull_request_with_the_undisturbed_patch() {
    let runs = std::env::var("FAULT_RUNS").map_or(6, |count| count.parse().unwrap());
    let started = Instant::now();
    let (calm, span) = (one_issue(0, None), started.elapsed());
    assert_eq!(calm.patch.matches("# once").count(), 1);

    let (next, endings) = (AtomicU64::new(1), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        let work = || {
            for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|seed| *seed <= runs)
            {
                let named = std::thread::Builder::new().name(format!("seed {seed}"));
                let ending = named
                    .spawn(move || one_issue(seed, Some(span * 2)))
                    .unwrap()
                    .join()
                    .unwrap();
                assert_eq!(
                    (&ending.patch, &ending.tree),
                    (&calm.patch, &calm.tree),
                    "seed {seed}"
                );
                endings.lock().unwrap().push(ending);
            }
        };
        (0..4).for_each(|_| drop(scope.spawn(work)));
    });
    let endings = endings.into_inner().unwrap();
    let kills: u32 = endings.iter().map(|ending| ending.kills).sum();
    let faults = [0, 1, 2, 3].map(|kind| {
        endings
            .iter()
            .map(|ending| ending.faults[kind])
            .sum::<u32>()
    });
    assert!(kills > 0 && !faults.contains(&0));
    #[expect(clippy::print_stderr, reason = "the long version reports its figures")]
    {
        eprintln!(
            "{} runs, {kills} kills; 429, 503, lost and cut replies: {faults:?}",
            endings.len()
        );
    }
}
