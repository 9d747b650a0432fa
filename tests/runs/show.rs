//! Tests `runs show`, which describes one run.

use serde_json::{Value, json};

use crate::support::script::*;
use crate::support::{World, assert_has};

#[test]
fn it_gives_the_stages_the_transcript_the_diff_and_the_evidence() {
    let world = World::new().with_provider("ANTHROPIC");
    let ran = world.run_issue(good_fix(), &[]);
    ran.assert_status("verified", 0);

    // An id starts with the date and time, and the random part after them is enough to name a run.
    let short_id = &ran.run_id()[16..];
    let details = world.run(&["runs", "show", short_id]).json;

    for key in ["status", "pr_url", "usage", "evidence"] {
        assert_eq!(details[key], ran.json[key], "{key}");
    }
    let stages = details["stages"].as_array().unwrap();
    let tokens_by_stage: Value = stages
        .iter()
        .filter(|stage| stage["usage"]["cost_usd"] != 0.0)
        .map(|stage| json!([stage["stage"], stage["usage"]["input_tokens"]]))
        .collect();
    assert_eq!(
        tokens_by_stage,
        json!([["plan", 1000], ["execute_step", 2000], ["review", 1000]])
    );
    assert_eq!(details["diff"], ran.read_output_file("patch"));

    let as_text = world.check_output(world.command(&["runs", "show"]).output().unwrap());

    for part in [
        "octo/calc#42 add()",
        " s  2100 tokens, $0.0030",
        "str_replace_in_file: {",
        "\n+    return a + b",
        "\nfixed: tests/",
    ] {
        assert_has(&as_text.stdout, part);
    }
}
