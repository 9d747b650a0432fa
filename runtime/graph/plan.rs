//! The model studies the problem, without editing, until it submits a plan or declines.

use anyhow::Result;

use super::session::{Run, Work};
use super::{Event, Plan, prompts};
use crate::tools::Request;

const MOST_STEPS: usize = 12;

pub fn run(run: &mut Run, work: &mut Work) -> Result<()> {
    let state = &run.state;
    let feedback = state.review.as_ref().map_or("", |review| &review.feedback);
    let again = state.evidence.as_ref().map(|evidence| prompts::replan(state.cycle, state.cycles, evidence, feedback));
    work.dialogue.instruct(again.unwrap_or(prompts::PLAN.into()));

    loop {
        let (call, request) = work.dialogue.next(run, &mut work.model, "submit_plan")?;
        let answer = match request {
            Request::Act(action) => work.toolbox.act(&action, &run.state.situation(), &run.progress())?,
            Request::SubmitPlan { summary, steps } if (1..=MOST_STEPS).contains(&steps.len()) => {
                work.dialogue.answer(run, &call, Ok("The plan is recorded. You can edit now.".into()));
                (run.state.plan, run.state.done) = (Plan { summary, steps }, Vec::new());
                run.emit(Event::Planned { plan: &run.state.plan });
                return Ok(());
            }
            Request::SubmitPlan { .. } => Err(format!("A plan has from 1 to {MOST_STEPS} steps.")),
            Request::Decline { reason } => {
                run.state.declined = Some(reason);
                return Ok(());
            }
            Request::FinishStep { .. } | Request::SubmitReview(_) => {
                Err("You are planning. End it with submit_plan.".into())
            }
        };
        work.dialogue.answer(run, &call, answer);
    }
}
