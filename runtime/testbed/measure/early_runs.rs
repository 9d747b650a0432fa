//! Makes the full run on after, and beside it in the second copy the runs that are likely to follow.
//!
//! `evidence` says which runs may be made early. Each copy mostly keeps to its own trees, because
//! a change of tree costs a build: the first has after, and the second has the others.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;

use super::short_limit::with_short_limit;
use super::single_run::{Subject, observation};
use crate::evidence::{Observations, Purpose, RunRequest, Suite, TestRun, TreeKind, likely_runs};
use crate::testbed::checks::{may_check_early, observe_checks};
use crate::testbed::manifests::ManifestChanges;
use crate::testbed::progress::TestbedProgress;
use crate::testbed::state::Testbed;

/// For a quicker suite, filling the second copy would cost more than it saves.
const MIN_SUITE_SECONDS: f64 = 1.0;
/// A suite that needs more of its time limit than this could run out of time beside another.
const MAX_SHARE_OF_LIMIT: f64 = 1.0 / 3.0;

/// Returns whether runs for `subject` can be made early, and would be worth it.
pub(super) fn should_run_early(
    testbed: &Testbed,
    subject: Subject,
    observations: &Observations,
) -> Result<bool> {
    let Some(base) = observations.full_base_run().map(|run| &run.suite) else {
        return Ok(false);
    };
    let has_spare_core = thread::available_parallelism().is_ok_and(|count| count.get() > 1);
    let is_worthwhile = testbed.options.parallel_runs
        && testbed.sandbox.isolates_commands()
        && has_spare_core
        && base.seconds + base.build_seconds >= MIN_SUITE_SECONDS
        && base.seconds <= MAX_SHARE_OF_LIMIT * observations.time_limit.as_secs_f64();
    if !is_worthwhile || !testbed.may_install_patch() {
        return Ok(is_worthwhile);
    }

    // The second copy has only the base's dependencies.
    let changes = ManifestChanges::between(testbed, &testbed.base, &subject.patch.after)?;
    Ok(changes.all_paths().is_empty())
}

/// Makes `full_run` and adds it to `observations`. Returns the early runs, once none is going on.
/// The projects' checks are run early too, if there is time.
pub(super) fn run_with_early_runs(
    first: &mut Testbed,
    second: &mut Testbed,
    subject: Subject,
    full_run: RunRequest,
    observations: &mut Observations,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Vec<TestRun>> {
    let mut schedule = Schedule {
        subject,
        observations,
        are_checks_due: may_check_early(first, &subject.patch.after)?,
        full_run: Some(full_run),
        current_runs: Vec::new(),
        early_runs: Vec::new(),
        is_stopped: false,
        error: None,
    };

    let mut idle_workers = vec![Worker::new(first, true), Worker::new(second, false)];
    let worker_count = idle_workers.len();
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        loop {
            for worker in std::mem::take(&mut idle_workers) {
                let Some(task) = schedule.next_task(worker.is_first) else {
                    idle_workers.push(worker);
                    continue;
                };
                let sender = sender.clone();
                scope.spawn(move || {
                    // A panic is passed on, as the loop would otherwise wait for ever.
                    let work = AssertUnwindSafe(|| task.carry_out(worker.testbed, subject));
                    let result = panic::catch_unwind(work);
                    let _ = sender.send((worker, task, result));
                });
            }
            if idle_workers.len() == worker_count {
                return;
            }
            let Ok((worker, task, result)) = receiver.recv() else {
                return;
            };
            let result = result.unwrap_or_else(|payload| panic::resume_unwind(payload));
            schedule.finish(worker.testbed, task, result, progress);
            idle_workers.push(worker);
        }
    });

    if let Some(checks) = second.last_checks.take() {
        first.last_checks = Some(checks);
    }
    schedule.error.map_or(Ok(schedule.early_runs), Err)
}

struct Worker<'a> {
    testbed: &'a mut Testbed,
    is_first: bool,
}

impl<'a> Worker<'a> {
    fn new(testbed: &'a mut Testbed, is_first: bool) -> Self {
        Self { testbed, is_first }
    }
}

enum Task {
    Tests(RunRequest),
    Checks,
}

impl Task {
    /// Returns the results of the tests. Those of the checks stay in the testbed.
    fn carry_out(&self, testbed: &mut Testbed, subject: Subject) -> Result<Suite> {
        // No set-up can happen here, so there is nothing to report on the way.
        let progress = |_| {};
        match self {
            Self::Tests(request) => subject.run(testbed, request, &progress),
            Self::Checks => {
                testbed.copy.fill(&testbed.base)?;
                observe_checks(testbed, &subject.patch.after, &progress)?;
                Ok(Suite::default())
            }
        }
    }
}

