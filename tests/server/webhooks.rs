//! Tests of GitHub's webhook deliveries: which ones start a run, and what the issue is told.

use std::fs;

use serde_json::{Value, json};

use crate::support::emulator::Emulator;
use crate::support::github::InjectedResponse;
use crate::support::http_server::Response;
use crate::support::machine::{fetched_tool, wait_until};
use crate::support::script::{Answer, approve, cycle, decline, good_fix, replace};
use crate::support::serve::{ServeProcess, WEBHOOK_SECRET, deliver, label_payload, send};
use crate::support::stall::{stall_after_edits, wait_until_stalled};
use crate::support::{World, assert_has, assert_lacks};

fn world_with_webhook() -> World {
    let mut world = World::new();
    world.set_variable("GITHUB_WEBHOOK_SECRET", WEBHOOK_SECRET);
    world
}

/// Returns `payload` with the top-level fields of `changes` added or replaced.
fn merged(mut payload: Value, changes: Value) -> Value {
    let fields = payload.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    payload
}

/// Returns the payload for a new comment by `octo` on issue 42.
fn comment_payload(body: &str) -> Value {
    let changes = json!({"action": "created", "comment": {"body": body}});
    merged(label_payload(42), changes)
}

fn sent_by(login: &str, payload: Value) -> Value {
    merged(payload, json!({"sender": {"login": login}}))
}

/// Sends a delivery that must start a run, and returns that run once it is done.
#[track_caller]
fn deliver_and_wait(
    server: &ServeProcess,
    event: &str,
    delivery_id: &str,
    payload: &Value,
) -> Value {
    let reply = server.deliver(event, delivery_id, payload);
    server.wait_for_state(&reply.accepted_run_id(), "done")
}

#[track_caller]
fn assert_is_ignored(
    server: &ServeProcess,
    event: &str,
    delivery_id: &str,
    payload: &Value,
    reason: &str,
) {
    let reply = server.deliver(event, delivery_id, payload);
    assert_eq!(reply.status, 200, "{}", reply.text);
    assert_eq!(reply.json["action"], "ignored", "{}", reply.text);
    assert_has(&reply.text, reason);
}

/// Makes GitHub fail the next time that it is asked whether a user may write.
fn fail_next_permission_check(world: &World) {
    world
        .github
        .state()
        .injected_responses
        .push(InjectedResponse {
            route: "GET /collaborators",
            response: Response::json(400, &json!({})),
            takes_effect: false,
        });
}

fn comment_body(world: &World, index: usize) -> String {
    let state = world.github.state();
    state.comments[index]["body"].as_str().unwrap().to_owned()
}

#[test]
fn a_label_gives_a_pull_request_for_the_text_as_labelled_and_one_comment() {
    // The label is set on 2 January. After that, the issue and the second comment are edited.
    let world = world_with_webhook();
    let comment = |id: u64, body: &str, updated_at: &str| {
        let user = json!({"login": "stranger"});
        json!({"id": id, "body": body, "updated_at": updated_at, "user": user})
    };
    world.github.state().issue["body"] = json!("EDITED");
    world.github.state().comments = vec![
        comment(1, "Seen.", "2026-01-01T00:00:00Z"),
        comment(2, "EDITED", "2026-01-03T00:00:00Z"),
    ];
    world.model.set_script(good_fix());
    let server = ServeProcess::start(&world, &[]);

    // GitHub sends the payload as a form, unless the webhook is set to JSON.
    let form = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("payload", &label_payload(42).to_string())
        .finish();
    let reply = deliver(&server.url, "issues", "first", form).unwrap();
    let run_id = reply.accepted_run_id();
    let run = server.wait_for_state(&run_id, "done");

    let prompt = world.model.prompt(0);
    assert_has(&prompt, "As labelled.");
    assert_has(&prompt, "Seen.");
    assert_lacks(&prompt, "EDITED");

    // The server adds one comment, and edits it twice as the run goes on.
    let pr_url = run["pr_url"].as_str().unwrap();
    assert_has(&comment_body(&world, 2), &format!("has opened <{pr_url}>"));
    assert_eq!(world.github.state().comments.len(), 3);
    let routes = world.github.state().requests.clone();
    let edits = routes.iter().filter(|route| route.starts_with("PATCH"));
    assert_eq!(edits.count(), 2);

    // The same delivery starts nothing, even after a restart.
    drop(server);
    let server = ServeProcess::start(&world, &[]);
    let redelivery = server.deliver("issues", "first", &label_payload(42));
    assert_eq!(
        redelivery.json,
        json!({"run_id": run_id, "action": "duplicate"})
    );
    assert_eq!(server.list_runs("").len(), 1);
}

