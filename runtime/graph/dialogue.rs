//! Takes turns with the model. Stages pull calls from it one at a time, and it asks the model only
//! when none is waiting, so one reply may end a stage and begin the next.

use std::collections::VecDeque;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::loops::{Loops, REPEATS_TO_STOP};
use super::session::Run;
use super::{Event, prompts};
use crate::failure::Kind;
use crate::model::{Call, CallResult, Conversation, Model, Reply, Stop, ToolSpec, Turn};
use crate::tools::ParsedCall;

const MOST_TURNS_A_STAGE: usize = 60;
const MOST_REPLIES_WITHOUT_A_CALL: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Dialogue {
    pub(super) conversation: Conversation,
    /// Whose history this is. No other model can be sent it.
    pub(super) model: String,
    /// Opens each conversation.
    pub(super) briefing: String,
    /// The current stage's.
    pub(super) instruction: String,
    waiting: VecDeque<Call>,
    pub(super) unsent_results: Vec<CallResult>,
    pub(super) unsent_text: Vec<String>,
    pub(super) instruction_is_unsent: bool,
    /// What the provider counted in the last request and its reply.
    pub(super) tokens: u64,
    /// Why the provider takes this conversation no further.
    pub(super) overflow: Option<String>,
    pub fresh_starts: u32,
    /// How many conversations in a row were full almost at once.
    pub(super) short_lives: u32,
    /// These three start again with each stage, and when a run is resumed.
    #[serde(skip)]
    turns: usize,
    #[serde(skip)]
    idle_turns: usize,
    #[serde(skip)]
    loops: Loops,
}

impl Dialogue {
    pub fn new(system: &str, tools: Vec<ToolSpec>, briefing: String, model: &Model) -> Self {
        Self {
            conversation: Conversation::new(system, tools),
            model: model.name(),
            unsent_text: vec![briefing.clone()],
            briefing,
            instruction: String::new(),
            waiting: VecDeque::new(),
            unsent_results: Vec::new(),
            instruction_is_unsent: false,
            tokens: 0,
            overflow: None,
            fresh_starts: 0,
            short_lives: 0,
            turns: 0,
            idle_turns: 0,
            loops: Loops::default(),
        }
    }

    /// Starts a stage. An instruction that the model ran ahead of is never sent.
    pub fn instruct(&mut self, instruction: String) {
        (self.instruction, self.instruction_is_unsent) = (instruction, true);
        (self.turns, self.loops) = (0, Loops::default());
    }

    pub fn has_begun(&self) -> bool {
        !self.conversation.turns().is_empty()
    }

    /// Goes with the next message.
    pub fn mention(&mut self, text: &str) {
        if !self.unsent_text.iter().any(|unsent| unsent == text) {
            self.unsent_text.push(text.to_owned());
        }
    }

    /// Whether a call of the current reply has failed. The model has not heard of that yet.
    pub fn has_unseen_error(&self) -> bool {
        self.unsent_results.iter().any(|result| result.is_error)
    }

    fn check_progress(&self, ending: &str) -> Result<()> {
        let stronger = "Try a stronger model, or add detail to the issue.";
        let (problem, hint) = if self.idle_turns == MOST_REPLIES_WITHOUT_A_CALL {
            let problem = format!(
                "the model gave {} replies in a row without a whole tool call",
                self.idle_turns
            );
            (
                problem,
                "Choose a model that supports tools, or raise MAX_TOKENS.",
            )
        } else if self.loops.repeats() >= REPEATS_TO_STOP {
            (
                format!(
                    "the model is in a loop: it made the same calls {REPEATS_TO_STOP} times over"
                ),
                stronger,
            )
        } else if self.turns >= MOST_TURNS_A_STAGE {
            (
                format!("the model took {MOST_TURNS_A_STAGE} turns without calling {ending}"),
                stronger,
            )
        } else {
            return Ok(());
        };
        Err(Kind::GaveUp.error(problem, hint))
    }

