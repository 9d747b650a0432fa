//! Tests of the REST API.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::github::TOKEN;
use crate::support::machine::{fetched_tool, stdout_of, wait_until};
use crate::support::model::MODEL_API_KEY;
use crate::support::script::{always_fixes, approve, decline, finish_step, good_fix};
use crate::support::serve::{ServeProcess, send};
use crate::support::stall::{stall_after_edits, wait_until_stalled};
use crate::support::{World, assert_has, assert_lacks};

/// Runs on an issue that the fake GitHub does not have, and returns the run, which soon fails.
fn run_missing_issue(server: &ServeProcess) -> Value {
    let run_id = server.request_run(7).accepted_run_id();
    server.wait_for_state(&run_id, "done")
}

#[test]
fn a_request_becomes_a_pull_request_with_its_events_and_a_json_log() {
    let world = World::new().with_provider("ANTHROPIC");
    world.model.set_script(good_fix());
    let server = ServeProcess::start(&world, &["--log-format", "json"]);

    let reply = server.request_run(42);
    let run_id = reply.accepted_run_id();
    assert_eq!(reply.json, json!({"run_id": run_id, "status": "running"}));

    // The events cover the whole run, but leave out the provider's raw thinking blocks.
    let events = server.get_events(&run_id);
    assert_has(&events, "\"event\":\"planned\"");
    assert_has(&events, "\"event\":\"finished\"");
    assert!(events.ends_with("event: end\ndata: {}\n\n"), "{events}");
    assert_lacks(&events, "signature");

    let run = server.get_run(&run_id);
    assert_eq!(run["status"], "done");
    assert_eq!(run["agent_status"], "pr_created");
    assert_eq!(run["result"]["status"], "verified");
    assert_eq!(run["pr_url"], world.github.only_pull()["html_url"]);
    assert_eq!(run["cost_usd"], run["result"]["usage"]["cost_usd"]);
    assert_has(&server.get_diff(&run_id), "+    return a + b");

    // A client that reconnects gets only what it missed: the last event, and the end.
    let mut event_ids = events.lines().filter_map(|line| line.strip_prefix("id: "));
    let second_last_id = event_ids.nth_back(1).unwrap();
    let events_url = format!("{}/run/{run_id}/events", server.url);
    let missed_events = send(&events_url, &[("last-event-id", second_last_id)], None)
        .unwrap()
        .text;
    assert_eq!(
        missed_events.matches("data: ").count(),
        2,
        "{missed_events}"
    );

    // The issue has a pull request now, so a second run is declined.
    let second_run_id = server.request_run(42).accepted_run_id();
    let second_run = server.wait_for_state(&second_run_id, "done");
    assert_eq!(second_run["status"], "done");
    assert_eq!(second_run["agent_status"], "declined");

    let log: Vec<Value> = ServeProcess::log(&world)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let outcome_line = log
        .iter()
        .find(|line| line["run_id"] == run_id && line["status"] == "verified")
        .expect("a log line with the outcome");
    assert!(outcome_line["timestamp"].is_string(), "{outcome_line}");
    world.assert_no_leak_of(&[MODEL_API_KEY, TOKEN]);
}

#[test]
fn approval_publishes_rejection_does_not_and_both_work_after_a_restart() {
    let world = World::new();
    world.model.answer_with(always_fixes);
    let server = ServeProcess::start(&world, &["--approval"]);
    let approved_id = server.request_run(42).accepted_run_id();
    let rejected_id = server.request_run(100).accepted_run_id();
    for run_id in [&approved_id, &rejected_id] {
        let run = server.wait_for_state(run_id, "awaiting_approval");
        assert_eq!(run["status"], "running");
        assert_eq!(run["agent_status"], "awaiting_approval");
    }
    assert_eq!(world.github.branches(), ["trunk"]);
    drop(server);
    let server = ServeProcess::start(&world, &["--approval"]);

    // A rejection is final.
    let rejection = server.post_action(&rejected_id, "reject");
    assert_eq!(rejection.json["agent_status"], "rejected");
    assert_eq!(server.post_action(&rejected_id, "approve").status, 409);
    assert_eq!(server.post_action(&rejected_id, "resume").status, 409);

    // An approval counts once, and needs no request beyond the four that each run has made.
    assert_eq!(server.post_action(&approved_id, "approve").status, 200);
    assert_eq!(server.post_action(&approved_id, "approve").status, 409);
    let run = server.wait_for_state(&approved_id, "done");
    assert_eq!(run["pr_url"], world.github.only_pull()["html_url"]);
    assert_eq!(world.model.requests().len(), 8);
}

