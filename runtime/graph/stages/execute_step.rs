//! The stage in which the model carries out one step of its plan.

use anyhow::{Context, Result};

use crate::agent::{self, AgentContext, StepEnd, ToolAnswer, prompts};
use crate::model::Model;
use crate::publishing;
use crate::run::{Event, Run};
use crate::tools::ParsedCall;
use crate::workspace::{DEFAULT_CONTEXT_LINES, Oid, Tree};

pub fn run(run: &mut Run, agent: &mut AgentContext) -> Result<()> {
    let steps = &run.state.plan.steps;
    let count = steps.len();
    let number = run.state.step_summaries.len() + 1;
    let step = steps
        .get(number - 1)
        .cloned()
        .context("the plan has no more steps")?;
    run.emit(Event::StepStarted {
        number,
        count,
        step: step.clone(),
    });

    if run.state.start_instructing() {
        run.state
            .active_dialogue()?
            .instruct(prompts::step(number, count, &step));
        run.state.has_shown_complaints = false;
    }

    let mut failed_tree = None;
    while run.state.step_summaries.len() < number && run.state.decline_reason.is_none() {
        let (call, parsed) = agent::next_call(run, &mut agent.model, "finish_step")?;
        let tree_before_call = agent.toolbox.draft.tree.clone();
        let answer = carry_out(run, agent, parsed, &mut failed_tree)?;
        agent::answer_call(run, &call, answer)?;
        record_edits(run, agent, &tree_before_call)?;
    }

    if number == count {
        agent::dismiss_pending_calls(run)?;
    }
    Ok(())
}

fn carry_out(
    run: &mut Run,
    agent: &mut AgentContext,
    call: ParsedCall,
    failed_tree: &mut Option<Oid>,
) -> Result<ToolAnswer> {
    Ok(match call {
        ParsedCall::Act(action) => agent.act(run, &action)?,
        ParsedCall::AnswerComment { id, answer } => {
            publishing::record_answer(&mut run.state, id, answer)
        }
        ParsedCall::FinishStep { summary, keep } => {
            finish_step(run, agent, summary, &keep.unwrap_or_default(), failed_tree)?
        }
        ParsedCall::Decline { reason } => {
            run.state.decline_reason = Some(reason);
            Ok("The run ends here.".into())
        }
        ParsedCall::SubmitPlan { .. } | ParsedCall::SubmitReview(_) => Err(
            "The plan is set. Depart from it where you must, and end this step with finish_step."
                .into(),
        ),
    })
}

/// Ends the current step, or tells the model why it stays open.
///
/// `paths_to_keep` are files that a command made, and that the model wants in the patch.
/// `failed_tree` is the patched tree that had failed when this step last stayed open.
fn finish_step(
    run: &mut Run,
    agent: &mut AgentContext,
    summary: String,
    paths_to_keep: &[String],
    failed_tree: &mut Option<Oid>,
) -> Result<ToolAnswer> {
    let count = run.state.plan.steps.len();
    let number = run.state.step_summaries.len() + 1;

    // The files are kept even if the step stays open, as the model may not name them again.
    let keep_result = agent
        .toolbox
        .add_to_patch(paths_to_keep, &run.session().progress())?;
    agent.store_left_out_files(&mut run.state);
    if let Err(problem) = keep_result {
        return Ok(Err(problem));
    }

    // With `keep`, the model has chosen among its new files. But if the patch removes a file, one
    // of the others may be meant to take its place.
    let has_chosen_files = !paths_to_keep.is_empty() && !agent.toolbox.removes_files();
    let tree = agent.toolbox.draft.tree.id();
    let end = StepEnd {
        // A recording cannot react, and a model that has seen this patch fail means it as it is.
        heeds_failures: matches!(agent.model, Model::Live(_)) && *failed_tree != Some(tree),
        is_last: number == count,
        may_lack_files: !run.state.left_out_files.is_empty() && !has_chosen_files,
    };
    let dialogue = run.state.active_dialogue()?;
    if let Some(reason) = agent::reason_to_stay_open(dialogue, &end) {
        if dialogue.has_unsent_failure() {
            *failed_tree = Some(tree);
        }
        return Ok(Err(format!(
            "The step stays open, because {reason}. Mend that, or call finish_step again if it is \
             as you meant."
        )));
    }

    // The project's formatter and checks run after the last step.
    let mut complaints = Vec::new();
    if number == count {
        complaints = agent.toolbox.format(&run.session().progress())?;
        if !run.state.has_shown_complaints {
            complaints.extend(agent.toolbox.check(&run.session().progress())?);
        }
    }

    // Complaints are shown only once, as they may be about code that was there before.
    if !complaints.is_empty() && !run.state.has_shown_complaints {
        run.state.has_shown_complaints = true;
        return Ok(Err(format!(
            "{}\nMend what your change caused, then call finish_step again.",
            complaints.join("\n")
        )));
    }
    run.state.step_summaries.push(summary);
    Ok(Ok(format!("Step {number} of {count} is done.")))
}

/// Stores and shows whatever the last call changed.
fn record_edits(run: &mut Run, agent: &AgentContext, tree_before_call: &Tree) -> Result<()> {
    let draft = &agent.toolbox.draft;
    if let Some(submodule) = &draft.refused_submodule {
        run.state.refused_submodule = Some(submodule.clone());
    }
    if draft.tree.id() == tree_before_call.id() {
        return Ok(());
    }

    run.state.clear_evidence_and_review();
    run.store_patch(&agent.parent_tree, &draft.tree)?;
    run.emit(Event::Edited {
        diff: tree_before_call.diff_to(&draft.tree, DEFAULT_CONTEXT_LINES)?,
    });
    Ok(())
}
