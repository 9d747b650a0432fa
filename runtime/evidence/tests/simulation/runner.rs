//! Answers requests for test runs as a world's runner would, and records what really happened.

use std::collections::HashMap;

use fastrand::Rng;

use super::world::{
    Behaviour, Builds, Cache, IdStyle, OutsideFailure, Row, Test, World, file_path,
};
use crate::evidence::tests::driver::{measurement_of, observe_all, observe_early};
use crate::evidence::{
    BuildFailure, Case, CaseStatus, Evidence, Measurement, Purpose, RunRequest, Suite,
    TestSelection, TreeKind, Verdict, judge, verdict,
};

/// One result that the runner reported, with the row that it really came from.
pub struct Sighting {
    pub row_number: usize,
    pub tree: TreeKind,
    pub status: CaseStatus,
    pub has_run_finished: bool,
}

/// What came of judging one world.
pub struct Judgement {
    pub measurement: Measurement,
    /// This is `None` if the base turned out to be unusable.
    pub evidence: Option<Evidence>,
    pub sightings: Vec<Sighting>,
    /// This maps each id of the full run on after to the number of its row.
    pub rows_by_id: HashMap<String, usize>,
}

impl Judgement {
    pub fn of(world: &World) -> Self {
        Self::new(world, false)
    }

    pub fn with_early_runs(world: &World) -> Self {
        Self::new(world, true)
    }

    fn new(world: &World, runs_early: bool) -> Self {
        let mut runner = Runner {
            world,
            rng: Rng::with_seed(world.luck),
            run_count: 0,
            sightings: Vec::new(),
            rows_by_id: HashMap::new(),
        };
        let patch = world.patch_facts();
        let observations = if runs_early {
            observe_early(&patch, |request| runner.run(request))
        } else {
            observe_all(&patch, |request| runner.run(request))
        };
        let measurement = measurement_of(patch, vec![observations]);
        Self {
            evidence: judge(&measurement).ok(),
            measurement,
            sightings: runner.sightings,
            rows_by_id: runner.rows_by_id,
        }
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.evidence.as_ref().map(|evidence| verdict(evidence).0)
    }
}

struct Runner<'a> {
    world: &'a World,
    rng: Rng,
    run_count: usize,
    sightings: Vec<Sighting>,
    rows_by_id: HashMap<String, usize>,
}

/// The circumstances of one run.
struct Setting<'a> {
    tree: TreeKind,
    selection: &'a TestSelection,
    is_stale: bool,
}

/// A case, the number of its row, and whether it takes the process down with it.
type RowResult = (Case, usize, bool);

