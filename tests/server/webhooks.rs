//! GitHub's deliveries.

use std::collections::BTreeMap;

use super::*;
use crate::support::emulator::Emulator;
use crate::support::github::Mishap;
use crate::support::machine::fetched;
use crate::support::server::Response;

fn hooked() -> World {
    let mut world = World::new();
    world.set("GITHUB_WEBHOOK_SECRET", HOOK_SECRET);
    world
}

fn with(mut payload: Value, changes: Value) -> Value {
    payload
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    payload
}

#[test]
fn a_label_gives_a_pull_request_for_the_text_as_labelled_and_one_comment() {
    let world = hooked();
    let comment = |id, body, updated| json!({"id": id, "body": body, "updated_at": updated, "user": {"login": "stranger"}});
    world.github.state().issue["body"] = json!("EDITED");
    world.github.state().comments = vec![
        comment(1, "Seen.", "2026-01-01T00:00:00Z"),
        comment(2, "EDITED", "2026-01-03T00:00:00Z"),
    ];
    world.model.script(good_fix());
    let server = Served::start(&world, &[]);
    let form = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("payload", &labelled(42).to_string())
        .finish();
    let run_id = deliver(&server.url, "issues", "first", form)
        .unwrap()
        .run_id();
    let run = server.once(&run_id, "done");

    ["As labelled.", "Seen."]
        .iter()
        .for_each(|part| assert_has(&world.model.prompt(0), part));
    assert_lacks(&world.model.prompt(0), "EDITED");
    let (comments, requests) = {
        let state = world.github.state();
        (state.comments.clone(), state.requests.clone())
    };
    assert_has(
        comments[2]["body"].as_str().unwrap(),
        &format!("has opened <{}>", run["pr_url"].as_str().unwrap()),
    );
    assert_eq!(
        (
            comments.len(),
            requests
                .iter()
                .filter(|route| route.starts_with("PATCH"))
                .count()
        ),
        (3, 2)
    );

    drop(server);
    let server = Served::start(&world, &[]);
    assert_eq!(
        server.deliver("issues", "first", &labelled(42)).json,
        json!({"run_id": run_id, "action": "duplicate"})
    );
    assert_eq!(runs(&server, "").len(), 1);
}

#[test]
fn only_a_signed_delivery_from_a_writer_starts_anything() {
    let off = World::new();
    assert_eq!(
        Served::start(&off, &[])
            .deliver("issues", "a", &labelled(42))
            .status,
        404
    );

    let world = hooked();
    world.put("own/config.toml", "[server]\nrepositories = ['octo/calc']");
    let server = Served::start(&world, &[]);
    for signature in ["", "sha256=00", "sha256=xyz"] {
        let headers = [
            ("x-github-event", "issues"),
            ("x-hub-signature-256", signature),
        ];
        assert_eq!(
            send(
                &format!("{}/webhook", server.url),
                &headers,
                Some(labelled(42).to_string())
            )
            .unwrap()
            .status,
            401
        );
    }
    assert_eq!(
        deliver(&server.url, "issues", "a", "{".into())
            .unwrap()
            .status,
        400
    );
    let said = |body| json!({"action": "created", "comment": {"body": body}});
    for (event, changes, reason) in [
        (
            "issues",
            json!({"sender": {"login": "reader"}}),
            "no write access",
        ),
        (
            "issues",
            json!({"sender": {"login": "../octo"}}),
            "no write access",
        ),
        (
            "issues",
            json!({"sender": {"login": "us[bot]", "type": "Bot"}}),
            "a bot",
        ),
        ("issues", json!({"label": {"name": "bug"}}), "another label"),
        (
            "issues",
            json!({"repository": {"full_name": "octo/other"}}),
            "does not work on",
        ),
        (
            "issue_comment",
            said("> /patchproof"),
            "does not start with",
        ),
        ("issue_comment", said("/patchproofs"), "does not start with"),
        (
            "issue_comment",
            with(
                said("/patchproof"),
                json!({"sender": {"login": "stranger"}}),
            ),
            "no write access",
        ),
    ] {
        let answer = server.deliver(event, "a", &with(labelled(42), changes));
        assert_eq!(
            (answer.status, &answer.json["action"]),
            (200, &json!("ignored"))
        );
        assert_has(&answer.text, reason);
    }
    assert_eq!(runs(&server, "").len(), 0);

    // When GitHub cannot say at once, the run itself finds out.
    let response = Response::json(400, &json!({}));
    world.github.state().mishaps.push(Mishap {
        route: "GET /collaborators",
        response,
        takes_effect: false,
    });
    let doubtful = server
        .deliver(
            "issues",
            "b",
            &with(labelled(42), json!({"sender": {"login": "visitor"}})),
        )
        .run_id();
    assert_eq!(
        server.once(&doubtful, "done")["reason"],
        "visitor has no write access to octo/calc"
    );
    assert_eq!(world.github.state().comments.len(), 0);

    world.model.script([decline("Which numbers?")]);
    server.once(
        &server
            .deliver(
                "issue_comment",
                "c",
                &with(labelled(42), said("/Patchproof please")),
            )
            .run_id(),
        "done",
    );
    assert_has(
        world.github.state().comments[0]["body"].as_str().unwrap(),
        "Which numbers?",
    );
}

