//! Tests `patchproof doctor`, which checks a machine's set-up.

use crate::support::model::Listing;
use crate::support::{CommandResult, World, assert_has};

/// Lists the checks, one a line, each as its name, status and hint in JSON.
fn describe_checks(ran: &CommandResult) -> String {
    let checks = ran.json["checks"].as_array().unwrap();
    checks
        .iter()
        .map(|check| format!("{} {} {}\n", check["name"], check["status"], check["hint"]))
        .collect()
}

#[test]
fn each_check_passes_or_says_what_to_fix() {
    let mut world = World::new();

    let ran = world.run(&["doctor", "--only", "folders,sandbox,model,github,unittest"]);

    let checks = describe_checks(&ran);
    assert_eq!(ran.exit_code, 0, "{checks}");
    assert_eq!(checks.matches("\"passed\"").count(), 5, "{checks}");

    world.set_variable("GITHUB_TOKEN", "ghp_not_the_token");
    world.set_variable("LLM_API_KEY", "sk-not-the-key");

    let ran = world.run(&["doctor", "--only", "model,github"]);

    let checks = describe_checks(&ran);
    assert_eq!(ran.exit_code, 1, "{checks}");
    assert_has(&checks, r#""model" "failed" "Check LLM_API_KEY.""#);
    assert_has(&checks, r#""github" "failed" "Set GITHUB_TOKEN"#);
}

#[test]
fn a_wrong_key_is_found_behind_a_400_and_behind_a_public_list() {
    for (provider, message) in [
        ("GEMINI", "API key not valid"),
        ("OPENROUTER", "Incorrect API key"),
    ] {
        let mut world = World::new().with_provider(provider);
        if provider == "GEMINI" {
            world.model.service().answers_wrong_key_with_400 = true;
        } else {
            world.model.service().listing = Listing::Public;
        }
        world
            .run(&["doctor", "--only", "model"])
            .assert_status("passed", 0);
        world.set_variable(&format!("{provider}_API_KEY"), "sk-not-the-key");

        let ran = world.run(&["doctor", "--only", "model"]);

        ran.assert_status("failed", 1);
        assert_has(ran.json["checks"][0]["detail"].as_str().unwrap(), message);
        assert_has(
            &describe_checks(&ran),
            &format!("Check {provider}_API_KEY."),
        );
    }
}

#[test]
fn the_review_model_is_checked_too() {
    let mut world = World::new().with_provider("OPENROUTER");
    world.model.service().models = vec!["openrouter/auto", "anthropic/claude-opus-5.5"];
    world.set_variable("REVIEW_MODEL", "openrouter/anthropic/claude-opus-5-5");

    let ran = world.run(&["doctor", "--only", "model"]);

    ran.assert_status("failed", 1);
    assert_has(
        &describe_checks(&ran),
        "Did you mean openrouter/anthropic/claude-opus-5.5?",
    );
}

#[test]
fn the_checks_can_be_listed_and_an_unknown_one_is_a_usage_error() {
    let world = World::new();

    let ran = world.run(&["doctor", "--list"]);
    // The services come before the runners.
    let checks = ran.json["checks"].to_string();
    let (_, runners) = checks
        .split_once(r#"{"name":"postgres"},{"name":"redis"},"#)
        .unwrap();
    assert_has(runners, r#"{"name":"cargo-test"}"#);

    let ran = world.run(&["doctor", "--only", "horoscope"]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "Choose from: folders");
}