#[test]
fn without_a_secret_there_is_no_webhook() {
    let world = World::new();
    let server = ServeProcess::start(&world, &[]);

    let reply = server.deliver("issues", "a", &label_payload(42));

    assert_eq!(reply.status, 404);
}

#[test]
fn only_a_signed_delivery_from_a_writer_starts_anything() {
    let world = world_with_webhook();
    world.write_file(
        "patchproof-home/config.toml",
        "[server]\nrepositories = ['octo/calc']",
    );
    let server = ServeProcess::start(&world, &[]);

    let webhook_url = format!("{}/webhook", server.url);
    for bad_signature in ["", "sha256=00", "sha256=xyz"] {
        let headers = [
            ("x-github-event", "issues"),
            ("x-hub-signature-256", bad_signature),
        ];
        let reply = send(&webhook_url, &headers, Some(label_payload(42).to_string())).unwrap();
        assert_eq!(reply.status, 401, "{bad_signature}");
    }
    let not_json = deliver(&server.url, "issues", "a", "{".into()).unwrap();
    assert_eq!(not_json.status, 400);

    for (changes, reason) in [
        (json!({"sender": {"login": "reader"}}), "no write access"),
        (json!({"sender": {"login": "../octo"}}), "no write access"),
        (
            json!({"sender": {"login": "us[bot]", "type": "Bot"}}),
            "a bot",
        ),
        (json!({"label": {"name": "bug"}}), "another label"),
        (
            json!({"repository": {"full_name": "octo/other"}}),
            "does not work on",
        ),
    ] {
        let payload = merged(label_payload(42), changes);
        assert_is_ignored(&server, "issues", "a", &payload, reason);
    }
    let strangers_command = sent_by("stranger", comment_payload("/patchproof"));
    for (payload, reason) in [
        (comment_payload("> /patchproof"), "does not start with"),
        (comment_payload("/patchproofs"), "does not start with"),
        (strangers_command, "no write access"),
    ] {
        assert_is_ignored(&server, "issue_comment", "a", &payload, reason);
    }
    assert_eq!(server.list_runs("").len(), 0);

    // If GitHub cannot say at once whether the sender may write, the run itself finds out.
    fail_next_permission_check(&world);
    let run = deliver_and_wait(
        &server,
        "issues",
        "b",
        &sent_by("visitor", label_payload(42)),
    );
    assert_eq!(run["reason"], "visitor has no write access to octo/calc");
    assert_eq!(world.github.state().comments.len(), 0);

    // A writer's command does start a run, whatever its case.
    world.model.set_script([decline("Which numbers?")]);
    let writers_command = comment_payload("/Patchproof please");
    deliver_and_wait(&server, "issue_comment", "c", &writers_command);
    assert_has(&comment_body(&world, 0), "Which numbers?");
}

#[test]
fn an_unchecked_sender_does_not_take_a_maintainers_place() {
    // The only worker is busy, so the unchecked sender's run stays in the queue.
    let world = world_with_webhook();
    stall_after_edits(&world);
    let server = ServeProcess::start(&world, &["--workers", "1"]);
    server.request_run(42).accepted_run_id();
    wait_until_stalled(&world);
    fail_next_permission_check(&world);

    let unchecked = server.deliver("issues", "a", &sent_by("reader", label_payload(100)));
    let maintainers = server.deliver("issues", "b", &label_payload(100));

    assert_ne!(maintainers.accepted_run_id(), unchecked.accepted_run_id());
}

