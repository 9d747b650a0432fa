//! The REST API.

use std::process::Command;

use super::*;
use crate::support::github::TOKEN;
use crate::support::machine::{fetched, output};
use crate::support::model::KEY;

#[test]
fn a_request_becomes_a_pull_request_with_its_events_and_a_json_log() {
    let world = World::new().using("ANTHROPIC");
    world.model.script(good_fix());
    let server = Served::start(&world, &["--log-format", "json"]);
    let accepted = ask(&server, 42);
    let run_id = accepted.run_id();
    assert_eq!(
        accepted.json,
        json!({"run_id": run_id, "status": "running"})
    );

    let stream = server.get(&format!("/run/{run_id}/events")).text;
    ["\"event\":\"planned\"", "\"event\":\"finished\""]
        .iter()
        .for_each(|event| assert_has(&stream, event));
    assert!(
        stream.ends_with("event: end\ndata: {}\n\n") && !stream.contains("signature"),
        "{stream}"
    );
    let run = server.get(&format!("/run/{run_id}")).json;
    assert_eq!(
        [
            &run["status"],
            &run["agent_status"],
            &run["result"]["status"]
        ],
        ["done", "pr_created", "verified"]
    );
    assert_eq!(run["pr_url"], world.github.only_pull()["html_url"]);
    assert_eq!(run["cost_usd"], run["result"]["usage"]["cost_usd"]);
    assert_has(
        &server.get(&format!("/run/{run_id}/diff")).text,
        "+    return a + b",
    );

    let second_last = stream
        .lines()
        .filter_map(|line| line.strip_prefix("id: "))
        .nth_back(1)
        .unwrap();
    let rest = send(
        &format!("{}/run/{run_id}/events", server.url),
        &[("last-event-id", second_last)],
        None,
    )
    .unwrap();
    assert_eq!(rest.text.matches("data: ").count(), 2, "{}", rest.text);

    let again = server.once(&ask(&server, 42).run_id(), "done");
    assert_eq!(
        [&again["status"], &again["agent_status"]],
        ["done", "declined"]
    );
    let log: Vec<Value> = Served::log(&world)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(log.iter().any(|line| line["run_id"] == run_id
        && line["status"] == "verified"
        && line["timestamp"].is_string()));
    world.assert_nothing_holds(&[KEY, TOKEN]);
}

#[test]
fn approval_publishes_rejection_does_not_and_both_outlast_a_restart() {
    let world = World::new();
    world.model.think(always_fixes);
    let server = Served::start(&world, &["--approval"]);
    let [liked, disliked] = [42, 100].map(|issue| ask(&server, issue).run_id());
    for run_id in [&liked, &disliked] {
        let run = server.once(run_id, "awaiting_approval");
        assert_eq!(
            [&run["status"], &run["agent_status"]],
            ["running", "awaiting_approval"]
        );
    }
    assert_eq!(world.github.branches(), ["trunk"]);
    drop(server);

    let server = Served::start(&world, &["--approval"]);
    let decide =
        |run_id: &str, decision: &str| server.post(&format!("/run/{run_id}/{decision}"), json!({}));
    assert_eq!(decide(&disliked, "reject").json["agent_status"], "rejected");
    assert_eq!(
        [
            decide(&disliked, "approve").status,
            decide(&disliked, "resume").status
        ],
        [409, 409]
    );
    assert_eq!(
        [
            decide(&liked, "approve").status,
            decide(&liked, "approve").status
        ],
        [200, 409]
    );
    assert_eq!(
        server.once(&liked, "done")["pr_url"],
        world.github.only_pull()["html_url"]
    );
    assert_eq!(world.model.requests().len(), 8);
}

#[test]
fn a_cancelled_run_keeps_its_patch_and_can_go_on() {
    let world = World::new();
    stall(&world);
    let server = Served::start(&world, &["--workers", "1"]);
    let [going, waiting] = [42, 100].map(|issue| ask(&server, issue).run_id());
    until_stalled(&world);
    for run_id in [&waiting, &going] {
        assert_eq!(
            server
                .post(&format!("/run/{run_id}/cancel"), json!({}))
                .json["agent_status"],
            "cancelled"
        );
    }
    assert_has(
        &server.get(&format!("/run/{going}/events")).text,
        "interrupted",
    );
    assert_has(
        &server.get(&format!("/run/{going}/diff")).text,
        "+    return a + b",
    );

    world.model.script([finish(), approve()]);
    wait_until("it can be resumed", || {
        server
            .post(&format!("/run/{going}/resume"), json!({}))
            .status
            == 200
    });
    assert_eq!(server.once(&going, "done")["agent_status"], "pr_created");
    assert_eq!(
        server.get(&format!("/run/{waiting}")).json["stages"],
        json!([])
    );
}

