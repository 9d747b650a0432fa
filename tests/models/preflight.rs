//! Tests that a wrong key or model is found before any work, and that nothing else stops a run.

use crate::support::model::Listing;
use crate::support::script::{good_fix, plan};
use crate::support::{World, assert_has, assert_lacks};

/// Runs on the issue with `flags`, asserts that preflight stops it, and returns the explanation.
#[track_caller]
fn refusal_in_preflight(world: &World, flags: &[&str]) -> String {
    let result = world.run_issue(good_fix(), flags);
    result.assert_status("error", 4);
    assert_eq!(result.visited_stages(world), "preflight");
    assert!(world.model.requests().is_empty());
    result.reason_and_hint()
}

#[test]
fn a_wrong_key_or_name_stops_the_run_before_any_work() {
    let mut world = World::new().with_provider("OPENAI");
    world.model.service().models = vec!["gpt-5.4-mini", "gpt-6-luna"];

    let explanation = refusal_in_preflight(&world, &["--review-model", "openai/gpt-6-lunar"]);
    assert_has(&explanation, "Did you mean openai/gpt-6-luna?");

    let explanation = refusal_in_preflight(&world, &["--model", "openai/gpt5.4-mini"]);
    assert_has(&explanation, "openai has no model named gpt5.4-mini");

    world.set_variable("OPENAI_API_KEY", "sk-not-the-key");
    assert_has(&refusal_in_preflight(&world, &[]), "Check OPENAI_API_KEY.");
}

#[test]
fn an_anthropic_key_that_spans_workspaces_works_once_one_is_named() {
    let mut world = World::new().with_provider("ANTHROPIC");
    world.model.service().required_workspace = Some("wrkspc_1");

    world.set_variable("ANTHROPIC_WORKSPACE_ID", " ");
    assert_has(
        &refusal_in_preflight(&world, &[]),
        "Set ANTHROPIC_WORKSPACE_ID",
    );

    world.write_file(".env", "ANTHROPIC_WORKSPACE_ID=wrkspc_1");
    let result = world.dry_run_local(vec![plan(&["a"])]);
    result.assert_status("planned", 0);
}

#[test]
fn an_alias_a_restricted_key_or_a_gateway_does_not_stop_the_run() {
    let world = World::new().with_provider("ANTHROPIC");
    world.model.service().models = vec!["claude-sonnet-5-6"];
    world.model.service().aliases = vec!["claude-sonnet-5-5"];

    for listing in [
        Listing::WithKey,
        Listing::NotWithThisKey,
        Listing::WithBearerToken,
        Listing::Absent,
    ] {
        world.model.service().listing = listing;

        let result = world.dry_run_local(vec![plan(&["a"])]);

        result.assert_status("planned", 0);
        assert_lacks(&result.stderr, "could not be checked");
    }

    world.model.service().listing = Listing::Unauthorised;
    let result = world.dry_run_local(vec![plan(&["a"])]);
    result.assert_status("planned", 0);
    assert_has(&result.stderr, "could not be checked");
}

#[test]
fn a_local_server_may_take_a_name_that_it_does_not_list_and_publishing_checks_no_model() {
    let mut world = World::new();
    world.model.service().models = vec!["faker"];
    world.model.service().aliases = vec!["fake"];

    let result = world.run_issue(good_fix(), &["--no-pr"]);
    result.assert_status("verified", 0);
    assert_has(&result.stderr, "Did you mean local/faker?");

    world.set_variable("LLM_API_KEY", "sk-not-the-key");
    let published = world.run(&["runs", "publish", result.run_id()]);
    published.assert_status("verified", 0);
}
