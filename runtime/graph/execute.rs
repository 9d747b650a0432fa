//! The model carries out one step of its plan.

use anyhow::{Context, Result};

use super::session::{Run, Work};
use super::{Event, prompts};
use crate::tools::ParsedCall;
use crate::workspace::{Tree, USUAL_CONTEXT};

pub fn run(run: &mut Run, work: &mut Work) -> Result<()> {
    let (number, count) = (run.state.done.len() + 1, run.state.plan.steps.len());
    let step = run
        .state
        .plan
        .steps
        .get(number - 1)
        .cloned()
        .context("the plan has no more steps")?;
    run.emit(Event::StepStarted {
        number,
        count,
        step: &step,
    });
    if run.opens_stage() {
        run.dialogue()?
            .instruct(prompts::step(number, count, &step));
        run.state.complained = false;
    }
    while run.state.done.len() < number && run.state.declined.is_none() {
        let (call, request) = run.next_call(&mut work.model, "finish_step")?;
        let earlier = work.toolbox.draft.tree.clone();
        let answer = match request {
            ParsedCall::Act(action) => work.act(run, &action)?,
            ParsedCall::AnswerComment { id, answer } => run.state.record_answer(id, answer),
            ParsedCall::FinishStep { .. } if run.dialogue()?.has_unseen_error() => {
                Err("The step stays open, because an earlier call in this reply failed.".into())
            }
            ParsedCall::FinishStep { summary, keep } => {
                let kept = work.toolbox.keep(&keep.unwrap_or_default(), &run.progress())?;
                let complaints = if number == count { work.toolbox.tidy(&run.progress())? } else { Vec::new() };
                // Only once, as the complaints may be about code that was there before.
                if kept.is_ok() && !complaints.is_empty() && !std::mem::replace(&mut run.state.complained, true) {
                    Err(format!(
                        "{}\nMend what your change caused, then call finish_step again.",
                        complaints.join("\n")
                    ))
                } else {
                    kept.map(|_| {
                        run.state.done.push(summary);
                        format!("Step {number} of {count} is done.")
                    })
                }
            }
            ParsedCall::Decline { reason } => {
                run.state.declined = Some(reason);
                Ok("The run ends here.".into())
            }
            ParsedCall::SubmitPlan { .. } | ParsedCall::SubmitReview(_) => {
                Err("The plan is set. Depart from it where you must, and end this step with finish_step.".into())
            }
        };
        run.answer(&call, answer)?;
        note_changes(run, work, &earlier)?;
    }
    if number == count {
        run.dismiss_waiting_calls()?;
    }
    Ok(())
}

fn note_changes(run: &mut Run, work: &Work, earlier: &Tree) -> Result<()> {
    let draft = &work.toolbox.draft;
    run.state.submodule = draft
        .wanted_submodule
        .clone()
        .or(run.state.submodule.take());
    if draft.tree.id() != earlier.id() {
        (run.state.evidence, run.state.review) = (None, None);
        run.keep_patch(&work.origin, &draft.tree)?;
        run.emit(Event::Edited {
            diff: &earlier.diff_to(&draft.tree, USUAL_CONTEXT)?,
        });
    }
    Ok(())
}