#[test]
fn a_wrong_request_is_refused_with_the_next_step() {
    let world = World::new();
    world.put("own/config.toml", "[server]\nrepositories = ['Octo/*']");
    std::fs::create_dir(world.root.join("roots")).unwrap();
    std::os::unix::fs::symlink(&world.clone, world.root.join("roots/link")).unwrap();
    let server = Served::start(&world, &["--root", "roots"]);
    let at = |path: &str| json!({"issue": "octo/calc#42", "path": path});
    for (body, status, complaint) in [
        (json!("42"), 400, "invalid type"),
        (json!({"issue": 42}), 400, "no repository"),
        (
            json!({"repo": "octo/calc", "issue": -1}),
            400,
            "does not name",
        ),
        (
            json!({"repo": "octo/calc", "issue": u64::MAX}),
            400,
            "does not name",
        ),
        (
            json!({"repo": "../..", "issue": 1}),
            400,
            "not a repository's name",
        ),
        (
            json!({"repo": "a/b", "issue": "octo/calc#42"}),
            400,
            "but repo is a/b",
        ),
        (
            json!({"issue": "octo/calc#42", "bsae": "x"}),
            400,
            "unknown field",
        ),
        (
            json!({"issue": "octo/calc#42", "attempts": 99}),
            400,
            "from 1 to 16",
        ),
        (json!({"issue": "else/where#1"}), 403, "does not work on"),
        (at("clone"), 403, "none of the server's roots"),
        (at("roots/link"), 403, "none of the server's roots"),
        (
            at("roots/new/../../clone"),
            403,
            "none of the server's roots",
        ),
    ] {
        let answer = server.post("/run", body);
        assert_eq!(
            (answer.status, answer.json["hint"].is_string()),
            (status, true),
            "{}",
            answer.text
        );
        assert_has(&answer.text, complaint);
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
    assert_eq!(
        (server.get("/runs?limit=0").status, runs(&server, "")),
        (400, vec![])
    );

    world.model.script(good_fix());
    assert_eq!(
        server.once(&server.post("/run", at("roots/new")).run_id(), "done")["agent_status"],
        "pr_created"
    );
    assert!(world.root.join("roots/new/calc.py").exists());
    let unknown = server.once(&ask(&server, 7).run_id(), "done");
    assert_eq!(
        [&unknown["status"], &unknown["agent_status"]],
        ["error", "error"]
    );
}

#[test]
fn the_list_is_paged_and_has_the_command_lines_runs() {
    let world = World::new();
    let before = world.run_local(vec![decline("100% fine")]);
    let server = Served::start(&world, &[]);
    let own = server.once(&ask(&server, 7).run_id(), "done");
    let after = world.run_issue(good_fix(), &[]);
    wait_until("all are listed as done", || {
        runs(&server, "state=done").len() == 3
    });

    let first = server.get("/runs?limit=2").json;
    assert_eq!(
        [&first["runs"][0]["run_id"], &first["next"]],
        [&after.json["run_id"], &own["run_id"]]
    );
    assert_eq!(
        [
            &first["runs"][0]["origin"],
            &first["runs"][0]["agent_status"]
        ],
        ["cli", "pr_created"]
    );
    let second = server
        .get(&format!(
            "/runs?limit=2&before={}",
            first["next"].as_str().unwrap()
        ))
        .json;
    assert_eq!(
        [&second["runs"][0]["run_id"], &second["next"]],
        [&before.json["run_id"], &Value::Null]
    );
    assert_eq!(
        ["verdict=verified", "q=SUBTRACTS", "q=%25", "q=%27--"]
            .map(|query| runs(&server, query).len()),
        [1, 2, 0, 0]
    );
    assert_eq!(
        server
            .post(&format!("/run/{}/cancel", after.id()), json!({}))
            .status,
        409
    );

    world.run(&["runs", "clean", "--all"]);
    wait_until("only the server's own is left", || {
        runs(&server, "").len() == 1
    });
    assert_eq!(
        server
            .get(&format!("/run/{}", own["run_id"].as_str().unwrap()))
            .json["status"],
        "error"
    );
}

#[test]
fn the_openapi_document_and_the_metrics_satisfy_their_own_readers() {
    let (world, Some(python)) = (World::new(), fetched("judges/bin/python")) else {
        return;
    };
    let server = Served::start(&world, &[]);
    let (run, document) = (
        server.once(&ask(&server, 7).run_id(), "done"),
        server.get("/openapi.json").json,
    );
    for (path, methods) in document["paths"].as_object().unwrap() {
        let (path, (method, operation)) = (
            path.replace("{id}", run["run_id"].as_str().unwrap()),
            methods.as_object().unwrap().iter().next().unwrap(),
        );
        let answer = if method == "get" {
            server.get(&path)
        } else {
            server.post(&path, json!({}))
        };
        assert!(
            operation["responses"][answer.status.to_string()].is_object()
                && !answer.text.contains("no such route"),
            "{path}"
        );
    }
    let names = |object: &Value| {
        object
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(
        names(&runs(&server, "")[0]),
        names(&document["components"]["schemas"]["Run"]["properties"])
    );

    let code = "import json, sys, openapi_spec_validator as openapi, prometheus_client.parser as prometheus
openapi.validate(json.loads(sys.argv[1]))
print(*(s.value for f in prometheus.text_string_to_metric_families(sys.argv[2]) for s in f.samples if 'error' in s.labels.values()))";
    server.once(run["run_id"].as_str().unwrap(), "done");
    assert_eq!(
        output(Command::new(python).args([
            "-c",
            code,
            &document.to_string(),
            &server.get("/metrics").text
        ])),
        "1"
    );
}
