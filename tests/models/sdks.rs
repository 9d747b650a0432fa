//! Compares the product with the providers' official SDKs.
//!
//! Each SDK checks the product's requests against its types, sends them again, and reads the same
//! streams strictly. It must send what the product sent, and read what the product read.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::World;
use crate::support::machine::{PROJECT_ROOT, fetched_tool, stdout_of};
use crate::support::model::MODEL_API_KEY;
use crate::support::script::{Answer, plan, read};

fn script() -> Vec<Answer> {
    vec![
        Answer::Text("Let me see."),
        Answer::Calls(vec![read("calc.py"), read("é/absent")]),
        plan(&["a", "b"]),
    ]
}

/// Returns whether `whole` equals `part`, apart from extra fields in objects at any depth.
fn is_superset(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(_), Value::Object(fields)) => fields
            .iter()
            .all(|(key, value)| is_superset(&whole[key], value)),
        (Value::Array(whole_items), Value::Array(part_items)) => {
            let mut pairs = whole_items.iter().zip(part_items);
            whole_items.len() == part_items.len()
                && pairs.all(|(whole, part)| is_superset(whole, part))
        }
        _ => whole == part,
    }
}

/// Puts a reply from the journal into the form that `sdk_judge.py` prints.
fn summarise_reply(reply: &Value) -> Value {
    let text = reply["text"].as_str().unwrap().trim();
    let calls: Vec<_> = reply["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| [&call["name"], &call["arguments"]])
        .collect();
    let usage = &reply["usage"];
    json!([text, calls, usage["input_tokens"], usage["output_tokens"]])
}

/// Sends `requests` to the fake model through an SDK, and returns the replies as the SDK read them.
fn replay_through_sdk(world: &World, python: &Path, sdk: &str, requests: &Value) -> Value {
    world.model.set_script(script());
    let requests_file = world.write_file("requests.json", requests.to_string());
    let mut command = Command::new(python);
    command
        .env_clear()
        .arg(Path::new(PROJECT_ROOT).join("tests/tools/sdk_judge.py"))
        .args([sdk, &world.model.server.url, MODEL_API_KEY])
        .arg(requests_file);
    serde_json::from_str(&stdout_of(&mut command)).unwrap()
}

#[test]
fn the_official_sdks_agree_on_requests_and_streams() {
    let Some(python) = fetched_tool("judges/bin/python") else {
        return;
    };
    for (provider, sdk) in [
        ("ANTHROPIC", "anthropic"),
        ("OPENAI", "openai-responses"),
        ("OPENROUTER", "openai-chat"),
        ("MISTRAL", "mistral"),
        ("GROQ", "groq"),
    ] {
        let mut world = World::new().with_provider(provider);
        world.set_variable("MAX_TOKENS", "2000");
        world.set_variable("REASONING_EFFORT", "high");
        let result = world.dry_run_local(script());
        result.assert_status("planned", 0);
        let product_requests = json!(world.model.requests());
        let product_replies: Value = result
            .journal(&world)
            .iter()
            .filter_map(|event| event.get("reply"))
            .map(summarise_reply)
            .collect();

        let sdk_replies = replay_through_sdk(&world, &python, sdk, &product_requests);

        assert_eq!(sdk_replies, product_replies, "{sdk}");
        // An SDK may add its defaults to a request.
        let sdk_requests = json!(world.model.requests());
        assert!(
            is_superset(&sdk_requests, &product_requests),
            "{sdk} sent {sdk_requests:#}"
        );
    }
}
