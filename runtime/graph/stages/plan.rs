//! The plan stage: the model studies the problem, without editing, until it submits a plan or
//! declines.

use anyhow::Result;

use crate::agent::{self, AgentContext, CacheSlot, prompts};
use crate::publishing;
use crate::run::{Event, Plan, Run, RunRepository, State};
use crate::store::caches::Retention;
use crate::tools::ParsedCall;

const MAX_STEPS: usize = 12;

pub fn run(run: &mut Run, repository: &RunRepository, agent: &mut AgentContext) -> Result<()> {
    let replan_prompt = replan_prompt(&run.state);
    let cache_slot = cache_slot(run, repository, agent, &replan_prompt);

    if run.state.start_instructing() {
        if let Some(slot) = &cache_slot {
            run.state.cached_plan_keys.push(slot.key.clone());
            if let Some(plan) = slot.load::<Plan>(run)
                && has_valid_length(&plan.steps)
            {
                let remark = replan_prompt.unwrap_or_default() + &prompts::cached_plan(&plan);
                run.state.active_dialogue()?.mention(&remark);
                adopt_plan(run, plan);
                return Ok(());
            }
        }
        let instruction = replan_prompt.unwrap_or(prompts::PLAN.into());
        run.state.active_dialogue()?.instruct(instruction);
    }

    if let Some(plan) = wait_for_plan(run, agent)? {
        adopt_plan(run, plan);
        if let Some(slot) = &cache_slot {
            slot.store(run, &run.state.plan);
        }
    }
    Ok(())
}

/// Answers the model's calls until it submits a plan. Returns `None` if it declines.
fn wait_for_plan(run: &mut Run, agent: &mut AgentContext) -> Result<Option<Plan>> {
    loop {
        let (call, parsed) = agent::next_call(run, &mut agent.model, "submit_plan")?;
        let answer = match parsed {
            ParsedCall::Act(action) => agent.act(run, &action)?,
            ParsedCall::AnswerComment { id, answer } => {
                publishing::record_answer(&mut run.state, id, answer)
            }
            ParsedCall::SubmitPlan { summary, steps } if has_valid_length(&steps) => {
                let confirmation = "The plan is recorded. You can edit now.";
                agent::answer_call(run, &call, Ok(confirmation.into()))?;
                return Ok(Some(Plan { summary, steps }));
            }
            ParsedCall::SubmitPlan { .. } => {
                Err(format!("A plan has from 1 to {MAX_STEPS} steps."))
            }
            ParsedCall::Decline { reason } => {
                run.state.decline_reason = Some(reason);
                return Ok(None);
            }
            ParsedCall::FinishStep { .. } | ParsedCall::SubmitReview(_) => {
                Err("You are planning. End it with submit_plan.".into())
            }
        };
        agent::answer_call(run, &call, answer)?;
    }
}

/// Writes the instruction for a later cycle, with what the last one showed. The first has none.
fn replan_prompt(state: &State) -> Option<String> {
    let evidence = state.evidence.as_ref()?;
    let feedback = state.review_feedback();
    let request = prompts::replan(state.cycle, state.max_cycles, evidence, feedback);
    Some(request + &prompts::failing_challenge(state))
}

/// Returns the plan's place in a fleet's cache, if this run may share its plan.
fn cache_slot(
    run: &Run,
    repository: &RunRepository,
    agent: &AgentContext,
    replan_prompt: &Option<String>,
) -> Option<CacheSlot> {
    // Attempts are meant to differ, and a follow-up answers its feedback while it plans.
    if run.stored().is_attempt() || run.state.follow_up.is_some() {
        return None;
    }
    let inputs = (
        agent.model.name(),
        &run.state.patched_tree_id,
        replan_prompt,
    );
    CacheSlot::new(
        run,
        repository,
        "plan",
        Retention::Short,
        &format!("{inputs:?}"),
    )
}

fn has_valid_length(steps: &[String]) -> bool {
    (1..=MAX_STEPS).contains(&steps.len())
}

fn adopt_plan(run: &mut Run, plan: Plan) {
    run.state.plan = plan.clone();
    run.state.step_summaries.clear();
    run.emit(Event::Planned { plan });
}
