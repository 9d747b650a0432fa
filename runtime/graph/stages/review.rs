//! The review stage: a fresh conversation judges the diff against the issue and the evidence.
//!
//! Of the author's words the reviewer gets only the plan's summary. Without that, a needed change
//! can look unrelated to the issue.

use anyhow::{Context, Result};

use crate::agent::{self, AgentContext, prompts};
use crate::run::{Dialogue, Event, Run, State};
use crate::tools::{ParsedCall, Toolbox, review_tools};

/// The reviewer cannot read files, so its diff shows more of them than is usual.
const DIFF_CONTEXT_LINES: u32 = 20;

pub fn run(run: &mut Run, agent: &mut AgentContext) -> Result<()> {
    let model = agent.reviewer.as_mut().unwrap_or(&mut agent.model);
    if run.state.start_instructing() {
        let request = review_request(&run.state, &agent.toolbox)?;
        let dialogue = Dialogue::new(prompts::REVIEW, review_tools(), request, model.name());
        run.state.review_dialogue = Some(dialogue);
    }

    loop {
        let (call, parsed) = agent::next_call(run, model, "submit_review")?;
        if let ParsedCall::SubmitReview(review) = parsed {
            run.emit(Event::Reviewed {
                review: review.clone(),
            });
            run.state.review = Some(review);
            run.state.review_dialogue = None;
            return Ok(());
        }
        agent::answer_call(
            run,
            &call,
            Err("The only tool here is submit_review.".into()),
        )?;
    }
}

fn review_request(state: &State, toolbox: &Toolbox) -> Result<String> {
    let evidence = state
        .evidence
        .as_ref()
        .context("there is no evidence to review")?;
    let diff = toolbox
        .base
        .diff_to(&toolbox.draft.tree, DIFF_CONTEXT_LINES)?;

    let mut request = prompts::review_request(&state.issue, &state.plan.summary, &diff, evidence);
    if let Some(round) = &state.follow_up {
        request += &format!("\n{}", prompts::review_follow_up(round));
    }
    Ok(request)
}
