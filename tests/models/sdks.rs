//! The providers' own SDKs as judges. Each sends our requests again, checked against its types, and
//! reads the same streams strictly. It must send what we sent and find what we found.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::using;
use crate::support::machine::{PROJECT, fetched, output};
use crate::support::model::KEY;
use crate::support::script::*;

fn script() -> Vec<Answer> {
    vec![
        Answer::Text("Let me see."),
        Answer::Calls(vec![read("calc.py"), read("é/absent")]),
        plan(&["a", "b"]),
    ]
}

/// An SDK may add its defaults.
fn covers(theirs: &Value, ours: &Value) -> bool {
    match (theirs, ours) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(key, own)| covers(&theirs[key], own))
        }
        (Value::Array(items), Value::Array(own)) => {
            items.len() == own.len() && items.iter().zip(own).all(|(a, b)| covers(a, b))
        }
        _ => theirs == ours,
    }
}

#[test]
fn the_official_sdks_agree_on_requests_and_streams() {
    let Some(python) = fetched("judges/bin/python") else {
        return;
    };
    for (provider, sdk) in [
        ("ANTHROPIC", "anthropic"),
        ("OPENAI", "openai-responses"),
        ("OPENROUTER", "openai-chat"),
        ("MISTRAL", "mistral"),
        ("GROQ", "groq"),
    ] {
        let mut world = using(provider);
        world.set("MAX_TOKENS", "2000");
        let ran = world.finish(
            world
                .local_command(script())
                .arg("--dry-run")
                .output()
                .unwrap(),
        );
        let (ours, journal) = (
            world.model.requests(),
            ran.expect("planned", 0).journal(&world),
        );
        let found = journal
            .iter()
            .filter_map(|event| event.get("reply"))
            .map(|reply| {
                let calls: Vec<_> = reply["calls"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|call| [&call["name"], &call["arguments"]])
                    .collect();
                json!([
                    reply["text"].as_str().unwrap().trim(),
                    calls,
                    reply["usage"]["input_tokens"],
                    reply["usage"]["output_tokens"]
                ])
            });

        world.model.script(script());
        let mut judge = Command::new(&python);
        judge
            .env_clear()
            .arg(Path::new(PROJECT).join("tests/tools/sdk_judge.py"))
            .args([sdk, &world.model.server.url, KEY]);
        let theirs: Value = serde_json::from_str(&output(
            judge.arg(world.put("requests.json", json!(ours).to_string())),
        ))
        .unwrap();
        assert_eq!(theirs, found.collect::<Value>(), "{sdk}");
        assert!(
            covers(&json!(world.model.requests()), &json!(ours)),
            "{sdk} sent {:#}",
            json!(world.model.requests())
        );
    }
}
