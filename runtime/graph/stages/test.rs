//! The test stage: the runtime measures the evidence. It calls no model.

use anyhow::Result;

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
    let patched_tree = &agent.toolbox.draft.tree;
    let mut evidence =
        testbed::measure(testbed, patched_tree, &agent.overrides, &session.progress())?;
    strength::add_to(&mut evidence, run, testbed, patched_tree, &agent.overrides)?;
    run.record_evidence(evidence);
    Ok(())
}
