//! Takes turns with the model. Stages pull calls from it one at a time, and it asks the model only
//! when none is waiting, so one reply may end a stage and begin the next.

use std::collections::VecDeque;

use anyhow::Result;

use super::session::Run;
use super::{Event, prompts};
use crate::failure::Kind;
use crate::model::{Call, CallResult, Conversation, Model, Stop, ToolSpec, Turn};
use crate::tools::Request;

const MOST_TURNS_A_STAGE: usize = 60;
const MOST_REPLIES_WITHOUT_A_CALL: usize = 3;

pub struct Dialogue {
    conversation: Conversation,
    waiting: VecDeque<Call>,
    unsent_results: Vec<CallResult>,
    unsent_briefing: Option<String>,
    unsent_instruction: Option<String>,
    turns: usize,
}

impl Dialogue {
    pub fn new(system: &str, tools: Vec<ToolSpec>) -> Self {
        Self {
            conversation: Conversation::new(system, tools),
            waiting: VecDeque::new(),
            unsent_results: Vec::new(),
            unsent_briefing: None,
            unsent_instruction: None,
            turns: 0,
        }
    }

    /// Opens the first message.
    pub fn brief(&mut self, briefing: String) {
        self.unsent_briefing = Some(briefing);
    }

    /// Starts a stage. An instruction that the model ran ahead of is never sent.
    pub fn instruct(&mut self, instruction: String) {
        (self.unsent_instruction, self.turns) = (Some(instruction), 0);
    }

    /// The next well-formed call. `ending` names the tool that ends the current stage.
    pub fn next(&mut self, run: &mut Run, model: &mut Model, ending: &str) -> Result<(Call, Request)> {
        let mut idle = 0;
        loop {
            run.network.interrupt.check()?;
            if let Some(call) = self.waiting.pop_front() {
                run.emit(Event::ToolCalled { call: &call });
                match Request::parse(&call) {
                    Ok(request) => return Ok((call, request)),
                    Err(problem) => self.answer(run, &call, Err(problem)),
                }
                continue;
            }
            if idle == MOST_REPLIES_WITHOUT_A_CALL {
                let message = format!("the model gave {idle} replies in a row without a whole tool call");
                return Err(Kind::GaveUp.error(message, "Choose a model that supports tools, or raise MAX_TOKENS."));
            }
            self.ask(run, model, ending)?;
            idle = if self.waiting.is_empty() { idle + 1 } else { 0 };
        }
    }

    pub fn answer(&mut self, run: &Run, call: &Call, answer: Result<String, String>) {
        let is_error = answer.is_err();
        let (Ok(output) | Err(output)) = answer;
        let result = CallResult { id: call.id.clone(), output: run.settings.redactor.clean(&output), is_error };
        run.emit(Event::ToolAnswered { tool: &call.name, result: &result });
        self.unsent_results.push(result);
    }

    /// Whether a call of the current reply has failed. The model has not heard of that yet.
    pub fn has_unseen_error(&self) -> bool {
        self.unsent_results.iter().any(|result| result.is_error)
    }

    /// Every call needs a result, even one that came after the last step's end.
    pub fn dismiss_waiting(&mut self, run: &Run) {
        while let Some(call) = self.waiting.pop_front() {
            self.answer(run, &call, Err("Not run: it came after the last step had ended.".into()));
        }
    }

    fn ask(&mut self, run: &mut Run, model: &mut Model, ending: &str) -> Result<()> {
        self.check_budget(run, ending)?;
        let parts: Vec<String> =
            self.unsent_briefing.take().into_iter().chain(self.unsent_instruction.take()).collect();
        let text = (!parts.is_empty()).then(|| run.settings.redactor.clean(parts.join("\n").trim_end()));
        text.iter().for_each(|text| run.emit(Event::Prompted { text }));
        self.conversation.push(Turn::User { results: std::mem::take(&mut self.unsent_results), text });

        let on_retry = |cause: &str, wait: std::time::Duration| {
            run.warn(&format!("The model did not answer ({cause}). Trying again in {:.1} s.", wait.as_secs_f64()));
        };
        let reply = model.reply(&self.conversation, run.network, &on_retry)?;
        self.turns += 1;
        run.state.usage.add(reply.usage);
        run.emit(Event::Replied { reply: &reply, total: run.state.usage });

        if reply.stop == Stop::CutOff {
            self.unsent_instruction = Some(prompts::CUT_OFF.into());
            return Ok(());
        }
        self.waiting.extend(reply.calls.iter().cloned());
        if reply.calls.is_empty() {
            self.unsent_instruction = Some(prompts::no_call(ending));
        }
        // Providers refuse an empty message in the history.
        if !reply.calls.is_empty() || !reply.text.trim().is_empty() {
            self.conversation.push(Turn::Assistant(reply));
        }
        Ok(())
    }

    fn check_budget(&self, run: &Run, ending: &str) -> Result<()> {
        let (usage, limit) = (run.state.usage, run.settings.max_cost);
        if usage.cost_usd.is_some_and(|cost| cost >= limit) {
            let message = format!("the run has spent {} of its ${limit}", usage.cost_text());
            return Err(Kind::GaveUp.error(message, "Raise --max-cost to let it go further."));
        }
        if self.turns >= MOST_TURNS_A_STAGE {
            let message = format!("the model took {MOST_TURNS_A_STAGE} turns without calling {ending}");
            return Err(Kind::GaveUp.error(message, "Try a stronger model, or add detail to the issue."));
        }
        Ok(())
    }
}
