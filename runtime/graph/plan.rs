//! The model studies the problem, without editing, until it submits a plan or declines.

use anyhow::Result;

use super::session::{Run, Work};
use super::{Event, Plan, prompts};
use crate::tools::Request;

const MOST_STEPS: usize = 12;

pub fn run(run: &mut Run, work: &mut Work) -> Result<()> {
    if run.opens_stage() {
        let state = &run.state;
        let feedback = state.review.as_ref().map_or("", |review| &review.feedback);
        let again =
            state.evidence.as_ref().map(|measured| prompts::replan(state.cycle, state.cycles, measured, feedback));
        run.dialogue()?.instruct(again.unwrap_or(prompts::PLAN.into()));
    }
    loop {
        let (call, request) = run.next_call(&mut work.model, "submit_plan")?;
        let answer = match request {
            Request::Act(action) => work.act(run, &action)?,
            Request::AnswerComment { id, answer } => run.state.record_answer(id, answer),
            Request::SubmitPlan { summary, steps } if (1..=MOST_STEPS).contains(&steps.len()) => {
                run.answer(&call, Ok("The plan is recorded. You can edit now.".into()))?;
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
        run.answer(&call, answer)?;
    }
}