#[test]
fn a_cancelled_run_keeps_its_patch_and_can_be_resumed() {
    let world = World::new();
    stall_after_edits(&world);
    let server = ServeProcess::start(&world, &["--workers", "1"]);
    let running_id = server.request_run(42).accepted_run_id();
    let queued_id = server.request_run(100).accepted_run_id();
    wait_until_stalled(&world);

    for run_id in [&queued_id, &running_id] {
        let reply = server.post_action(run_id, "cancel");
        assert_eq!(reply.json["agent_status"], "cancelled");
    }
    assert_has(&server.get_events(&running_id), "interrupted");
    assert_has(&server.get_diff(&running_id), "+    return a + b");

    world.model.set_script([finish_step(), approve()]);
    server.resume_when_stopped(&running_id);
    server.assert_opens_pull_request(&running_id);
    assert_eq!(server.get_run(&queued_id)["stages"], json!([]));
}

/// Asserts that `POST /run` is refused with this status, this message and a hint.
#[track_caller]
fn assert_run_is_refused(server: &ServeProcess, body: Value, status: u16, message: &str) {
    let reply = server.post("/run", body);
    assert_eq!(reply.status, status, "{}", reply.text);
    assert!(reply.json["hint"].is_string(), "{}", reply.text);
    assert_has(&reply.text, message);
}

#[test]
fn a_wrong_request_is_refused_with_the_next_step() {
    let world = World::new();
    world.write_file(
        "patchproof-home/config.toml",
        "[server]\nrepositories = ['Octo/*']",
    );
    fs::create_dir(world.root.join("roots")).unwrap();
    symlink(&world.clone, world.root.join("roots/link")).unwrap();
    let server = ServeProcess::start(&world, &["--root", "roots"]);

    for (body, message) in [
        (json!("42"), "invalid type"),
        (json!({"issue": 42}), "no repository"),
        (json!({"repo": "octo/calc", "issue": -1}), "does not name"),
        (
            json!({"repo": "octo/calc", "issue": u64::MAX}),
            "does not name",
        ),
        (
            json!({"repo": "../..", "issue": 1}),
            "not a repository's name",
        ),
        (
            json!({"repo": "a/b", "issue": "octo/calc#42"}),
            "but repo is a/b",
        ),
        (
            json!({"issue": "octo/calc#42", "bsae": "x"}),
            "unknown field",
        ),
        (
            json!({"issue": "octo/calc#42", "attempts": 99}),
            "from 1 to 16",
        ),
    ] {
        assert_run_is_refused(&server, body, 400, message);
    }

    // The repository must be on the server's list, and a path must really lie in one of its roots.
    let unlisted_repository = json!({"issue": "else/where#1"});
    assert_run_is_refused(&server, unlisted_repository, 403, "does not work on");
    let with_path = |path: &str| json!({"issue": "octo/calc#42", "path": path});
    for path in ["clone", "roots/link", "roots/new/../../clone"] {
        assert_run_is_refused(&server, with_path(path), 403, "none of the server's roots");
    }

    for path in [
        "/run/20260101-000000-abcdef",
        "/run/..%2F..",
        "/run/1/events",
        "/run/1/diff",
        "/assets/..%2FCargo.toml",
        "/nope",
    ] {
        assert_eq!(server.get(path).status, 404, "{path}");
    }
    assert_eq!(server.get("/runs?limit=0").status, 400);
    assert_eq!(server.list_runs("").len(), 0);

    // A new folder inside a root is accepted, and the repository is cloned into it.
    world.model.set_script(good_fix());
    let reply = server.post("/run", with_path("roots/new"));
    server.assert_opens_pull_request(&reply.accepted_run_id());
    assert!(world.root.join("roots/new/calc.py").exists());

    // Only the run itself can find out that an issue does not exist.
    let failed_run = run_missing_issue(&server);
    assert_eq!(failed_run["status"], "error");
    assert_eq!(failed_run["agent_status"], "error");
}

