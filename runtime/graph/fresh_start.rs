//! When the context is full, the work goes on in a new conversation. Editing the old one would spoil
//! prompt caches, and some models refuse it. The runtime writes the summary, which costs no call.

use anyhow::Result;

use super::dialogue::Dialogue;
use super::session::Run;
use super::{Event, prompts};
use crate::failure::Kind;
use crate::model::{Model, Turn};
use crate::text;

/// The rest of the context is for the reply.
const FULL_AT_PERCENT: u64 = 80;
const SUMMARY_BYTES: usize = 48_000;
const SHORTEST_USEFUL_LIFE: usize = 3;
const MOST_SHORT_LIVES: u32 = 3;

impl Dialogue {
    fn replies(&self) -> usize {
        self.conversation
            .turns()
            .iter()
            .filter(|turn| matches!(turn, Turn::Assistant(_)))
            .count()
    }

    /// The least that the next call costs, if it opens a conversation and so finds nothing cached.
    pub(super) fn cost_of_opening(&self, model: &Model) -> f64 {
        model
            .facts()
            .cost_of_prompt(self.tokens_of_next_request())
            .filter(|_| self.replies() == 0)
            .unwrap_or(0.0)
    }

    fn tokens_of_next_request(&self) -> u64 {
        let texts = self
            .unsent_results
            .iter()
            .map(|result| &result.output)
            .chain(&self.unsent_text);
        let unsent = texts.map(String::len).sum::<usize>() as u64 / 4;
        self.tokens
            .max(self.conversation.estimated_tokens())
            .saturating_add(unsent)
    }
}

impl Run<'_> {
    /// Starts a new conversation if this one cannot go on.
    pub(super) fn make_room(&mut self, model: &Model) -> Result<()> {
        let (size, dialogue) = (model.facts().context.map(u64::from), self.dialogue()?);
        let (replies, tokens) = (dialogue.replies(), dialogue.tokens_of_next_request());
        // A new conversation cannot be made smaller, so it may use all the room.
        let share = if replies == 0 { 100 } else { FULL_AT_PERCENT };
        let is_full = size.filter(|size| tokens > size.saturating_mul(share) / 100);
        let full = is_full.map(|size| format!("about {tokens} tokens, of {size}"));
        let reason = if dialogue.model != model.name() {
            (dialogue.model, dialogue.overflow, dialogue.short_lives) = (model.name(), None, 0);
            "another model takes over".to_owned()
        } else if let Some(reason) = dialogue.overflow.take().or(full) {
            dialogue.short_lives = if replies < SHORTEST_USEFUL_LIFE {
                dialogue.short_lives + 1
            } else {
                0
            };
            if replies == 0 || dialogue.short_lives > MOST_SHORT_LIVES {
                // A resumed run may meet a larger context.
                dialogue.short_lives = 0;
                self.checkpoint();
                return Err(too_small(model, replies, &reason));
            }
            format!("the context is full ({reason})")
        } else {
            return Ok(());
        };

        let mut history = dialogue.conversation.start_afresh();
        history.push(Turn::User {
            results: std::mem::take(&mut dialogue.unsent_results),
            text: None,
        });
        // As many bytes as tokens: about a quarter of what fitted.
        let room = SUMMARY_BYTES.min(size.unwrap_or(tokens).try_into().unwrap_or(usize::MAX));
        let summary = self
            .state
            .review_dialogue
            .is_none()
            .then(|| self.summary(&history, room));
        let dialogue = self.dialogue()?;
        dialogue.unsent_text = [dialogue.briefing.clone()]
            .into_iter()
            .chain(summary)
            .collect();
        (dialogue.instruction_is_unsent, dialogue.tokens) = (true, 0);
        dialogue.fresh_starts += 1;
        self.emit(Event::Note {
            text: &format!("starting a new conversation from a summary, as {reason}"),
        });
        Ok(())
    }

    fn summary(&self, history: &[Turn], room: usize) -> String {
        let state = &self.state;
        let step = |(at, step): (usize, &String)| match state.done.get(at) {
            Some(done) => format!("{}. {step} (done: {})", at + 1, text::start(done, 500)),
            None => format!("{}. {step}", at + 1),
        };
        let steps = state.plan.steps.iter().enumerate().map(step);
        let plan = [state.plan.summary.clone()]
            .into_iter()
            .chain(steps)
            .collect::<Vec<_>>()
            .join("\n");
        let patch = self
            .settings
            .runs
            .kept(&self.journal.run_id, "patch.diff")
            .ok()
            .flatten()
            .unwrap_or_default();
        let diff = text::ends(&String::from_utf8_lossy(&patch), room / 2);
        prompts::fresh_start(
            &text::ends(&plan, room / 4),
            &diff,
            &recent(history, room.saturating_sub(diff.len()) * 3 / 4),
        )
    }
}

/// The newest words, calls and results that fit in `room` bytes. The newer, the less each is cut.
fn recent(history: &[Turn], mut room: usize) -> String {
    let mut entries = Vec::new();
    for turn in history.iter().rev() {
        let limit = (room / 4).max(200);
        let parts: Vec<String> = match turn {
            Turn::User { results, .. } => results
                .iter()
                .map(|result| format!("Result: {}", result.output))
                .collect(),
            Turn::Assistant(reply) => {
                let calls = reply
                    .calls
                    .iter()
                    .map(|call| format!("Call: {} {}", call.name, call.arguments));
                (!reply.text.trim().is_empty())
                    .then(|| format!("You: {}", reply.text))
                    .into_iter()
                    .chain(calls)
                    .collect()
            }
        };
        for entry in parts.iter().rev().map(|part| text::ends(part, limit)) {
            let Some(left) = room.checked_sub(entry.len()) else {
                break;
            };
            room = left;
            entries.push(entry);
        }
    }
    entries.reverse();
    entries.join("\n")
}

fn too_small(model: &Model, replies: usize, reason: &str) -> anyhow::Error {
    let problem = if replies == 0 {
        "even the first message of a conversation does not fit"
    } else {
        "each new conversation is full at once"
    };
    let hint =
        "Choose a model with a larger context, raise your server's, or lower CONTEXT_TOKENS.";
    Kind::Outside.error(
        format!(
            "the context of {} is too small: {problem} ({reason})",
            model.name()
        ),
        hint,
    )
}
