//! A fresh conversation judges the diff against the issue and the evidence. Of the author's
//! words it hears only the plan's summary, without which a needed change can look unrelated.

use anyhow::{Context, Result};

use super::dialogue::Dialogue;
use super::session::{Run, Work};
use super::{Event, prompts};
use crate::tools::{Request, review_tools};

/// The reviewer cannot read files, so it gets more of them than a diff usually shows.
const CONTEXT_LINES: u32 = 20;

pub fn run(run: &mut Run, work: &mut Work) -> Result<()> {
    let evidence = run.state.evidence.as_ref().context("there is no evidence to review")?;
    let diff = work.toolbox.base.diff_to(&work.toolbox.draft.tree, CONTEXT_LINES)?;
    let mut dialogue = Dialogue::new(prompts::REVIEW, review_tools());
    dialogue.instruct(prompts::review_request(&run.state.issue, &run.state.plan.summary, &diff, evidence));
    loop {
        match dialogue.next(run, &mut work.model, "submit_review")? {
            (_, Request::SubmitReview(review)) => {
                run.emit(Event::Reviewed { review: &review });
                run.state.review = Some(review);
                return Ok(());
            }
            (call, _) => dialogue.answer(run, &call, Err("The only tool here is submit_review.".into())),
        }
    }
}
