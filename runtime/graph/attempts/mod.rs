//! The stage of a run with several attempts: runs them side by side, and adopts the best.
//!
//! Each attempt is a run of its own, with the id `RUN.N`, its own journal and its own checkpoint.

mod compare;
mod parallel;

use anyhow::{Context, Result};

use super::stages::preflight::ModelsAndSandbox;
use super::stages::{challenge, load_context};
use crate::evidence::Verdict;
use crate::prepare;
use crate::run::{Request, Run, RunRepository};
use compare::Candidate;

/// Runs the challenge stage once for all attempts, in a private copy that is free again afterwards.
pub fn write_challenge(
    run: &mut Run,
    repository: &RunRepository,
    models_and_sandbox: &ModelsAndSandbox,
    request: &Request,
) -> Result<()> {
    let agent = &mut load_context::run(run, repository, models_and_sandbox.for_attempt(), request)?;
    challenge::run(run, agent)?;
    // Giving up the copy may take a while, and the challenge must not be paid for twice.
    run.checkpoint();
    Ok(())
}

pub fn run(
    run: &mut Run,
    repository: &RunRepository,
    models_and_sandbox: ModelsAndSandbox,
    request: &Request,
) -> Result<()> {
    let finished_attempts = parallel::run_attempts(run, repository, &models_and_sandbox, request)?;

    let base = prepare::tree_with_submodules(run.session(), repository, repository.base)?;
    let mut candidates = Vec::new();
    for attempt in finished_attempts {
        candidates.push(Candidate::load(run.settings, &base, attempt)?);
    }

    // An error here is returned only at the end, so that the best patch so far is stored first.
    let sandbox = models_and_sandbox.sandbox;
    let cross_tested =
        compare::cross_test(run.session(), repository, sandbox, &base, &mut candidates);

    let best = compare::best_index(&candidates).context("there was no attempt")?;
    candidates[best].summary.chosen = true;
    run.state.attempts = candidates
        .iter()
        .map(|candidate| candidate.summary.clone())
        .collect();
    run.session()
        .note(format!("attempt {} is the best", best + 1));

    let first_failure = candidates
        .iter()
        .find_map(|candidate| candidate.failure.clone());
    let winner = candidates.swap_remove(best);
    let verdict = winner.verdict();
    run.store_patch(&base, &winner.tree)?;
    run.state.adopt_result_of(winner.state);
    cross_tested?;

    // An attempt that was stopped could still succeed, so its error makes the run resumable.
    let has_no_result = verdict == Verdict::Failed && run.state.decline_reason.is_none();
    match first_failure {
        Some(failure) if has_no_result => Err(failure.into()),
        _ => Ok(()),
    }
}
