//! Turns a journal into spans, with the attribute names of OpenTelemetry's GenAI conventions.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::otlp::{self, Span, attributes};
use crate::model::{ToolCallResult, Usage};
use crate::run::{Event, JournalEntry, Outcome, Status};
use crate::text;

const TRACE_ID_BYTES: usize = 16;

/// Makes one span for the run, one beneath it for each stage, and one beneath a stage for each
/// call of the model or of a tool.
pub fn spans_of(run_id: &str, entries: &[JournalEntry]) -> Vec<Span> {
    let (Some(first), Some(last)) = (entries.first(), entries.last()) else {
        return Vec::new();
    };
    let outcome = match &last.event {
        Event::Finished { outcome } => Some(&**outcome),
        _ => None,
    };
    let mut spans = vec![timed(run_span(run_id, outcome), first, last)];

    // The run's span stands in for the stage's until the first stage starts.
    let mut stage_index = 0;
    let mut last_tool_call = first;
    for (previous, entry) in entries.iter().zip(entries.iter().skip(1)) {
        let stage = &mut spans[stage_index];
        stage.end = stage.end.max(nanoseconds(entry));

        match &entry.event {
            Event::StageStarted { stage, cycle } => {
                let fields = json!({ "patchproof.cycle": cycle });
                let span = child_span(&spans[0], text::json_name(stage), &fields);
                stage_index = spans.len();
                spans.push(timed(span, entry, entry));
            }
            Event::Replied { model, reply, .. } => {
                let span = chat_span(&spans[stage_index], model, reply.usage);
                spans.push(timed(span, previous, entry));
            }
            Event::ToolCalled { .. } => last_tool_call = entry,
            Event::ToolAnswered { tool, result } => {
                let span = tool_span(&spans[stage_index], tool, result);
                spans.push(timed(span, last_tool_call, entry));
            }
            _ => {}
        }
    }
    spans
}

fn run_span(run_id: &str, outcome: Option<&Outcome>) -> Span {
    // An attempt's id is its run's id and a number, and it shares its run's trace.
    let parent_run_id = run_id.split('.').next().unwrap_or_default();
    let trace_id = Sha256::digest(parent_run_id)[..TRACE_ID_BYTES].to_vec();
    let status = outcome.map(|outcome| outcome.status);
    let fields = json!({
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "patchproof",
        "gen_ai.conversation.id": run_id,
        "patchproof.status": status,
        "patchproof.pr_url": outcome.map(|outcome| &outcome.pr_url),
        "patchproof.cost_usd": outcome.map(|outcome| outcome.usage.cost_usd),
    });
    Span {
        status: error_status(status == Some(Status::Error)),
        ..new_span(trace_id, "invoke_agent patchproof".into(), &fields)
    }
}

fn chat_span(stage: &Span, full_model_name: &str, usage: Usage) -> Span {
    let (provider, model) = full_model_name
        .split_once('/')
        .unwrap_or(("", full_model_name));
    // The conventions spell two providers differently from us.
    let provider = match provider {
        "mistral" => "mistral_ai",
        "gemini" => "gcp.gemini",
        other => other,
    };
    let fields = json!({
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.system": provider,
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "patchproof.cost_usd": usage.cost_usd,
    });
    Span {
        kind: otlp::KIND_CLIENT,
        ..child_span(stage, format!("chat {model}"), &fields)
    }
}

fn tool_span(stage: &Span, tool: &str, result: &ToolCallResult) -> Span {
    let fields = json!({
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "gen_ai.tool.call.id": result.id,
    });
    Span {
        status: error_status(result.is_error),
        ..child_span(stage, format!("execute_tool {tool}"), &fields)
    }
}

fn new_span(trace_id: Vec<u8>, name: String, fields: &Value) -> Span {
    Span {
        trace_id,
        // An id of zero is not valid.
        span_id: fastrand::u64(1..).to_be_bytes().into(),
        name,
        kind: otlp::KIND_INTERNAL,
        attributes: attributes(fields),
        ..Span::default()
    }
}

fn child_span(parent: &Span, name: String, fields: &Value) -> Span {
    Span {
        parent_span_id: parent.span_id.clone(),
        ..new_span(parent.trace_id.clone(), name, fields)
    }
}

fn timed(span: Span, from: &JournalEntry, to: &JournalEntry) -> Span {
    Span {
        start: nanoseconds(from),
        end: nanoseconds(to),
        ..span
    }
}

fn error_status(is_error: bool) -> Option<otlp::Status> {
    is_error.then_some(otlp::Status {
        code: otlp::STATUS_ERROR,
    })
}

fn nanoseconds(entry: &JournalEntry) -> u64 {
    let since_epoch = entry.at.map_or(0, |time| time.as_nanosecond());
    since_epoch.try_into().unwrap_or(0)
}
