//! The results of tests that were written without sight of the patch. They never change the status.

use serde::{Deserialize, Serialize};

use super::cause::cause_of;
use super::suite::{Case, Suite};
use crate::text::pluralize;

const MAX_LISTED_FAILURES: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChallengeStatus {
    Passed,
    Failed,
    NotRun,
}

/// How one challenge test ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChallengeResult {
    /// This is the id of the case, or the path of a file that gave no results.
    pub id: String,
    pub status: ChallengeStatus,
    /// This says why the test did not pass. It is empty if it did.
    pub cause: String,
}

impl ChallengeResult {
    /// Returns the results of the file at `path`, of which there is at least one.
    pub fn of_file(path: &str, suite: &Suite) -> Vec<Self> {
        // Some runners run a file's whole package.
        let cases = suite.cases().iter().filter(|case| case.file == path);
        let mut results: Vec<Self> = cases.map(Self::of_case).collect();

        let of_whole_file = |status, message: &str| Self {
            id: path.to_owned(),
            status,
            cause: cause_of(message),
        };
        if let Some(problem) = &suite.unfinished {
            results.push(of_whole_file(ChallengeStatus::NotRun, problem));
        } else if results.is_empty() {
            results.push(match suite.build_failures.first() {
                Some(failure) => of_whole_file(ChallengeStatus::Failed, &failure.message),
                None => of_whole_file(ChallengeStatus::NotRun, "no test ran"),
            });
        }
        results
    }

    fn of_case(case: &Case) -> Self {
        let status = if case.passed() {
            ChallengeStatus::Passed
        } else if case.failed() {
            ChallengeStatus::Failed
        } else {
            ChallengeStatus::NotRun
        };
        let cause = if case.passed() {
            String::new()
        } else {
            cause_of(&case.message)
        };
        Self {
            id: case.id.clone(),
            status,
            cause,
        }
    }

    pub fn passed(&self) -> bool {
        self.status == ChallengeStatus::Passed
    }

    pub fn failed(&self) -> bool {
        self.status == ChallengeStatus::Failed
    }
}

pub(super) fn challenge_totals(results: &[ChallengeResult]) -> String {
    if results.is_empty() {
        return "The challenge gave no tests.".into();
    }

    let passed_count = results.iter().filter(|result| result.passed()).count();
    let failed_count = results.iter().filter(|result| result.failed()).count();
    let mut counts = format!("{passed_count} passed, {failed_count} failed");
    let not_run_count = results.len() - passed_count - failed_count;
    if not_run_count > 0 {
        counts += &format!(", {not_run_count} did not run");
    }

    let tests = pluralize(results.len(), "challenge test");
    format!("{tests} that a model wrote without sight of the patch: {counts}.")
}

/// Names the first failures.
pub(super) fn challenge_caveats(results: &[ChallengeResult]) -> Vec<String> {
    let failures = results.iter().filter(|result| result.failed());
    let mut caveats = Vec::new();
    for failure in failures.take(MAX_LISTED_FAILURES) {
        caveats.push(format!(
            "The challenge test {}, which may itself be wrong, fails with the patch: {}.",
            failure.id,
            failure.cause.trim_end_matches('.')
        ));
    }
    caveats
}

#[cfg(test)]
mod tests {
    use super::super::suite::{BuildFailure, CaseStatus};
    use super::*;

    fn suite_with(file: &str, status: CaseStatus) -> Suite {
        let mut suite = Suite::default();
        suite.add(Case::new("id".into(), (file, "name"), status, "why".into()));
        suite
    }

    #[test]
    fn a_file_passes_only_by_its_tests_in_a_finished_run() {
        use ChallengeStatus::{Failed, NotRun, Passed};
        let mut cut_short = suite_with("file", CaseStatus::Passed);
        cut_short.unfinished = Some("out of time".into());
        let mut unbuilt = Suite::default();
        unbuilt.build_failures.push(BuildFailure {
            path: "file".into(),
            message: "no such function".into(),
        });

        let cases = [
            (suite_with("file", CaseStatus::Passed), vec![Passed]),
            (suite_with("file", CaseStatus::Hung), vec![Failed]),
            (suite_with("file", CaseStatus::Skipped), vec![NotRun]),
            (suite_with("neighbour", CaseStatus::Passed), vec![NotRun]),
            (cut_short, vec![Passed, NotRun]),
            (unbuilt, vec![Failed]),
        ];
        for (suite, expected) in cases {
            let results = ChallengeResult::of_file("file", &suite);

            let statuses: Vec<_> = results.iter().map(|result| result.status).collect();
            assert_eq!(statuses, expected);
        }
    }
}
