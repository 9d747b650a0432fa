//! Continues the work in a new conversation when the model's context is full.
//!
//! Shortening the old conversation would spoil prompt caches, and some models refuse an edited
//! history. The runtime writes the summary itself, so a fresh start costs no call.

use anyhow::Result;

use super::prompts;
use crate::failure::FailureKind;
use crate::model::{Model, Turn};
use crate::run::{Dialogue, Run, State};
use crate::text;

/// A context counts as full at this share of its size. The rest is for the reply.
const FULL_AT_PERCENT: u64 = 80;
/// A conversation that is full after fewer replies than this counts as short.
const MIN_USEFUL_REPLIES: usize = 3;
const MAX_SHORT_CONVERSATIONS: u32 = 3;

const MAX_SUMMARY_BYTES: usize = 48_000;
const MAX_STEP_SUMMARY_BYTES: usize = 500;
/// However little room is left, a call or a result is not cut shorter than this.
const MIN_ENTRY_BYTES: usize = 200;

/// Starts a new conversation if the current one is full, or belongs to another model.
pub fn start_fresh_if_needed(run: &mut Run, model: &Model) -> Result<()> {
    let Some(reason) = reason_to_start_fresh(run, model)? else {
        return Ok(());
    };

    let dialogue = run.state.active_dialogue()?;
    // A summary of as many bytes as the context has tokens fills about a quarter of it.
    let context_tokens = context_size(model).unwrap_or(dialogue.tokens_of_next_request());
    let max_bytes = MAX_SUMMARY_BYTES.min(context_tokens.try_into().unwrap_or(usize::MAX));
    let mut history = dialogue.conversation.take_history();
    history.push(Turn::User {
        results: std::mem::take(&mut dialogue.unsent_results),
        text: None,
    });

    let mut opening = vec![dialogue.briefing.clone()];
    // The summary is of the author's work, so no other conversation gets it.
    if run.state.separate_dialogue().is_none() {
        opening.push(summarise_work(run, &history, max_bytes));
    }

    let dialogue = run.state.active_dialogue()?;
    dialogue.unsent_text = opening;
    dialogue.instruction_is_unsent = true;
    dialogue.tokens = 0;
    dialogue.fresh_starts += 1;
    run.session().note(format!(
        "starting a new conversation from a summary, as {reason}"
    ));
    Ok(())
}

/// Returns why the conversation cannot go on, if it cannot. Fails if a new one would not help.
fn reason_to_start_fresh(run: &mut Run, model: &Model) -> Result<Option<String>> {
    let dialogue = run.state.active_dialogue()?;
    if dialogue.model != model.name() {
        dialogue.model = model.name();
        dialogue.overflow = None;
        dialogue.short_conversations = 0;
        return Ok(Some("another model takes over".into()));
    }

    let reported_overflow = dialogue.overflow.take();
    let Some(overflow) = reported_overflow.or_else(|| expected_overflow(dialogue, model)) else {
        return Ok(None);
    };

    let replies = dialogue.reply_count();
    if replies < MIN_USEFUL_REPLIES {
        dialogue.short_conversations += 1;
    } else {
        dialogue.short_conversations = 0;
    }
    if replies == 0 || dialogue.short_conversations > MAX_SHORT_CONVERSATIONS {
        // The run may be resumed with a larger context, and then deserves a new count.
        dialogue.short_conversations = 0;
        run.checkpoint();
        return Err(context_too_small(model, replies, &overflow));
    }
    Ok(Some(format!("the context is full ({overflow})")))
}

fn context_size(model: &Model) -> Option<u64> {
    model.facts().context_tokens.map(u64::from)
}

/// Describes the next request if it is too large for the model's context.
fn expected_overflow(dialogue: &Dialogue, model: &Model) -> Option<String> {
    let size = context_size(model)?;
    // A new conversation cannot be made smaller, so it may use the whole context.
    let usable_percent = match dialogue.reply_count() {
        0 => 100,
        _ => FULL_AT_PERCENT,
    };
    let usable_tokens = size.saturating_mul(usable_percent) / 100;
    let tokens = dialogue.tokens_of_next_request();
    (tokens > usable_tokens).then(|| format!("about {tokens} tokens, of {size}"))
}

fn context_too_small(model: &Model, replies: usize, overflow: &str) -> anyhow::Error {
    let problem = if replies == 0 {
        "even the first message of a conversation does not fit"
    } else {
        "each new conversation is full at once"
    };
    FailureKind::External.error(
        format!(
            "the context of {} is too small: {problem} ({overflow})",
            model.name()
        ),
        "Choose a model with a larger context, raise your server's, or lower CONTEXT_TOKENS.",
    )
}

/// Writes the plan, the diff so far and the newest turns, in about `max_bytes` together.
fn summarise_work(run: &Run, history: &[Turn], max_bytes: usize) -> String {
    let plan = text::truncate_middle(&plan_with_progress(&run.state), max_bytes / 4);
    let diff = text::truncate_middle(&String::from_utf8_lossy(&run.stored_patch()), max_bytes / 2);
    let bytes_for_turns = max_bytes.saturating_sub(diff.len()) * 3 / 4;
    prompts::fresh_start(&plan, &diff, &newest_turns(history, bytes_for_turns))
}

fn plan_with_progress(state: &State) -> String {
    let mut lines = vec![state.plan.summary.clone()];
    for (index, step) in state.plan.steps.iter().enumerate() {
        let mut line = format!("{}. {step}", index + 1);
        if let Some(summary) = state.step_summaries.get(index) {
            line += &format!(
                " (done: {})",
                text::truncate(summary, MAX_STEP_SUMMARY_BYTES)
            );
        }
        lines.push(line);
    }
    lines.join("\n")
}

/// Writes the newest words, calls and results that fit in `max_bytes`. Newer ones are cut less.
fn newest_turns(history: &[Turn], max_bytes: usize) -> String {
    let mut bytes_left = max_bytes;
    let mut newest_first = Vec::new();
    for turn in history.iter().rev() {
        let max_entry_bytes = (bytes_left / 4).max(MIN_ENTRY_BYTES);
        for entry in entries_of(turn).iter().rev() {
            let entry = text::truncate_middle(entry, max_entry_bytes);
            if entry.len() > bytes_left {
                break;
            }
            bytes_left -= entry.len();
            newest_first.push(entry);
        }
    }
    newest_first.reverse();
    newest_first.join("\n")
}

fn entries_of(turn: &Turn) -> Vec<String> {
    let mut entries = Vec::new();
    match turn {
        Turn::User { results, .. } => {
            for result in results {
                entries.push(format!("Result: {}", result.output));
            }
        }
        Turn::Assistant(reply) => {
            if !reply.text.trim().is_empty() {
                entries.push(format!("You: {}", reply.text));
            }
            for call in &reply.calls {
                entries.push(format!("Call: {} {}", call.name, call.arguments));
            }
        }
    }
    entries
}