#[test]
fn an_unchecked_sender_does_not_take_a_maintainers_place() {
    let world = hooked();
    stall(&world);
    let server = Served::start(&world, &["--workers", "1"]);
    ask(&server, 42).run_id();
    until_stalled(&world);
    let response = Response::json(400, &json!({}));
    world.github.state().mishaps.push(Mishap {
        route: "GET /collaborators",
        response,
        takes_effect: false,
    });
    let doubtful = server
        .deliver(
            "issues",
            "a",
            &with(labelled(100), json!({"sender": {"login": "reader"}})),
        )
        .run_id();
    assert_ne!(
        server.deliver("issues", "b", &labelled(100)).run_id(),
        doubtful
    );
}

#[test]
fn the_issue_hears_of_a_run_that_could_not_begin() {
    let mut world = hooked();
    world.set("LLM_MODEL", "nobody/nothing");
    let server = Served::start(&world, &[]);
    assert_eq!(
        server.once(
            &server.deliver("issues", "a", &labelled(42)).run_id(),
            "done"
        )["status"],
        "error"
    );
    assert_has(
        world.github.state().comments[0]["body"].as_str().unwrap(),
        "could not go on",
    );
}

#[test]
fn a_review_or_a_failed_check_on_our_pull_request_starts_a_follow_up() {
    let world = hooked();
    world.run_issue(good_fix(), &[]).expect("verified", 0);
    let (server, pull) = (Served::start(&world, &[]), world.github.only_pull());
    let review = json!({"id": 1, "state": "CHANGES_REQUESTED", "body": "Explain it.", "user": {"login": "octo"}});
    world.github.state().reviews.verdicts.push(review.clone());
    let reviewed = with(
        labelled(0),
        json!({"action": "submitted", "review": review, "pull_request": pull, "issue": null}),
    );
    let check = json!({"action": "completed", "sender": {"type": "Bot"}, "check_run": {"conclusion": "failure", "pull_requests": [pull]}});

    for (event, payload, note) in [
        ("pull_request_review", reviewed.clone(), "a + b  # one"),
        ("check_run", with(labelled(0), check), "a + b  # two"),
    ] {
        world
            .model
            .script(cycle(vec![replace("calc.py", "a + b", note)], approve()));
        let run = server.once(&server.deliver(event, event, &payload).run_id(), "done");
        assert_eq!(
            [&run["kind"], &run["agent_status"]],
            ["follow_up", "verified"],
            "{run:#}"
        );
        world.github.state().reviews.checks =
            vec![json!({"id": 6, "conclusion": "failure", "app": {"slug": "other"}})];
    }
    world.github.state().pulls[0]["user"] = json!({"login": "stranger", "type": "User"});
    let lookalike = server.once(
        &server
            .deliver("pull_request_review", "y", &reviewed)
            .run_id(),
        "done",
    );
    assert_has(
        lookalike["reason"].as_str().unwrap(),
        "was not opened by Patchproof",
    );

    let own_reply = json!({"action": "created", "comment": world.github.state().comments[0]});
    for (event, changes, reason) in [
        ("pull_request_review_comment", own_reply, "our own comment"),
        (
            "pull_request_review",
            json!({"review": {"state": "approved"}}),
            "approves",
        ),
        (
            "pull_request_review",
            json!({"pull_request": {"number": 9, "head": {"ref": "theirs"}}}),
            "not our pull request",
        ),
    ] {
        assert_has(
            &server
                .deliver(event, "z", &with(reviewed.clone(), changes))
                .text,
            reason,
        );
    }
}

