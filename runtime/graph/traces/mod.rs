//! Sends a run's journal as a trace, with OpenTelemetry's GenAI names. No prompt, reply or output is in it.

mod otlp;

use std::time::Duration;

use anyhow::{Result, anyhow};
use otlp::{ExportRequest, Resource, ResourceSpans, ScopeSpans, Span, attributes};
use prost::Message;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::session::Run;
use crate::config::Collector;
use crate::network::root_cause;
use crate::store::Stored;

const PATIENCE: Duration = Duration::from_secs(5);

pub fn export(run: &Run) {
    if let Some(Err(error)) = run
        .settings
        .collector
        .as_ref()
        .map(|collector| send(run, collector))
    {
        tracing::warn!("The trace was not sent: {error:#}");
    }
}

fn send(run: &Run, collector: &Collector) -> Result<()> {
    let events = Stored::at(&run.settings.runs, &run.journal.run_id).events()?;
    // What came before an earlier end was sent then.
    let start = events
        .iter()
        .rev()
        .skip(1)
        .position(|event| event["event"] == "finished")
        .map_or(0, |back| events.len() - 1 - back);
    if start + 1 >= events.len() {
        return Ok(());
    }
    let resource = Resource {
        attributes: attributes(
            &json!({"service.name": collector.service, "service.version": env!("CARGO_PKG_VERSION")}),
        ),
    };
    let scope_spans = vec![ScopeSpans {
        spans: spans(&run.journal.run_id, &events[start..]),
    }];
    let body = ExportRequest {
        resource_spans: vec![ResourceSpans {
            resource: Some(resource),
            scope_spans,
        }],
    }
    .encode_to_vec();
    let request = run
        .network
        .client()?
        .post(&collector.url)
        .header("content-type", "application/x-protobuf")
        .body(body);
    let request = collector
        .headers
        .iter()
        .fold(request, |request, (name, value)| {
            request.header(name, value.expose())
        });
    let answer = run
        .network
        .wait(async { request.timeout(PATIENCE).send().await?.error_for_status() })?;
    answer
        .map(drop)
        .map_err(|error| anyhow!(root_cause(&error.without_url())))
}

fn nanoseconds(event: &Value) -> u64 {
    let time = event["at"]
        .as_str()
        .and_then(|time| time.parse::<jiff::Timestamp>().ok());
    time.and_then(|time| time.as_nanosecond().try_into().ok())
        .unwrap_or(0)
}

/// The run, its stages beneath it, and the calls of the model and of tools beneath those. Attempts share their run's trace.
fn spans(run_id: &str, events: &[Value]) -> Vec<Span> {
    let (Some(first), Some(last)) = (events.first(), events.last()) else {
        return Vec::new();
    };
    let trace_id = Sha256::digest(run_id.split('.').next().unwrap_or_default())[..16].to_vec();
    let span = |name: String,
                parent: Option<&Span>,
                (from, to): (&Value, &Value),
                fields: Value,
                failed: bool| Span {
        trace_id: trace_id.clone(),
        span_id: fastrand::u64(1..).to_be_bytes().into(),
        parent_span_id: parent
            .map(|parent| parent.span_id.clone())
            .unwrap_or_default(),
        kind: if fields["gen_ai.operation.name"] == "chat" {
            otlp::KIND_CLIENT
        } else {
            otlp::KIND_INTERNAL
        },
        name,
        start: nanoseconds(from),
        end: nanoseconds(to),
        attributes: attributes(&fields),
        status: failed.then_some(otlp::Status {
            code: otlp::STATUS_ERROR,
        }),
    };
    let outcome = &last["outcome"];
    let fields = json!({
        "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "patchproof", "gen_ai.conversation.id": run_id,
        "patchproof.status": outcome["status"], "patchproof.pr_url": outcome["pr_url"], "patchproof.cost_usd": outcome["usage"]["cost_usd"],
    });
    let (mut all, mut stage, mut called) = (
        vec![span(
            "invoke_agent patchproof".into(),
            None,
            (first, last),
            fields,
            outcome["status"] == "error",
        )],
        0,
        first,
    );
    for (earlier, event) in events.iter().zip(events.iter().skip(1)) {
        let text = |name: &str| event[name].as_str().unwrap_or_default();
        all[stage].end = all[stage].end.max(nanoseconds(event));
        let next = match text("event") {
            "stage_started" => {
                stage = all.len();
                span(
                    text("stage").into(),
                    all.first(),
                    (event, event),
                    json!({"patchproof.cycle": event["cycle"]}),
                    false,
                )
            }
            "replied" => {
                let ((provider, model), usage) = (
                    text("model").split_once('/').unwrap_or(("", text("model"))),
                    &event["reply"]["usage"],
                );
                let provider = [("mistral", "mistral_ai"), ("gemini", "gcp.gemini")]
                    .iter()
                    .find(|own| own.0 == provider)
                    .map_or(provider, |own| own.1);
                let fields = json!({
                    "gen_ai.operation.name": "chat", "gen_ai.provider.name": provider, "gen_ai.system": provider, "gen_ai.request.model": model,
                    "gen_ai.usage.input_tokens": usage["input_tokens"], "gen_ai.usage.output_tokens": usage["output_tokens"],
                    "gen_ai.usage.cache_read.input_tokens": usage["cached_tokens"], "patchproof.cost_usd": usage["cost_usd"],
                });
                span(
                    format!("chat {model}"),
                    all.get(stage),
                    (earlier, event),
                    fields,
                    false,
                )
            }
            "tool_called" => {
                called = event;
                continue;
            }
            "tool_answered" => {
                let (tool, result) = (text("tool"), &event["result"]);
                let fields = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.id": result["id"]});
                span(
                    format!("execute_tool {tool}"),
                    all.get(stage),
                    (called, event),
                    fields,
                    result["is_error"] == true,
                )
            }
            _ => continue,
        };
        all.push(next);
    }
    all
}