/// Decides what each copy does next.
struct Schedule<'a> {
    subject: Subject<'a>,
    observations: &'a mut Observations,
    /// This is `None` once the full run has begun.
    full_run: Option<RunRequest>,
    are_checks_due: bool,
    /// These runs are going on.
    current_runs: Vec<RunRequest>,
    early_runs: Vec<TestRun>,
    /// This is true once something has gone wrong. Whatever is left is then done in the usual order.
    is_stopped: bool,
    /// This is the error of the full run.
    error: Option<anyhow::Error>,
}

impl Schedule<'_> {
    fn next_task(&mut self, is_first: bool) -> Option<Task> {
        if is_first && let Some(request) = self.full_run.take() {
            return Some(Task::Tests(request));
        }
        if self.is_stopped {
            return None;
        }

        let may_leave_before = is_first || self.is_building_cheap();
        let may_take_after = is_first || (may_leave_before && self.would_second_be_sooner());
        let mut requests = self.unassigned_runs();
        requests.retain(|request| match request.tree {
            TreeKind::After => may_take_after,
            _ => !is_first,
        });
        // Before comes last of the second copy's own trees, since its last repeat is still to come.
        let request = requests
            .into_iter()
            .min_by_key(|request| match request.tree {
                TreeKind::Base | TreeKind::OldTests => 0,
                TreeKind::Before => 1,
                TreeKind::After => 2,
            });
        if let Some(mut request) = request {
            if request.tree != TreeKind::After {
                request = with_short_limit(&request, self.observations);
            }
            self.current_runs.push(request.clone());
            return Some(Task::Tests(request));
        }

        let takes_checks = self.are_checks_due && may_leave_before;
        self.are_checks_due &= !takes_checks;
        takes_checks.then_some(Task::Checks)
    }

    fn unassigned_runs(&self) -> Vec<RunRequest> {
        let patch = &self.subject.patch.facts;
        let mut requests = likely_runs(patch, self.observations, &self.early_runs);
        for current in &self.current_runs {
            if let Some(index) = requests.iter().position(|it| it.asks_the_same(current)) {
                requests.remove(index);
            }
        }
        requests
    }

    fn early_run_on_before(&self, purpose: Purpose) -> Option<&Suite> {
        let mut runs = self.early_runs.iter();
        let is_wanted =
            |run: &&TestRun| run.request.purpose == purpose && run.request.tree == TreeKind::Before;
        runs.find(is_wanted).map(|run| &run.suite)
    }

    /// The second copy can leave before only if building that again costs less than a repeat.
    fn is_building_cheap(&self) -> bool {
        let search = self.early_run_on_before(Purpose::FindFix);
        let repeat = self.early_run_on_before(Purpose::RepeatAlone);
        search
            .zip(repeat)
            .is_some_and(|(search, repeat)| search.build_seconds < repeat.seconds)
    }

    /// A test command may compile too, which the second copy would have to do for after. That pays
    /// only if a first run costs little more than a repeat, or if the full run has far to go.
    fn would_second_be_sooner(&self) -> bool {
        let seconds_of = |purpose| {
            self.early_run_on_before(purpose)
                .map_or(0.0, |it| it.seconds)
        };
        let first_seconds = seconds_of(Purpose::FindFix);
        let spent_seconds: f64 = self.early_runs.iter().map(|run| run.suite.seconds).sum();
        let base_run = self.observations.full_base_run();
        let full_seconds = base_run.map_or(0.0, |run| run.suite.seconds);

        first_seconds <= 2.0 * seconds_of(Purpose::RepeatAlone)
            || spent_seconds + first_seconds <= full_seconds
    }

    fn finish(
        &mut self,
        testbed: &Testbed,
        task: Task,
        result: Result<Suite>,
        progress: &dyn Fn(TestbedProgress),
    ) {
        match (task, result) {
            (Task::Tests(request), Ok(suite)) if request.is_full_run_on_after() => {
                progress(self.subject.event(testbed, &request, &suite));
                self.observations.runs.push(TestRun {
                    is_parallel: true,
                    ..observation(testbed, request, suite)
                });
            }
            (Task::Tests(request), Ok(suite)) => {
                if let Some(index) = self.current_runs.iter().position(|it| *it == request) {
                    self.current_runs.remove(index);
                }
                self.early_runs.push(TestRun {
                    is_parallel: true,
                    ..observation(testbed, request, suite)
                });
            }
            (Task::Checks, Ok(_)) => {}
            (task, Err(error)) => {
                self.is_stopped = true;
                if matches!(task, Task::Tests(request) if request.is_full_run_on_after()) {
                    self.error = Some(error);
                } else {
                    tracing::debug!("an early run failed: {error:#}");
                }
            }
        }
    }
}
