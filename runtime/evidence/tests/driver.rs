//! Takes the place of the testbed: it asks for the next runs, and has a function answer them.

use std::time::Duration;

use crate::evidence::{
    Conditions, Measurement, Observations, PatchFacts, RunRequest, Suite, TestRun, likely_runs,
    next_runs,
};

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// The requests must come to an end, whatever the answers are. Several flaky tests need the most.
const MAX_RUNS: usize = 120;

pub fn observe_all(patch: &PatchFacts, observe: impl FnMut(&RunRequest) -> Suite) -> Observations {
    drive(patch, observe, false)
}

/// Does the same, but makes every run early that can be, both before the full run on after and then.
pub fn observe_early(
    patch: &PatchFacts,
    observe: impl FnMut(&RunRequest) -> Suite,
) -> Observations {
    drive(patch, observe, true)
}

fn drive(
    patch: &PatchFacts,
    mut observe: impl FnMut(&RunRequest) -> Suite,
    runs_early: bool,
) -> Observations {
    let mut observations = Observations {
        test_files: patch.test_files.keys().cloned().collect(),
        time_limit: TIME_LIMIT,
        ..Observations::default()
    };
    let mut early_runs: Vec<TestRun> = Vec::new();
    loop {
        let requests = next_runs(patch, &observations);
        if requests.is_empty() {
            early_runs.retain(|run| run.request.tree.has_new_tests());
            if early_runs.is_empty() {
                return observations;
            }
            observations.runs.append(&mut early_runs);
        }
        for request in requests {
            assert!(observations.runs.len() < MAX_RUNS, "{observations:#?}");
            let has_neighbours = runs_early && request.is_full_run_on_after();
            if has_neighbours {
                add_early_runs(patch, &observations, &mut early_runs, &mut observe);
            }
            let index = early_runs
                .iter()
                .position(|run| run.request.asks_the_same(&request));
            observations.runs.push(match index {
                Some(index) => early_runs.remove(index),
                None => TestRun {
                    is_parallel: has_neighbours,
                    ..TestRun::new(request.clone(), observe(&request))
                },
            });
            if has_neighbours {
                add_early_runs(patch, &observations, &mut early_runs, &mut observe);
            }
        }
    }
}

fn add_early_runs(
    patch: &PatchFacts,
    observations: &Observations,
    early_runs: &mut Vec<TestRun>,
    observe: &mut impl FnMut(&RunRequest) -> Suite,
) {
    while let Some(request) = likely_runs(patch, observations, early_runs).first() {
        assert!(early_runs.len() < MAX_RUNS, "{early_runs:#?}");
        early_runs.push(TestRun {
            is_parallel: true,
            ..TestRun::new(request.clone(), observe(request))
        });
    }
}

pub fn measurement_of(patch: PatchFacts, projects: Vec<Observations>) -> Measurement {
    Measurement::new(Conditions::default(), patch, projects)
}
