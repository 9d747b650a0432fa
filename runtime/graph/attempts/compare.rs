//! Decides which attempt is the best.

use std::cmp::Reverse;

use anyhow::Result;

use super::parallel::FinishedAttempt;
use crate::config::Settings;
use crate::evidence::Verdict;
use crate::failure::Failure;
use crate::prepare::{self, Plugins, SetupTrees};
use crate::run::{Attempt, RunRepository, Session, Stage, State, stored_patched_tree};
use crate::sandbox::Sandbox;
use crate::store::StoredRun;
use crate::testbed;
use crate::workspace::Tree;

/// A finished attempt, with its patch.
pub struct Candidate {
    /// What the parent run reports about the attempt.
    pub summary: Attempt,
    pub state: State,
    /// The error that stopped the attempt, if one did.
    pub failure: Option<Failure>,
    /// The base with the attempt's patch applied.
    pub tree: Tree,
}

impl Candidate {
    /// Reads the patch that `attempt` stored.
    pub fn load(settings: &Settings, base: &Tree, attempt: FinishedAttempt) -> Result<Self> {
        let stored = StoredRun::new(&settings.runs, &attempt.run_id);
        let tree = stored_patched_tree(&stored, &attempt.state, base)?;
        let summary = Attempt {
            run_id: attempt.run_id,
            status: attempt.outcome.status,
            reason: attempt.outcome.reason,
            changed_lines: count_changed_lines(&base.diff_to(&tree, 0)?),
            passes_tests_of: Vec::new(),
            chosen: false,
        };
        Ok(Self {
            summary,
            state: attempt.state,
            failure: attempt.failure,
            tree,
        })
    }

    /// An attempt that was stopped, or that declined, counts as failed.
    pub fn verdict(&self) -> Verdict {
        if self.failure.is_some() || self.state.decline_reason.is_some() {
            return Verdict::Failed;
        }
        self.state.verdict()
    }

    fn challenge_tests_passed(&self) -> usize {
        let evidence = self.state.evidence.iter();
        let results = evidence.flat_map(|evidence| evidence.challenge.iter().flatten());
        results.filter(|result| result.passed()).count()
    }
}

/// The criteria by which attempts are compared, most important first. The least rank is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    verdict: Verdict,
    challenge_tests_passed: Reverse<usize>,
    other_attempts_passed: Reverse<usize>,
    /// Among failures, a patch is worth more than none.
    has_no_patch: bool,
    /// Among failures, a model's reason is worth more than an error.
    was_stopped: bool,
    changed_lines: usize,
}

/// Returns the position of the best candidate. Of equals, the first wins.
pub fn best_index(candidates: &[Candidate]) -> Option<usize> {
    let rank = |candidate: &Candidate| Rank {
        verdict: candidate.verdict(),
        challenge_tests_passed: Reverse(candidate.challenge_tests_passed()),
        other_attempts_passed: Reverse(candidate.summary.passes_tests_of.len()),
        has_no_patch: candidate.summary.changed_lines == 0,
        was_stopped: candidate.failure.is_some(),
        changed_lines: candidate.summary.changed_lines,
    };
    (0..candidates.len()).min_by_key(|&index| rank(&candidates[index]))
}

/// Runs each attempt's code against the tests that the others fixed, and fills in
/// `passes_tests_of`. Failed attempts take no part.
pub fn cross_test(
    session: Session,
    repository: &RunRepository,
    sandbox: Sandbox,
    base: &Tree,
    candidates: &mut [Candidate],
) -> Result<()> {
    session.check_interrupt()?;
    let contenders: Vec<usize> = (0..candidates.len())
        .filter(|&index| candidates[index].verdict() != Verdict::Failed)
        .collect();
    if contenders.len() < 2 {
        return Ok(());
    }

    session.announce(Stage::Test, 0);
    let plugins = Plugins::find(session, base)?;
    let trees = SetupTrees::only(base);
    let mut prepared = prepare::set_up_testbed(session, repository, sandbox, &trees, &plugins)?;

    for &code_index in &contenders {
        for &tests_index in &contenders {
            let Some(evidence) = &candidates[tests_index].state.evidence else {
                continue;
            };
            if code_index == tests_index || evidence.fixed.is_empty() {
                continue;
            }
            let passes = testbed::passes_tests_of(
                &mut prepared.testbed,
                &candidates[code_index].tree,
                &candidates[tests_index].tree,
                evidence,
                &prepared.overrides,
                &session.progress(),
            )?;

            let code_number = code_index + 1;
            let tests_number = tests_index + 1;
            let verb = if passes { "passes" } else { "fails" };
            session.note(format!(
                "attempt {code_number} {verb} the new tests of attempt {tests_number}"
            ));
            if passes {
                candidates[code_index]
                    .summary
                    .passes_tests_of
                    .push(tests_number);
            }
        }
    }
    Ok(())
}

fn count_changed_lines(diff: &str) -> usize {
    let is_file_header = |line: &str| line.starts_with("+++") || line.starts_with("---");
    diff.lines()
        .filter(|line| line.starts_with(['+', '-']) && !is_file_header(line))
        .count()
}
