//! Tests the traces that a run exports, by decoding them with OpenTelemetry's own message types.

use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use serde_json::Value;

use crate::support::http_server::{Response, Server};
use crate::support::machine::{fetched_tool, stdout_of};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

/// This script checks that each span lies within its parent. It prints a line of JSON for each,
/// with its attributes and a `path` of the form `parent > span`. The root is its own parent.
const DECODE_SCRIPT: &str = "import json, sys
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
spans = ExportTraceServiceRequest.FromString(open(sys.argv[1], 'rb').read())\
    .resource_spans[0].scope_spans[0].spans
by_id = {span.span_id: span for span in spans}
for span in spans:
    parent = by_id.get(span.parent_span_id, span)
    assert len(span.trace_id) == 16 and 0 < parent.start_time_unix_nano \
        <= span.start_time_unix_nano <= span.end_time_unix_nano <= parent.end_time_unix_nano
    fields = {}
    for attribute in span.attributes:
        fields[attribute.key] = getattr(attribute.value, attribute.value.WhichOneof('value'))
    print(json.dumps({'path': parent.name + ' > ' + span.name, **fields}))";

/// One request that the collector has received.
struct Export {
    path: String,
    api_key: String,
    body: Vec<u8>,
}

/// Starts a collector that records each request and then answers it with an error. Only the first
/// error is worth a retry.
fn start_failing_collector() -> (Server, Receiver<Export>) {
    let mut statuses = [503].into_iter();
    let (sender, exports) = mpsc::channel();
    let collector = Server::start(move |request| {
        let export = Export {
            path: request.path.clone(),
            api_key: request.header("x-api-key").to_owned(),
            body: request.body.clone(),
        };
        sender.send(export).unwrap();
        Some(Response::new(
            statuses.next().unwrap_or(400),
            "text/plain",
            "",
        ))
    });
    (collector, exports)
}

fn decode_spans(python: &Path, trace_file: &Path) -> Vec<Value> {
    let lines = stdout_of(
        Command::new(python)
            .args(["-c", DECODE_SCRIPT])
            .arg(trace_file),
    );
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[track_caller]
fn find_span<'a>(spans: &'a [Value], path: &str) -> &'a Value {
    match spans.iter().find(|span| span["path"] == path) {
        Some(span) => span,
        None => panic!("{path} is not in {spans:#?}"),
    }
}

#[test]
fn a_run_is_one_trace_with_genai_names_and_a_failing_collector_only_gives_a_warning() {
    let Some(python) = fetched_tool("judges/bin/python") else {
        return;
    };
    let (collector, exports) = start_failing_collector();
    let mut world = World::new().with_provider("ANTHROPIC");
    world.set_variable(
        "OTEL_EXPORTER_OTLP_ENDPOINT",
        &format!("{}/otel/", collector.url),
    );
    world.set_variable(
        "OTEL_EXPORTER_OTLP_HEADERS",
        "x-api-key=canary%20a+b=, Project=calc",
    );

    let ran = world.run_local(good_fix());

    ran.assert_status("verified", 0);
    assert_has(&ran.stderr, "The trace was not sent");

    let export = exports.recv().unwrap();
    assert_eq!(exports.try_recv().unwrap().body, export.body, "one retry");
    assert_eq!(export.path, "/otel/v1/traces");
    assert_eq!(export.api_key, "canary a+b=");
    // A trace holds none of the repository's code.
    assert_lacks(&String::from_utf8_lossy(&export.body), "a + b");

    let spans = decode_spans(&python, &world.write_file("trace", export.body));
    let model_call = find_span(&spans, "review > chat claude-sonnet-5-5");
    assert_eq!(model_call["gen_ai.provider.name"], "anthropic");
    assert_eq!(model_call["gen_ai.usage.input_tokens"], 1000);
    let tool_call = find_span(&spans, "execute_step > execute_tool write_file");
    assert_eq!(tool_call["gen_ai.operation.name"], "execute_tool");
    let root = find_span(&spans, "invoke_agent patchproof > invoke_agent patchproof");
    assert_eq!(root["gen_ai.conversation.id"], ran.run_id());

    world.run(&["runs", "resume"]).assert_status("verified", 0);
    assert!(
        exports.try_recv().is_err(),
        "a run that had ended is not sent again"
    );
}

#[test]
fn an_endpoint_for_grpc_gives_one_warning_and_stops_nothing() {
    let mut world = World::new();
    world.set_variable("OTEL_EXPORTER_OTLP_ENDPOINT", "127.0.0.1:4317");

    let ran = world.dry_run_local(vec![plan(&["Fix it"])]);

    ran.assert_status("planned", 0);
    assert_eq!(ran.stderr.matches("No trace is sent").count(), 1);
}