#[test]
fn the_issue_gets_a_comment_about_a_run_that_could_not_begin() {
    let mut world = world_with_webhook();
    world.set_variable("LLM_MODEL", "nobody/nothing");
    let server = ServeProcess::start(&world, &[]);

    let run = deliver_and_wait(&server, "issues", "a", &label_payload(42));

    assert_eq!(run["status"], "error");
    assert_has(&comment_body(&world, 0), "could not go on");
}

/// Asserts that a delivery starts a follow-up which ends as verified. The model changes the fixed
/// line to `new_code`.
#[track_caller]
fn assert_starts_follow_up(
    world: &World,
    server: &ServeProcess,
    event: &str,
    payload: &Value,
    new_code: &str,
) {
    let edit = replace("calc.py", "a + b", new_code);
    world.model.set_script(cycle(vec![edit], approve()));

    let run = deliver_and_wait(server, event, event, payload);

    assert_eq!(run["kind"], "follow_up", "{run:#}");
    assert_eq!(run["agent_status"], "verified", "{run:#}");
}

#[test]
fn a_review_or_a_failed_check_on_our_pull_request_starts_a_follow_up() {
    let world = world_with_webhook();
    world
        .run_issue(good_fix(), &[])
        .assert_status("verified", 0);
    let pull = world.github.only_pull();
    let server = ServeProcess::start(&world, &[]);

    let review = json!({
        "id": 1,
        "state": "CHANGES_REQUESTED",
        "body": "Explain it.",
        "user": {"login": "octo"},
    });
    world.github.state().reviews.submitted.push(review.clone());
    let review_fields =
        json!({"action": "submitted", "review": review, "pull_request": pull, "issue": null});
    let review_payload = merged(label_payload(0), review_fields);
    assert_starts_follow_up(
        &world,
        &server,
        "pull_request_review",
        &review_payload,
        "a + b  # one",
    );

    let failed_check = json!({"id": 6, "conclusion": "failure", "app": {"slug": "other"}});
    world.github.state().reviews.checks = vec![failed_check];
    let check_fields = json!({
        "action": "completed",
        "sender": {"type": "Bot"},
        "check_run": {"conclusion": "failure", "pull_requests": [pull]},
    });
    let check_payload = merged(label_payload(0), check_fields);
    assert_starts_follow_up(&world, &server, "check_run", &check_payload, "a + b  # two");

    // A stranger's pull request from a branch with a name like ours is left alone.
    world.github.state().pulls[0]["user"] = json!({"login": "stranger", "type": "User"});
    let run = deliver_and_wait(&server, "pull_request_review", "y", &review_payload);
    let reason = run["reason"].as_str().unwrap();
    assert_has(reason, "was not opened by Patchproof");

    let our_reply = json!({"action": "created", "comment": world.github.state().comments[0]});
    let approval = json!({"review": {"state": "approved"}});
    let other_pull = json!({"pull_request": {"number": 9, "head": {"ref": "theirs"}}});
    for (event, changes, reason) in [
        ("pull_request_review_comment", our_reply, "our own comment"),
        ("pull_request_review", approval, "approves"),
        ("pull_request_review", other_pull, "not our pull request"),
    ] {
        let payload = merged(review_payload.clone(), changes);
        assert_is_ignored(&server, event, "z", &payload, reason);
    }
}

