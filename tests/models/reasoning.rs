//! Tests of the setting for reasoning effort, of sending reasoning back, and of prompt caching.

use serde_json::{Value, json};

use crate::support::script::{Answer, TEST_FILE, plan, read};
use crate::support::{World, assert_has};

#[test]
fn each_provider_gets_the_effort_and_the_cache_key_in_its_own_fields() {
    for (provider, effort_pointer, key_field) in [
        ("ANTHROPIC", "/output_config/effort", None),
        ("OPENAI", "/reasoning/effort", Some("prompt_cache_key")),
        ("MISTRAL", "/reasoning_effort", Some("prompt_cache_key")),
        ("OPENROUTER", "/reasoning_effort", Some("session_id")),
    ] {
        let mut world = World::new().with_provider(provider);
        world.set_variable("REASONING_EFFORT", "high");

        let script = vec![Answer::Calls(vec![read("calc.py")]), plan(&["a"])];
        world.dry_run_local(script).assert_status("planned", 0);

        let requests = world.model.requests();
        assert_eq!(requests[1].pointer(effort_pointer), Some(&json!("high")));
        if let Some(field) = key_field {
            assert!(requests[0][field].is_string(), "{provider}");
            assert_eq!(requests[0][field], requests[1][field]);
        }
        let has_cache_mark = requests[0]["cache_control"]["type"] == "ephemeral";
        assert_eq!(has_cache_mark, provider == "OPENROUTER");
    }
}

#[test]
fn openais_default_model_reasons_and_a_gateway_may_refuse_the_cache_key_or_the_effort() {
    let world = World::new().with_provider("OPENAI");
    world.model.service().unknown_fields = vec!["prompt_cache_key"];

    let script = vec![Answer::Calls(vec![read("calc.py")]), plan(&["a"])];
    world.dry_run_local(script).assert_status("planned", 0);

    // Only the first request is refused.
    let requests = world.model.requests();
    assert_eq!(requests[0]["reasoning"]["effort"], "medium");
    assert_eq!(requests.len(), 3);

    let world = world.with_provider("GROQ");
    world.model.service().unknown_fields = vec!["reasoning_effort"];
    let flags = ["--dry-run", "--model", "groq", "--reasoning-effort", "low"];
    let refused = world.run_issue(vec![plan(&["a"])], &flags);
    assert_has(&refused.reason_and_hint(), "--reasoning-effort");

    let resumed = world.run(&["runs", "resume", "--reasoning-effort", "default"]);
    resumed.assert_status("planned", 0);
}

#[test]
fn deepseek_gets_its_reasoning_back_and_a_resumed_run_keeps_it_and_the_effort() {
    let mut world = World::new();
    world.set_variable("LLM_MODEL", "local/deepseek-chat");
    world.set_variable("REASONING_EFFORT", "max");
    let script = vec![
        Answer::Calls(vec![read("calc.py")]),
        Answer::Calls(vec![read(TEST_FILE)]),
        plan(&["a"]),
    ];
    let stopped = world.run_issue(script, &["--dry-run", "--max-turns", "2"]);
    stopped.assert_status("failed", 1);
    world.variables.remove("REASONING_EFFORT");

    let resumed = world.run(&["runs", "resume", "--max-turns", "3"]);

    resumed.assert_status("planned", 0);
    let request = &world.model.requests()[2];
    assert_eq!(request["reasoning_effort"], "max");
    let messages = request["messages"].as_array().unwrap();
    let reasoning: Value = messages
        .iter()
        .filter_map(|message| message.get("reasoning_content").cloned())
        .collect();
    assert_eq!(reasoning, json!(["Let me look.", ""]));
}