#[test]
fn every_published_example_gets_the_right_action() {
    let Some(index) =
        fetched("emulate/node_modules/@octokit/webhooks-examples/api.github.com/index.json")
    else {
        return;
    };
    let (world, events): (_, Vec<Value>) = (
        hooked(),
        serde_json::from_slice(&std::fs::read(index).unwrap()).unwrap(),
    );
    world.model.think(|_| Answer::Never);
    let (server, mut started, mut count) = (
        Served::start(&world, &["--label", "bug", "--workers", "1"]),
        BTreeMap::new(),
        0,
    );
    for (event, example) in events.iter().flat_map(|event| {
        event["examples"]
            .as_array()
            .unwrap()
            .iter()
            .map(move |own| (event["name"].as_str().unwrap(), own))
    }) {
        assert_eq!(
            server
                .deliver(event, &format!("as-is-{count}"), example)
                .json["action"],
            "ignored",
            "nobody there may write"
        );

        // Again, as from our maintainer, about an issue of its own or one of our branches.
        let ours = example
            .to_string()
            .replace(r#""ref":""#, r#""ref":"patchproof/"#)
            .replace(r#""number":"#, &format!(r#""number":{}"#, 100 + count));
        let mut payload: Value = serde_json::from_str(&ours).unwrap();
        payload["sender"]["login"] = json!("octo");
        payload["repository"]["full_name"] = json!("octo/calc");
        let answer = server.deliver(event, &format!("ours-{count}"), &payload);
        let kind = format!("{event} {}", example["action"].as_str().unwrap_or_default());
        let has_failed = example[event]["conclusion"] == "failure"
            && example[event]["pull_requests"][0].is_object();
        let expected = match kind.as_str() {
            "issues labeled" => "run",
            "pull_request_review submitted" | "pull_request_review_comment created" => "follow_up",
            "check_run completed" | "check_suite completed" | "workflow_run completed"
                if has_failed =>
            {
                "follow_up"
            }
            _ => "ignored",
        };
        assert_eq!(
            (answer.status / 100, answer.json["action"].as_str().unwrap()),
            (2, expected),
            "{kind}: {}",
            answer.text
        );
        *started.entry(expected).or_insert(0) += 1;
        count += 1;
    }
    assert_eq!((count, started.len()), (329, 3));
    assert_eq!(
        runs(&server, "").len(),
        started["run"] + started["follow_up"]
    );
}

#[test]
fn a_label_set_in_the_emulator_ends_in_a_pull_request() {
    let mut world = hooked();
    let Some(emulator) = Emulator::github(&mut world) else {
        return;
    };
    world.model.script(good_fix());
    let server = Served::start(&world, &[]);
    let config = json!({"url": format!("{}/webhook", server.url), "secret": HOOK_SECRET, "content_type": "json"});
    emulator.call(
        "hooks",
        &json!({"name": "web", "events": ["issues", "issue_comment", "pull_request"], "config": config}),
    );
    emulator.call("issues", &json!({"title": "add() subtracts"}));
    emulator.call("issues/1/labels", &json!({"labels": ["generate-pr"]}));
    wait_until("a run is listed", || !runs(&server, "").is_empty());

    let run = server.once(runs(&server, "")[0]["run_id"].as_str().unwrap(), "done");
    assert_eq!(
        run["pr_url"],
        emulator.call("pulls", &Value::Null)[0]["html_url"],
        "{run:#}"
    );
    let comments = emulator.call("issues/1/comments", &Value::Null);
    assert_has(comments[0]["body"].as_str().unwrap(), "has opened");
    assert_eq!(
        (comments.as_array().unwrap().len(), runs(&server, "").len()),
        (1, 1)
    );
}
