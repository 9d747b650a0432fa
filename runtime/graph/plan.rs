//! The model studies the problem, without editing, until it submits a plan or declines.

use anyhow::Result;

use super::preflight::Site;
use super::session::{Run, Work};
use super::{Event, Plan, prompts};
use crate::store::Stored;
use crate::store::caches::Span;
use crate::tools::ParsedCall;

const MOST_STEPS: usize = 12;

pub fn run(run: &mut Run, site: &Site, work: &mut Work) -> Result<()> {
    let state = &run.state;
    let feedback = state.review.as_ref().map_or("", |review| &review.feedback);
    let again = state
        .evidence
        .as_ref()
        .map(|measured| prompts::replan(state.cycle, state.cycles, measured, feedback));
    // Attempts are meant to differ, and a follow-up answers its feedback while it plans.
    let is_shared = state.follow_up.is_none()
        && !Stored::at(&run.settings.runs, &run.journal.run_id).is_attempt();
    let besides = format!("{:?}", (work.model.name(), &state.tree, &again));
    let slot = run
        .slot(site, "plan", Span::Short, &besides)
        .filter(|_| is_shared);
    if run.opens_stage() {
        run.state
            .cached_plans
            .extend(slot.iter().map(|slot| slot.key.clone()));
        if let Some(plan) = slot
            .as_ref()
            .and_then(|slot| run.recall::<Plan>(slot))
            .filter(|plan| are_usable(&plan.steps))
        {
            run.dialogue()?
                .mention(&(again.unwrap_or_default() + &prompts::recalled_plan(&plan)));
            adopt(run, plan);
            return Ok(());
        }
        run.dialogue()?
            .instruct(again.unwrap_or(prompts::PLAN.into()));
    }
    loop {
        let (call, request) = run.next_call(&mut work.model, "submit_plan")?;
        let answer = match request {
            ParsedCall::Act(action) => work.act(run, &action)?,
            ParsedCall::AnswerComment { id, answer } => run.state.record_answer(id, answer),
            ParsedCall::SubmitPlan { summary, steps } if are_usable(&steps) => {
                run.answer(&call, Ok("The plan is recorded. You can edit now.".into()))?;
                adopt(run, Plan { summary, steps });
                slot.iter()
                    .for_each(|slot| run.remember(slot, &run.state.plan));
                return Ok(());
            }
            ParsedCall::SubmitPlan { .. } => {
                Err(format!("A plan has from 1 to {MOST_STEPS} steps."))
            }
            ParsedCall::Decline { reason } => {
                run.state.declined = Some(reason);
                return Ok(());
            }
            ParsedCall::FinishStep { .. } | ParsedCall::SubmitReview(_) => {
                Err("You are planning. End it with submit_plan.".into())
            }
        };
        run.answer(&call, answer)?;
    }
}

fn are_usable(steps: &[String]) -> bool {
    (1..=MOST_STEPS).contains(&steps.len())
}

fn adopt(run: &mut Run, plan: Plan) {
    (run.state.plan, run.state.done) = (plan, Vec::new());
    run.emit(Event::Planned {
        plan: &run.state.plan,
    });
}
