//! Works out which case of one run is which case of another.
//!
//! Ids alone cannot tell. A runner may report the same id many times, and the id of a parameterised
//! case may hold a time or a memory address that differs in every run.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::suite::{BuildFailure, Case, Suite, TestKey};

/// A test, a reported id, and how many earlier cases of that test have the same id.
type CaseKey<'a> = (TestKey<'a>, &'a str, usize);

/// A run, indexed so that the cases of other runs can be paired with its cases.
pub(super) struct Reference<'a> {
    pub suite: &'a Suite,
    pub unbuilt: UnbuiltPaths<'a>,
    cases_by_key: HashMap<CaseKey<'a>, &'a Case>,
    rows_by_test: HashMap<TestKey<'a>, Vec<&'a Case>>,
}

impl<'a> Reference<'a> {
    pub fn new(suite: &'a Suite) -> Self {
        let mut rows_by_test: HashMap<TestKey, Vec<&Case>> = HashMap::new();
        for case in suite.cases() {
            rows_by_test.entry(case.test()).or_default().push(case);
        }
        Self {
            suite,
            unbuilt: UnbuiltPaths::new(suite),
            cases_by_key: case_keys(suite).zip(suite.cases()).collect(),
            rows_by_test,
        }
    }

    /// Returns the cases of one test, in the order in which they were reported.
    pub fn rows(&self, test: TestKey<'a>) -> &[&'a Case] {
        self.rows_by_test.get(&test).map_or(&[], Vec::as_slice)
    }

    /// Returns one case of each test that has a passing case and no failing one.
    pub fn wholly_passing_tests(&self) -> impl Iterator<Item = &'a Case> {
        self.rows_by_test
            .values()
            .filter(|rows| !rows.iter().any(|row| row.failed()))
            .filter_map(|rows| rows.iter().copied().find(|row| row.passed()))
    }

    /// Returns, for each case of `run`, the case of this run that it corresponds to.
    pub fn pair(&self, run: &'a Suite) -> Vec<Option<&'a Case>> {
        let mut partners: Vec<Option<&Case>> = case_keys(run)
            .map(|key| self.cases_by_key.get(&key).copied())
            .collect();
        if partners.iter().all(Option::is_some) {
            return partners;
        }
        let mut taken_ids: HashSet<&str> =
            partners.iter().flatten().map(|case| &*case.id).collect();

        // A case may keep its id while its file changes.
        for (case, partner) in run.cases().iter().zip(&mut partners) {
            if partner.is_none()
                && let Some(namesake) = self.suite.get(&case.id)
                && taken_ids.insert(&namesake.id)
            {
                *partner = Some(namesake);
            }
        }

        // The remaining cases of each test are paired in order.
        let mut remaining_rows = HashMap::new();
        for (case, partner) in run.cases().iter().zip(&mut partners) {
            if partner.is_none() && !case.is_outside_the_tests() {
                let rows = remaining_rows
                    .entry(case.test())
                    .or_insert_with(|| self.rows(case.test()).iter().copied());
                *partner = rows.find(|row| !taken_ids.contains(row.id.as_str()));
            }
        }
        partners
    }
}

fn case_keys(suite: &Suite) -> impl Iterator<Item = CaseKey<'_>> {
    let mut counts: HashMap<(TestKey, &str), usize> = HashMap::new();
    suite.cases().iter().map(move |case| {
        let count = counts.entry((case.test(), case.reported_id())).or_default();
        *count += 1;
        (case.test(), case.reported_id(), *count - 1)
    })
}

/// The build failures of one run, indexed by path.
pub(super) struct UnbuiltPaths<'a>(HashMap<&'a Path, &'a BuildFailure>);

impl<'a> UnbuiltPaths<'a> {
    pub fn new(suite: &'a Suite) -> Self {
        let failures = suite.build_failures.iter();
        let by_path = failures.map(|failure| (Path::new(&failure.path), failure));
        Self(by_path.collect())
    }

    /// Returns the failure of `path`, or of the nearest folder above it that has one.
    pub fn covering(&self, path: &str) -> Option<&'a BuildFailure> {
        if self.0.is_empty() {
            return None;
        }
        let mut ancestors = Path::new(path).ancestors();
        ancestors.find_map(|ancestor| self.0.get(ancestor).copied())
    }
}

impl Suite {
    /// Gives the cases the ids that they have in `reference`, so that the two can be compared.
    pub fn aligned_with(&self, reference: &Self) -> Self {
        let mut aligned = Self::default();
        aligned.build_failures.clone_from(&self.build_failures);
        aligned.unfinished.clone_from(&self.unfinished);

        // The paired cases come first, so that no other case can take one of their ids.
        let partners = Reference::new(reference).pair(self);
        let mut pairs: Vec<_> = self.cases().iter().zip(partners).collect();
        pairs.sort_by_key(|(_, partner)| partner.is_none());
        for (case, partner) in pairs {
            aligned.add(Case {
                id: partner.unwrap_or(case).id.clone(),
                ..case.clone()
            });
        }
        aligned
    }
}
