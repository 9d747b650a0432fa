//! The results of one selection on one tree.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    /// Also a crash.
    Failed,
    Hung,
    Skipped,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BuildFailure {
    pub path: String,
    pub message: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Case {
    /// Unique within its suite.
    pub id: String,
    pub file: String,
    /// Without parameters.
    pub name: String,
    pub status: Status,
    pub message: String,
}

impl Case {
    pub fn passed(&self) -> bool {
        self.status == Status::Passed
    }

    pub fn failed(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Hung)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Suite {
    cases: Vec<Case>,
    /// By id. Made on first use.
    #[serde(skip)]
    positions: OnceLock<HashMap<String, usize>>,
    pub build_failures: Vec<BuildFailure>,
    /// Why these results cannot be trusted to be whole.
    pub unfinished: Option<String>,
    /// It was stopped at its deadline with no one test to blame.
    pub too_slow: bool,
    pub seconds: f64,
    /// Where no test ran, the command and its output.
    #[serde(skip)]
    pub transcript: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Files or folders whose tests did not compile or import.
    pub unbuilt: usize,
}

impl Suite {
    pub fn unfinished(problem: &str) -> Self {
        Self {
            unfinished: Some(problem.to_owned()),
            ..Self::default()
        }
    }

    /// A run of some of these tests that takes longer than this has hung.
    pub fn generous_time(&self) -> Duration {
        Duration::from_secs_f64(20.0 + 5.0 * self.seconds)
    }

    /// Numbers an id that repeats.
    pub fn add(&mut self, mut case: Case) {
        let (plain, mut repeat) = (case.id.clone(), 1);
        while self.get(&case.id).is_some() {
            repeat += 1;
            case.id = format!("{plain} ({repeat})");
        }
        if let Some(positions) = self.positions.get_mut() {
            positions.insert(case.id.clone(), self.cases.len());
        }
        self.cases.push(case);
    }

    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    pub fn get(&self, id: &str) -> Option<&Case> {
        let positions = self.positions.get_or_init(|| {
            self.cases
                .iter()
                .map(|case| case.id.clone())
                .zip(0..)
                .collect()
        });
        self.cases.get(*positions.get(id)?)
    }

    /// The failure that kept `file`'s tests from running, if one did.
    pub fn build_failure(&self, file: &str) -> Option<&BuildFailure> {
        self.build_failures
            .iter()
            .find(|failure| std::path::Path::new(file).starts_with(&failure.path))
    }

    /// Gives cases the ids that they have in `reference`. Parameter ids may hold a time or an
    /// address, so the unmatched cases of one test are paired in order.
    pub fn aligned_with(mut self, reference: &Self) -> Self {
        self.positions.take();
        let own: HashSet<String> = self.cases.iter().map(|case| case.id.clone()).collect();
        let mut unmatched: HashMap<(String, String), VecDeque<&str>> = HashMap::new();
        for case in reference
            .cases
            .iter()
            .filter(|case| !own.contains(&case.id))
        {
            unmatched
                .entry((case.file.clone(), case.name.clone()))
                .or_default()
                .push_back(&case.id);
        }
        for mut case in std::mem::take(&mut self.cases) {
            if reference.get(&case.id).is_none()
                && let Some(id) = unmatched
                    .get_mut(&(case.file.clone(), case.name.clone()))
                    .and_then(VecDeque::pop_front)
            {
                id.clone_into(&mut case.id);
            }
            self.add(case);
        }
        self
    }

    /// So that the model does not chase what is not its doing.
    pub fn with_failures_of(mut self, base: Option<&Self>) -> Self {
        const REMARK: &str = "(fails on the base too) ";
        let is_old = |case: &Case| {
            base.and_then(|base| base.get(&case.id))
                .is_some_and(Case::failed)
        };
        for case in self
            .cases
            .iter_mut()
            .filter(|case| case.failed() && is_old(case))
        {
            case.message.insert_str(0, REMARK);
        }
        let never_built = |own: &&mut BuildFailure| {
            base.is_some_and(|base| base.build_failure(&own.path).is_some())
        };
        self.build_failures
            .iter_mut()
            .filter(never_built)
            .for_each(|own| own.message.insert_str(0, REMARK));
        self
    }

    pub fn counts(&self) -> Counts {
        let passed = self.cases.iter().filter(|case| case.passed()).count();
        let failed = self.cases.iter().filter(|case| case.failed()).count();
        Counts {
            passed,
            failed,
            skipped: self.cases.len() - passed - failed,
            unbuilt: self.build_failures.len(),
        }
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
        self.unbuilt += other.unbuilt;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} passed, {} failed", self.passed, self.failed)?;
        for (count, label) in [(self.skipped, "skipped"), (self.unbuilt, "did not build")] {
            if count > 0 {
                write!(formatter, ", {count} {label}")?;
            }
        }
        Ok(())
    }
}