    fn take(&mut self, reply: &Reply, ending: &str) {
        if reply.stop == Stop::Overflowed {
            self.overflow = Some(
                Some(reply.text.clone())
                    .filter(|_| reply.verbatim.is_null())
                    .unwrap_or("the reply did not fit".into()),
            );
            return;
        }
        let is_whole = matches!(reply.stop, Stop::Finished | Stop::Paused);
        self.tokens = reply
            .usage
            .input_tokens
            .saturating_add(reply.usage.output_tokens);
        self.turns += 1;
        self.idle_turns = if is_whole && !reply.calls.is_empty() {
            0
        } else {
            self.idle_turns + 1
        };
        // Providers refuse an empty message in the history.
        let is_kept = is_whole && (!reply.calls.is_empty() || !reply.text.trim().is_empty());
        match reply.stop {
            Stop::Refused => {}
            Stop::CutOff => self.mention(prompts::CUT_OFF),
            Stop::Malformed => self.mention(prompts::MALFORMED),
            Stop::Paused if is_kept && reply.calls.is_empty() => {}
            _ if reply.calls.is_empty() => self.mention(&prompts::no_call(ending)),
            _ => {
                self.waiting.extend(reply.calls.iter().cloned());
                if self.loops.record(&reply.calls) {
                    self.mention(prompts::LOOP);
                }
            }
        }
        if is_kept {
            self.conversation.push(Turn::Assistant(reply.clone()));
        }
    }
}

impl Run<'_> {
    /// The review's while there is one, and otherwise the working one.
    pub fn dialogue(&mut self) -> Result<&mut Dialogue> {
        self.state
            .review_dialogue
            .as_mut()
            .or(self.state.dialogue.as_mut())
            .context("no conversation has begun")
    }

    /// The next well-formed call. `ending` names the tool that ends the current stage.
    pub fn next_call(&mut self, model: &mut Model, ending: &str) -> Result<(Call, ParsedCall)> {
        self.checkpoint();
        loop {
            self.network.interrupt.check()?;
            let Some(call) = self.dialogue()?.waiting.pop_front() else {
                self.ask(model, ending)?;
                continue;
            };
            self.emit(Event::ToolCalled { call: &call });
            match ParsedCall::parse(&call) {
                Ok(request) => return Ok((call, request)),
                Err(problem) => self.answer(&call, Err(problem))?,
            }
        }
    }

    pub fn answer(&mut self, call: &Call, answer: Result<String, String>) -> Result<()> {
        let is_error = answer.is_err();
        let (Ok(output) | Err(output)) = answer;
        let result = CallResult {
            id: call.id.clone(),
            output: self.settings.redactor.clean(&output),
            is_error,
        };
        self.emit(Event::ToolAnswered {
            tool: &call.name,
            result: &result,
        });
        self.dialogue()
            .map(|dialogue| dialogue.unsent_results.push(result))
    }

    /// Every call needs a result, even one that came after the last step's end.
    pub fn dismiss_waiting_calls(&mut self) -> Result<()> {
        while let Some(call) = self.dialogue()?.waiting.pop_front() {
            self.answer(
                &call,
                Err("Not run: it came after the last step had ended.".into()),
            )?;
        }
        Ok(())
    }

    fn ask(&mut self, model: &mut Model, ending: &str) -> Result<()> {
        self.dialogue()?.check_progress(ending)?;
        self.make_room(model)?;
        let least_cost = self.dialogue()?.cost_of_opening(model);
        self.check_budget(least_cost)?;
        let (settings, dialogue) = (self.settings, self.dialogue()?);
        let mut parts = std::mem::take(&mut dialogue.unsent_text);
        parts.extend(
            std::mem::take(&mut dialogue.instruction_is_unsent)
                .then(|| dialogue.instruction.clone()),
        );
        let text =
            (!parts.is_empty()).then(|| settings.redactor.clean(parts.join("\n").trim_end()));
        let results = std::mem::take(&mut dialogue.unsent_results);
        if text.is_some() || !results.is_empty() {
            dialogue.conversation.push(Turn::User {
                results,
                text: text.clone(),
            });
        }
        text.iter()
            .for_each(|text| self.emit(Event::Prompted { text }));

        let state = &self.state;
        let conversation = &state
            .review_dialogue
            .as_ref()
            .or(state.dialogue.as_ref())
            .context("no conversation")?
            .conversation;
        let (reply, mut spent) = (
            model.reply(conversation, self.network, &|text| self.warn(text))?,
            state.spent,
        );
        spent.add(conversation, &reply);
        self.state.spent = spent;
        self.state.usage.add(reply.usage);
        self.purse.note(&self.journal.run_id, spent);
        self.dialogue()?.take(&reply, ending);
        // Before anything else, so that what is paid for is not asked for again.
        self.checkpoint();
        self.emit(Event::Replied {
            model: model.name(),
            reply: &reply,
            total: self.state.usage,
        });
        let refusal = Kind::Outside.error(
            format!("{} refused: {}", model.name(), reply.text),
            "Try another model with --model.",
        );
        ensure!(reply.stop != Stop::Refused, refusal);
        Ok(())
    }
}
