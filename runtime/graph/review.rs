//! A fresh conversation judges the diff against the issue and the evidence. Of the author's
//! words it hears only the plan's summary, without which a needed change can look unrelated.

use anyhow::{Context, Result};

use super::dialogue::Dialogue;
use super::session::{Run, Work};
use super::{Event, prompts};
use crate::tools::{ParsedCall, review_tools};

/// The reviewer cannot read files, so it gets more of them than a diff usually shows.
const CONTEXT_LINES: u32 = 20;

pub fn run(run: &mut Run, work: &mut Work) -> Result<()> {
    let model = work.reviewer.as_mut().unwrap_or(&mut work.model);
    if run.opens_stage() {
        let state = &run.state;
        let evidence = state
            .evidence
            .as_ref()
            .context("there is no evidence to review")?;
        let diff = work
            .toolbox
            .base
            .diff_to(&work.toolbox.draft.tree, CONTEXT_LINES)?;
        let mut request =
            prompts::review_request(&state.issue, &state.plan.summary, &diff, evidence);
        request.extend(
            state
                .follow_up
                .as_ref()
                .map(|round| format!("\n{}", prompts::review_follow_up(round))),
        );
        run.state.review_dialogue = Some(Dialogue::new(
            prompts::REVIEW,
            review_tools(),
            request,
            model,
        ));
    }
    loop {
        match run.next_call(model, "submit_review")? {
            (_, ParsedCall::SubmitReview(review)) => {
                run.emit(Event::Reviewed { review: &review });
                (run.state.review, run.state.review_dialogue) = (Some(review), None);
                return Ok(());
            }
            (call, _) => run.answer(&call, Err("The only tool here is submit_review.".into()))?,
        }
    }
}
