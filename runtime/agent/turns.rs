//! Takes turns with the model.
//!
//! A stage pulls tool calls from here one at a time, and answers each. The model is asked only
//! when no call is pending, so one reply may end a stage and begin the next.

use anyhow::Result;

use super::budget::call_within_budget;
use super::context::ToolAnswer;
use super::fresh_start::start_fresh_if_needed;
use super::loops::{self, REPEATS_TO_STOP};
use super::prompts;
use crate::failure::FailureKind;
use crate::model::{Model, Reply, StopReason, ToolCall, ToolCallResult, Turn};
use crate::run::{Dialogue, Event, Run};
use crate::tools::ParsedCall;

const MAX_TURNS_PER_STAGE: usize = 60;
const MAX_REPLIES_WITHOUT_CALL: usize = 3;
/// A model that has been told to finish gets this many more turns.
const TURNS_TO_FINISH: usize = 2;

/// Returns the model's next well-formed call. Malformed ones are answered here.
///
/// `closing_tool` names the tool that ends the current stage, for reminders and errors.
pub fn next_call(
    run: &mut Run,
    model: &mut Model,
    closing_tool: &str,
) -> Result<(ToolCall, ParsedCall)> {
    run.checkpoint();
    loop {
        if let Some(call) = next_pending_call(run)? {
            return Ok(call);
        }
        check_progress(run.state.active_dialogue()?, closing_tool)?;
        let reply = ask_model(run, model, closing_tool)?;
        if reply.stop == StopReason::Refused {
            return Err(FailureKind::External.error(
                format!("{} refused: {}", model.name(), reply.text),
                "Try another model with --model.",
            ));
        }
    }
}

/// Works like [`next_call`], for a conversation without whose result the run can go on.
///
/// After `max_turns` the model is told to finish. The inner error says why the conversation is
/// over, if the model does not finish then, gets nowhere or refuses.
pub fn next_call_within(
    run: &mut Run,
    model: &mut Model,
    closing_tool: &str,
    max_turns: usize,
) -> Result<Result<(ToolCall, ParsedCall), String>> {
    run.checkpoint();
    loop {
        if let Some(call) = next_pending_call(run)? {
            return Ok(Ok(call));
        }

        let is_last_turn_of_run = run.state.spent.turns + 1 >= run.settings.budget.turns;
        let dialogue = run.state.active_dialogue()?;
        let turns = dialogue.turns_in_stage;
        if let Err(error) = check_progress(dialogue, closing_tool) {
            return Ok(Err(error.to_string()));
        }
        if turns >= max_turns + TURNS_TO_FINISH {
            return Ok(Err(format!(
                "the model took {turns} turns without calling {closing_tool}"
            )));
        }
        if turns >= max_turns || is_last_turn_of_run {
            dialogue.mention(&prompts::finish_now(closing_tool));
        }

        let reply = ask_model(run, model, closing_tool)?;
        if reply.stop == StopReason::Refused {
            return Ok(Err(format!("{} refused: {}", model.name(), reply.text)));
        }
    }
}

/// Returns the next well-formed call of the last reply, if it has one left.
fn next_pending_call(run: &mut Run) -> Result<Option<(ToolCall, ParsedCall)>> {
    loop {
        run.session().check_interrupt()?;
        let Some(call) = run.state.active_dialogue()?.pending_calls.pop_front() else {
            return Ok(None);
        };
        run.emit(Event::ToolCalled { call: call.clone() });
        match ParsedCall::parse(&call) {
            Ok(parsed) => return Ok(Some((call, parsed))),
            Err(problem) => answer_call(run, &call, Err(problem))?,
        }
    }
}

/// Records the answer to `call`. The model gets it with the next request.
pub fn answer_call(run: &mut Run, call: &ToolCall, answer: ToolAnswer) -> Result<()> {
    let is_error = answer.is_err();
    let (Ok(output) | Err(output)) = answer;
    let result = ToolCallResult {
        id: call.id.clone(),
        output: run.settings.redactor.redact(&output),
        is_error,
    };
    run.emit(Event::ToolAnswered {
        tool: call.name.clone(),
        result: result.clone(),
    });
    run.state.active_dialogue()?.unsent_results.push(result);
    Ok(())
}

/// Refuses the calls that came after the last step ended. Providers need an answer to each call.
pub fn dismiss_pending_calls(run: &mut Run) -> Result<()> {
    while let Some(call) = run.state.active_dialogue()?.pending_calls.pop_front() {
        let refusal = "Not run: it came after the last step had ended.";
        answer_call(run, &call, Err(refusal.into()))?;
    }
    Ok(())
}

