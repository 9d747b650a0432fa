//! Traces, as OpenTelemetry's own message types read them.

use std::process::Command;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::support::machine::{fetched, output};
use crate::support::script::*;
use crate::support::server::{Response, Server};
use crate::support::{World, assert_has, assert_lacks};

const DECODE: &str = "import json, sys
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
spans = ExportTraceServiceRequest.FromString(open(sys.argv[1], 'rb').read()).resource_spans[0].scope_spans[0].spans
by_id = {span.span_id: span for span in spans}
for span in spans:
    parent = by_id.get(span.parent_span_id, span)
    assert len(span.trace_id) == 16 and 0 < parent.start_time_unix_nano <= span.start_time_unix_nano <= span.end_time_unix_nano <= parent.end_time_unix_nano
    fields = {own.key: getattr(own.value, own.value.WhichOneof('value')) for own in span.attributes}
    print(json.dumps({'path': parent.name + ' > ' + span.name, **fields}))";

#[test]
fn a_run_is_one_trace_with_genai_names_and_a_failing_collector_costs_a_warning() {
    let (mut world, Some(python)) = (
        World::new().using("ANTHROPIC"),
        fetched("judges/bin/python"),
    ) else {
        return;
    };
    let (sender, received) = mpsc::channel();
    let collector = Server::start(move |request| {
        sender
            .send((
                request.path.clone(),
                request.header("x-api-key").to_owned(),
                request.body.clone(),
            ))
            .unwrap();
        Some(Response::new(503, "text/plain", ""))
    });
    world.set(
        "OTEL_EXPORTER_OTLP_ENDPOINT",
        &format!("{}/otel/", collector.url),
    );
    world.set(
        "OTEL_EXPORTER_OTLP_HEADERS",
        "x-api-key=canary%20a+b=, Project=calc",
    );
    let ran = world.run_local(good_fix());
    assert_has(&ran.expect("verified", 0).stderr, "The trace was not sent");

    let (path, key, body) = received.recv().unwrap();
    assert_eq!([path, key], ["/otel/v1/traces", "canary a+b="]);
    assert_lacks(&String::from_utf8_lossy(&body), "a + b");
    let spans = output(
        Command::new(python)
            .args(["-c", DECODE])
            .arg(world.put("trace", body)),
    );
    let spans: Vec<Value> = spans
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let span = |path: &str| {
        spans
            .iter()
            .find(|span| span["path"] == path)
            .unwrap_or_else(|| panic!("{path} is not in {spans:#?}"))
    };
    let call = span("review > chat claude-sonnet-5-5");
    assert_eq!(
        [
            &call["gen_ai.provider.name"],
            &call["gen_ai.usage.input_tokens"]
        ],
        [&json!("anthropic"), &json!(1000)]
    );
    assert_eq!(
        span("execute_step > execute_tool write_file")["gen_ai.operation.name"],
        "execute_tool"
    );
    assert_eq!(
        span("invoke_agent patchproof > invoke_agent patchproof")["gen_ai.conversation.id"],
        ran.id()
    );

    world.run(&["runs", "resume"]).expect("verified", 0);
    assert!(
        received.try_recv().is_err(),
        "a run that had ended is not sent again"
    );
}
