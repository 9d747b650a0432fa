//! Takes the place of the testbed: it asks for the next runs, and has a function answer them.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::evidence::{
    Conditions, Measurement, Observations, PatchFacts, RunRequest, Suite, TestRun, next_runs,
};

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// The requests must come to an end, whatever the answers are. Several flaky tests need the most.
const MAX_RUNS: usize = 120;

pub fn observe_all(
    patch: &PatchFacts,
    mut observe: impl FnMut(&RunRequest) -> Suite,
) -> Observations {
    let mut observations = Observations {
        test_files: patch.test_files.keys().cloned().collect(),
        time_limit: TIME_LIMIT,
        ..Observations::default()
    };
    loop {
        let requests = next_runs(patch, &observations);
        if requests.is_empty() {
            return observations;
        }
        for request in requests {
            assert!(observations.runs.len() < MAX_RUNS, "{observations:#?}");
            observations.runs.push(TestRun {
                suite: observe(&request),
                request,
                refused_sockets: BTreeSet::new(),
            });
        }
    }
}

pub fn measurement_of(patch: PatchFacts, projects: Vec<Observations>) -> Measurement {
    Measurement::new(Conditions::default(), patch, projects)
}