impl Runner<'_> {
    fn run(&mut self, request: &RunRequest) -> Suite {
        let world = self.world;
        let is_full = request.purpose == Purpose::Full;
        let is_cached = is_full && request.tree == TreeKind::Base && world.cache != Cache::Cold;
        let is_full_after = is_full && request.tree == TreeKind::After;
        let setting = Setting {
            tree: request.tree,
            selection: if world.ignores_selection {
                &TestSelection::All
            } else {
                &request.selection
            },
            is_stale: is_cached && world.cache == Cache::Stale,
        };

        let mut suite = Suite::default();
        let mut results = Vec::new();
        for test in &world.tests {
            results.extend(self.run_test(test, &setting, &mut suite));
        }
        suite.is_cached = is_cached;

        let is_cut = world.cut_run == Some(self.run_count) && !is_cached;
        self.run_count += 1;
        let fatal_result = results.iter().find(|(_, _, is_fatal)| *is_fatal);
        if let Some((case, _, _)) = fatal_result.filter(|_| world.reports_at_end) {
            suite.unfinished = Some("there is no report".into());
            suite.too_slow = case.hung();
            results.clear();
        } else if is_cut {
            suite.unfinished = Some("the process died".into());
            results.truncate(self.rng.usize(..=results.len()));
        } else if is_full_after
            && world.is_too_slow
            && results.iter().any(|(case, ..)| case.passed())
        {
            suite.unfinished = Some("no result in time".into());
            suite.too_slow = true;
        }

        for (case, row_number, _) in results {
            self.sightings.push(Sighting {
                row_number,
                tree: request.tree,
                status: case.status,
                has_run_finished: suite.unfinished.is_none(),
            });
            suite.add(case);
            if is_full_after && let Some(added_case) = suite.cases().last() {
                self.rows_by_id.insert(added_case.id.clone(), row_number);
            }
        }
        if suite.unfinished.is_none() && self.fails_outside_the_tests(&setting) {
            let name = Case::OUTSIDE_THE_TESTS;
            let status = CaseStatus::Failed;
            suite.add(Case::new(name.into(), ("", name), status, "no".into()));
        }
        suite
    }

    /// Returns the results of the test's rows, or adds a build failure to `suite`.
    fn run_test(&mut self, test: &Test, setting: &Setting, suite: &mut Suite) -> Vec<RowResult> {
        let is_patched = setting.tree.has_new_tests();
        let (file, name) = test.place(is_patched);
        let path = file_path(file);
        let is_selected = match setting.selection {
            TestSelection::All => true,
            TestSelection::Files(files) => files.contains(&path),
            TestSelection::Named(tests) => tests.contains(&(path.clone(), name.to_owned())),
        };
        if !is_selected || test.rows_in(is_patched).next().is_none() {
            return Vec::new();
        }

        let builds = match self.world.files[file] {
            Builds::Always => true,
            Builds::Never => false,
            Builds::NotOnBefore => setting.tree != TreeKind::Before,
            Builds::NotOnNewCode => !setting.tree.has_new_code(),
        };
        if !builds {
            if suite.build_failure(&path).is_none() {
                let message = "no".into();
                suite.build_failures.push(BuildFailure { path, message });
            }
            return Vec::new();
        }

        let mut results = Vec::new();
        for (position, row) in test.rows_in(is_patched).enumerate() {
            let parameters = match test.id_style {
                IdStyle::Words => "x".repeat(row.number + 1),
                IdStyle::Digits => row.number.to_string(),
                IdStyle::Position => position.to_string(),
                IdStyle::Repeated => String::new(),
                IdStyle::Unstable => format!("{}-{position}", self.run_count),
            };
            let id = format!("{path}::{name}[{parameters}]");
            let behaviour = behaviour_in(row, setting);
            let status = self.status_of(behaviour, setting);
            // Failures say the same, so that no rule can lean on a message. Only a cache check may.
            let message = match behaviour {
                Behaviour::FailsAlone => "needs its neighbours",
                _ => "no",
            };
            let case = Case::new(id, (&path, name), status, message.into());
            let is_fatal = matches!(behaviour, Behaviour::Crashes | Behaviour::Hangs);
            results.push((case, row.number, is_fatal));
        }
        results
    }

    fn status_of(&mut self, behaviour: Behaviour, setting: &Setting) -> CaseStatus {
        let is_whole_suite = *setting.selection == TestSelection::All;
        let fails = match behaviour {
            Behaviour::Hangs => return CaseStatus::Hung,
            Behaviour::Skips => return CaseStatus::Skipped,
            Behaviour::Passes => false,
            Behaviour::Fails | Behaviour::Crashes => true,
            Behaviour::Flakes(chance) => self.rng.u32(..100) < chance,
            Behaviour::FlakesInSuite(chance) => is_whole_suite && self.rng.u32(..100) < chance,
            Behaviour::FailsInSuite => is_whole_suite,
            Behaviour::FailsAlone => !is_whole_suite,
        };
        if fails {
            CaseStatus::Failed
        } else {
            CaseStatus::Passed
        }
    }

    fn fails_outside_the_tests(&self, setting: &Setting) -> bool {
        match self.world.outside_failure {
            OutsideFailure::Never => false,
            OutsideFailure::Always => true,
            OutsideFailure::InPartialRuns => *setting.selection != TestSelection::All,
            OutsideFailure::OnNewCode => setting.tree.has_new_code(),
        }
    }
}

fn behaviour_in(row: &Row, setting: &Setting) -> Behaviour {
    if setting.is_stale {
        row.yesterday
    } else if setting.tree.has_new_code() {
        row.on_new_code
    } else {
        row.on_old_code
    }
}