/// Rewrites one of GitHub's example payloads so that it comes from `octo` and concerns our branches
/// in `octo/calc`. Its numbers get `number_prefix` in front, so that no two examples share one.
fn as_from_our_maintainer(example: &Value, number_prefix: usize) -> Value {
    let text = example
        .to_string()
        .replace(r#""ref":""#, r#""ref":"patchproof/"#)
        .replace(r#""number":"#, &format!(r#""number":{number_prefix}"#));
    let mut payload: Value = serde_json::from_str(&text).unwrap();
    payload["sender"]["login"] = json!("octo");
    payload["repository"]["full_name"] = json!("octo/calc");
    payload
}

/// Returns what the server should do with an example that comes from our maintainer.
fn expected_action(event: &str, example: &Value) -> &'static str {
    let check = &example[event];
    let has_failed_on_pull =
        check["conclusion"] == "failure" && check["pull_requests"][0].is_object();
    match (event, example["action"].as_str().unwrap_or_default()) {
        ("issues", "labeled") => "run",
        ("pull_request_review", "submitted") => "follow_up",
        ("pull_request_review_comment", "created") => "follow_up",
        ("check_run" | "check_suite" | "workflow_run", "completed") if has_failed_on_pull => {
            "follow_up"
        }
        _ => "ignored",
    }
}

#[test]
fn every_example_payload_that_github_publishes_gets_the_right_action() {
    let package = "emulate/node_modules/@octokit/webhooks-examples";
    let Some(index_path) = fetched_tool(&format!("{package}/api.github.com/index.json")) else {
        return;
    };
    let catalogue: Vec<Value> = serde_json::from_slice(&fs::read(index_path).unwrap()).unwrap();
    let mut examples = Vec::new();
    for entry in &catalogue {
        for example in entry["examples"].as_array().unwrap() {
            examples.push((entry["name"].as_str().unwrap(), example));
        }
    }
    assert_eq!(examples.len(), 329);

    // The examples use the label `bug`. The runs need not get anywhere, so the model never answers.
    let world = world_with_webhook();
    world.model.answer_with(|_| Answer::Never);
    let server = ServeProcess::start(&world, &["--label", "bug", "--workers", "1"]);

    let mut actions = Vec::new();
    for (index, (event, example)) in examples.into_iter().enumerate() {
        let as_published = server.deliver(event, &format!("as-is-{index}"), example);
        assert_eq!(
            as_published.json["action"], "ignored",
            "nobody there may write"
        );

        let payload = as_from_our_maintainer(example, 100 + index);
        let reply = server.deliver(event, &format!("ours-{index}"), &payload);
        let action = expected_action(event, example);
        let context = format!("{event} {}: {}", example["action"], reply.text);
        assert!((200..300).contains(&reply.status), "{context}");
        assert_eq!(reply.json["action"], action, "{context}");
        actions.push(action);
    }

    for action in ["run", "follow_up", "ignored"] {
        assert!(actions.contains(&action), "no example leads to {action}");
    }
    let started_count = actions
        .iter()
        .filter(|action| **action != "ignored")
        .count();
    assert_eq!(server.list_runs("").len(), started_count);
}

#[test]
fn a_label_set_in_the_emulator_ends_in_a_pull_request() {
    let mut world = world_with_webhook();
    let Some(emulator) = Emulator::github(&mut world) else {
        return;
    };
    world.model.set_script(good_fix());
    let server = ServeProcess::start(&world, &[]);
    let webhook = json!({
        "name": "web",
        "events": ["issues", "issue_comment", "pull_request"],
        "config": {
            "url": format!("{}/webhook", server.url),
            "secret": WEBHOOK_SECRET,
            "content_type": "json",
        },
    });
    emulator.call_api("hooks", &webhook);
    emulator.call_api("issues", &json!({"title": "add() subtracts"}));

    emulator.call_api("issues/1/labels", &json!({"labels": ["generate-pr"]}));

    wait_until("a run is listed", || !server.list_runs("").is_empty());
    let listed_run = &server.list_runs("")[0];
    let run = server.wait_for_state(listed_run["run_id"].as_str().unwrap(), "done");
    let pulls = emulator.call_api("pulls", &Value::Null);
    assert_eq!(run["pr_url"], pulls[0]["html_url"], "{run:#}");
    let comments = emulator.call_api("issues/1/comments", &Value::Null);
    assert_eq!(comments.as_array().unwrap().len(), 1);
    assert_has(comments[0]["body"].as_str().unwrap(), "has opened");
    // The server's comment and pull request were delivered to it too, and started nothing.
    assert_eq!(server.list_runs("").len(), 1);
}
