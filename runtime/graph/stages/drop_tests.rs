//! The stage that removes a patch's failing new tests, after the review approved the code in spite
//! of them. The evidence names the dropped tests, and the patch is at best unverified.

use anyhow::{Context, Result};

use super::strength;
use crate::agent::AgentContext;
use crate::publishing;
use crate::run::{Request, Run, RunRepository};
use crate::testbed;

pub fn run(
    run: &mut Run,
    repository: &RunRepository,
    agent: &mut AgentContext,
    request: &Request,
) -> Result<()> {
    publishing::post_progress(run, repository, request);

    let session = run.session();
    let testbed = agent.toolbox.testbed.wait(&session.progress())?;
    session.warn("The review finds the failing new tests wrong, so they are dropped.");

    let first_evidence = run
        .state
        .evidence
        .as_ref()
        .context("the patch was not tested")?;
    let draft = &mut agent.toolbox.draft;
    let (tree, mut evidence) = testbed::drop_broken_tests(
        testbed,
        &draft.tree,
        first_evidence,
        &agent.overrides,
        &session.progress(),
    )?;
    strength::add_to(&mut evidence, run, testbed, &tree, &agent.overrides)?;

    draft.tree = tree;
    run.store_patch(&agent.parent_tree, &draft.tree)?;
    run.record_evidence(evidence);
    Ok(())
}
