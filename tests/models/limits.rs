//! Tests of rate limits, overloads and quotas, as each provider reports them.

use crate::support::model::errors;
use crate::support::script::{Answer, plan};
use crate::support::{World, assert_has, assert_has_all};

#[test]
fn a_wait_that_a_header_a_body_or_a_stream_names_is_kept_to() {
    for (provider, refusal, announcement) in [
        (
            "GEMINI",
            errors::gemini_rate_limit("0.2s"),
            "Trying again in 0.2 s",
        ),
        (
            "OPENAI",
            Answer::RateLimitInStream("100ms"),
            "Trying again in 0.1 s",
        ),
        (
            "OPENROUTER",
            errors::openrouter_credit_in_use("0"),
            "Trying again in 0.0 s",
        ),
    ] {
        let world = World::new().with_provider(provider);

        let result = world.dry_run_local(vec![refusal, plan(&["a"])]);

        result.assert_status("planned", 0);
        assert_has(&result.stderr, announcement);
    }
}

#[test]
fn an_overload_is_retried_for_longer_than_an_outage() {
    let world = World::new().with_provider("ANTHROPIC");
    let mut script: Vec<_> = (0..6).map(|_| errors::overloaded()).collect();
    script.push(plan(&["a"]));

    world.dry_run_local(script).assert_status("planned", 0);
}

#[test]
fn a_long_wait_or_a_daily_quota_stops_the_run_at_once_and_says_how_to_go_on() {
    let world = World::new().with_provider("GROQ");

    // A retry would go past the end of the script, which fails the test.
    let stopped = world.run_issue(
        vec![errors::rate_limit_in_message("10m2.5s")],
        &["--dry-run", "--max-minutes", "10"],
    );
    stopped.assert_status("error", 4);
    let parts = [
        "a wait of 10m 3s",
        "--max-minutes",
        "patchproof runs resume",
    ];
    assert_has_all(&stopped.reason_and_hint(), &parts);

    world.model.set_script([errors::gemini_daily_quota()]);
    let stopped = world.run(&["runs", "resume"]);
    stopped.assert_status("error", 4);
    assert_has(&stopped.reason_and_hint(), "The daily quota is used up");
}

#[test]
fn groq_is_asked_for_less_than_its_output_limit_and_again_after_output_it_cannot_parse() {
    let world = World::new().with_provider("GROQ");
    world.model.service().output_tokens_per_minute = Some(1000);

    let result = world.dry_run_local(vec![errors::groq_output_parse_failed(), plan(&["a"])]);

    result.assert_status("planned", 0);
    assert_has(&result.stderr, "limited to 900 tokens");
    assert_has(&world.model.prompt(2), "could not read a tool call");

    world.model.service().output_tokens_per_minute = Some(100);
    let result = world.dry_run_local(vec![]);
    result.assert_status("error", 4);
    assert_has(&result.reason_and_hint(), "plan is too small");
}