/// Sends everything that is unsent, and takes in the model's reply.
fn ask_model(run: &mut Run, model: &mut Model, closing_tool: &str) -> Result<Reply> {
    start_fresh_if_needed(run, model)?;

    append_user_turn(run)?;
    let reply = call_within_budget(run, model)?;
    take_reply(run.state.active_dialogue()?, &reply, closing_tool);
    // The reply is stored before anything else happens, so that it is never paid for twice.
    run.checkpoint();
    run.emit(Event::Replied {
        model: model.name(),
        reply: reply.clone(),
        total: run.state.usage,
    });
    Ok(reply)
}

/// Fails if the model is getting nowhere.
fn check_progress(dialogue: &Dialogue, closing_tool: &str) -> Result<()> {
    const STRONGER_MODEL_HINT: &str = "Try a stronger model, or add detail to the issue.";

    if dialogue.replies_without_call == MAX_REPLIES_WITHOUT_CALL {
        return Err(FailureKind::GaveUp.error(
            format!(
                "the model gave {MAX_REPLIES_WITHOUT_CALL} replies in a row \
                 without a whole tool call"
            ),
            "Choose a model that supports tools, or raise MAX_TOKENS.",
        ));
    }
    if loops::repeats(&dialogue.reply_history) >= REPEATS_TO_STOP {
        return Err(FailureKind::GaveUp.error(
            format!("the model is in a loop: it made the same calls {REPEATS_TO_STOP} times over"),
            STRONGER_MODEL_HINT,
        ));
    }
    if dialogue.turns_in_stage >= MAX_TURNS_PER_STAGE {
        return Err(FailureKind::GaveUp.error(
            format!("the model took {MAX_TURNS_PER_STAGE} turns without calling {closing_tool}"),
            STRONGER_MODEL_HINT,
        ));
    }
    Ok(())
}

/// Moves the unsent results, remarks and instruction into the conversation.
fn append_user_turn(run: &mut Run) -> Result<()> {
    let redactor = &run.settings.redactor;
    let dialogue = run.state.active_dialogue()?;

    let mut parts = std::mem::take(&mut dialogue.unsent_text);
    if dialogue.instruction_is_unsent {
        parts.push(dialogue.instruction.clone());
        dialogue.instruction_is_unsent = false;
    }
    let text = (!parts.is_empty()).then(|| redactor.redact(parts.join("\n").trim_end()));
    let results = std::mem::take(&mut dialogue.unsent_results);
    dialogue.unsent_findings.clear();

    if text.is_some() || !results.is_empty() {
        dialogue.conversation.push(Turn::User {
            results,
            text: text.clone(),
        });
    }
    if let Some(text) = text {
        run.emit(Event::Prompted { text });
    }
    Ok(())
}

/// Adds `reply` to the dialogue, and queues its calls or a remark on what was wrong with it.
fn take_reply(dialogue: &mut Dialogue, reply: &Reply, closing_tool: &str) {
    if reply.stop == StopReason::Overflowed {
        let reason = reply.provider_explanation();
        dialogue.overflow = Some(reason.unwrap_or("the reply did not fit").to_owned());
        return;
    }

    let is_complete = matches!(reply.stop, StopReason::Finished | StopReason::Paused);
    let has_calls = !reply.calls.is_empty();
    let has_text = !reply.text.trim().is_empty();
    // Providers refuse a history that holds an empty message.
    let goes_into_history = is_complete && (has_calls || has_text);

    dialogue.tokens = reply
        .usage
        .input_tokens
        .saturating_add(reply.usage.output_tokens);
    dialogue.turns_in_stage += 1;
    if is_complete && has_calls {
        dialogue.replies_without_call = 0;
    } else {
        dialogue.replies_without_call += 1;
    }

    match reply.stop {
        StopReason::Refused => {}
        StopReason::CutOff => dialogue.mention(prompts::CUT_OFF),
        StopReason::Malformed => {
            let reason = reply.provider_explanation().unwrap_or_default();
            dialogue.mention(&prompts::malformed(reason));
        }
        // The model goes on with a paused reply when it is sent back as it is.
        StopReason::Paused if has_text && !has_calls => {}
        _ if !has_calls => dialogue.mention(&prompts::no_call(closing_tool)),
        _ => {
            dialogue.pending_calls.extend(reply.calls.iter().cloned());
            if loops::record_reply(&mut dialogue.reply_history, &reply.calls) {
                dialogue.mention(prompts::LOOP);
            }
        }
    }
    if goes_into_history {
        dialogue.conversation.push(Turn::Assistant(reply.clone()));
    }
}
