//! Runs the stages that need the model and the private copy: cycles of planning, editing, testing
//! and review. A run with one attempt uses this once, and otherwise each attempt does.

use anyhow::Result;

use super::edge::Edge;
use super::route;
use super::stages::preflight::ModelsAndSandbox;
use super::stages::{
    challenge, drop_tests, execute_step, load_context, plan, reflect, review, test,
    test_with_challenge,
};
use crate::run::{Phase, Request, Run, RunRepository, Stage};

/// Loads the context, and follows the edges from there.
///
/// Returns the edge to the publish stage, or `None` if the run is complete. The private copy is
/// given up by then. That waits for background threads, so the run's place is recorded first: a
/// run that is killed meanwhile does not need the model or the sandbox again.
pub fn run_cycles(
    run: &mut Run,
    repository: &RunRepository,
    models_and_sandbox: ModelsAndSandbox,
    request: &Request,
) -> Result<Option<Edge>> {
    let agent = &mut load_context::run(run, repository, models_and_sandbox, request)?;

    let mut finished = Stage::LoadContext;
    while let Some(edge) = route::next(finished, &run.state) {
        let stage = edge.stage();
        if stage == Stage::Publish {
            run.set_stage(stage)?;
            return Ok(Some(edge));
        }

        edge.follow(run)?;
        match stage {
            Stage::Challenge => challenge::run(run, agent)?,
            Stage::Plan => plan::run(run, repository, agent)?,
            Stage::ExecuteStep => execute_step::run(run, agent)?,
            Stage::Reflect => reflect::run(run),
            Stage::Test if run.state.challenge.is_some() => {
                test_with_challenge::run(run, repository, agent, request)?;
            }
            Stage::Test => test::run(run, repository, agent, request)?,
            Stage::Review => review::run(run, agent)?,
            Stage::DropTests => drop_tests::run(run, repository, agent, request)?,
            Stage::Preflight
            | Stage::ReadIssue
            | Stage::LoadContext
            | Stage::Attempts
            | Stage::Publish => anyhow::bail!("the stage {stage:?} is no part of a cycle"),
        }
        finished = stage;
    }

    run.set_phase(Phase::Done);
    Ok(None)
}
