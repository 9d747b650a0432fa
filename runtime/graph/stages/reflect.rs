//! The reflect stage: records the plan beside what was done. It calls no model.

use crate::run::{Event, Run, StepRecord};

pub fn run(run: &mut Run) {
    // Each cycle gets new evidence and a new review, even if it edited nothing.
    run.state.clear_evidence_and_review();

    let state = &run.state;
    let planned_and_done = state.plan.steps.iter().zip(&state.step_summaries);
    let steps = planned_and_done.map(|(planned, done)| StepRecord {
        planned: planned.clone(),
        done: done.clone(),
    });
    run.emit(Event::Reflected {
        steps: steps.collect(),
        files: state.changed_files.clone(),
    });

    // If a follow-up changed nothing, the pull request's earlier evidence would pass for its own.
    if state.follow_up.is_some() && state.patched_tree_id.is_none() {
        let explanation = state.step_summaries.join(" ");
        run.state.decline_reason = Some(format!("It changed nothing. {explanation}"));
    }
}