#[test]
fn the_list_is_paged_and_includes_runs_from_the_command_line() {
    let world = World::new();
    let oldest_cli_run = world.run_local(vec![decline("100% fine")]);
    let server = ServeProcess::start(&world, &[]);
    let server_run = run_missing_issue(&server);
    let server_run_id = server_run["run_id"].as_str().unwrap();
    let newest_cli_run = world.run_issue(good_fix(), &[]);
    wait_until("all are listed as done", || {
        server.list_runs("state=done").len() == 3
    });

    let first_page = server.get("/runs?limit=2").json;
    assert_eq!(first_page["runs"][0]["run_id"], newest_cli_run.run_id());
    assert_eq!(first_page["runs"][0]["origin"], "cli");
    assert_eq!(first_page["runs"][0]["agent_status"], "pr_created");
    assert_eq!(first_page["next"], server_run_id);

    let second_page = server
        .get(&format!("/runs?limit=2&before={server_run_id}"))
        .json;
    assert_eq!(second_page["runs"][0]["run_id"], oldest_cli_run.run_id());
    assert_eq!(second_page["next"], Value::Null);

    // A search ignores case, and takes `%` and `'--` as plain text.
    for (query, expected_count) in [
        ("verdict=verified", 1),
        ("q=SUBTRACTS", 2),
        ("q=%25", 0),
        ("q=%27--", 0),
    ] {
        assert_eq!(server.list_runs(query).len(), expected_count, "{query}");
    }
    let cancellation = server.post_action(newest_cli_run.run_id(), "cancel");
    assert_eq!(cancellation.status, 409);

    // Cleaning takes the command line's runs off the list, and leaves the server's.
    world.run(&["runs", "clean", "--all"]);
    wait_until("only the server's own is left", || {
        server.list_runs("").len() == 1
    });
    assert_eq!(server.get_run(server_run_id)["status"], "error");
}

/// This takes an OpenAPI document and the text of `/metrics`. It validates both with their standard
/// libraries, and prints the value of each sample that has a label with the value `error`.
const VALIDATOR_SCRIPT: &str = concat!(
    "import json, sys, openapi_spec_validator as openapi, prometheus_client.parser as prometheus\n",
    "openapi.validate(json.loads(sys.argv[1]))\n",
    "print(*(s.value for f in prometheus.text_string_to_metric_families(sys.argv[2]) ",
    "for s in f.samples if 'error' in s.labels.values()))",
);

fn field_names(object: &Value) -> Vec<&String> {
    object.as_object().unwrap().keys().collect()
}

#[test]
fn the_summary_and_the_health_check_keep_their_fields() {
    let world = World::new();
    let server = ServeProcess::start(&world, &[]);

    let summary = server.get("/summary").json;
    assert_eq!(
        field_names(&summary),
        ["runs", "days", "spent_today", "limits"]
    );
    assert_eq!(
        field_names(&summary["limits"]),
        ["workers", "max_queued", "daily_spend", "approval", "label"]
    );
    let days = summary["days"].as_array().unwrap();
    assert_eq!(days.len(), 14);
    assert_eq!(field_names(&days[0]), ["date", "runs", "cost_usd"]);
    assert_eq!(days[0]["cost_usd"].to_string(), "0.0");

    assert_eq!(server.get("/health").text, r#"{"status":"ok"}"#);
}

#[test]
fn the_openapi_document_matches_the_server_and_it_and_the_metrics_are_valid() {
    let Some(python) = fetched_tool("judges/bin/python") else {
        return;
    };
    let world = World::new();
    let server = ServeProcess::start(&world, &[]);
    let run = run_missing_issue(&server);
    let run_id = run["run_id"].as_str().unwrap();
    let document = server.get("/openapi.json").json;

    // Every documented route exists, and answers with a documented status.
    for (path_template, methods) in document["paths"].as_object().unwrap() {
        let path = path_template.replace("{id}", run_id);
        let (method, operation) = methods.as_object().unwrap().iter().next().unwrap();
        let reply = if method == "get" {
            server.get(&path)
        } else {
            server.post(&path, json!({}))
        };

        let status = reply.status.to_string();
        assert!(
            operation["responses"][&status].is_object(),
            "{path} answered {status}"
        );
        assert!(!reply.text.contains("no such route"), "{path}");
    }

    // A run has the documented fields in the documented order, in the list and on its own.
    let schemas = &document["components"]["schemas"];
    let row_fields = field_names(&schemas["Run"]["properties"]);
    let detail_fields = field_names(&schemas["RunDetails"]["allOf"][1]["properties"]);
    assert_eq!(field_names(&server.list_runs("")[0]), row_fields);
    assert_eq!(field_names(&run), [row_fields, detail_fields].concat());

    // One of the routes above resumed the run, so it has to end again before it is counted.
    server.wait_for_state(run_id, "done");
    let mut validator = Command::new(python);
    validator
        .args(["-c", VALIDATOR_SCRIPT])
        .arg(document.to_string())
        .arg(server.get("/metrics").text);
    assert_eq!(stdout_of(&mut validator), "1");
}
