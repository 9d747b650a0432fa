//! Tests `patchproof mcp` with the official Python client.

use serde_json::{Value, json};

use crate::support::machine::{PROJECT_ROOT, fetched_tool, unique_duration};
use crate::support::script::*;
use crate::support::{World, assert_has};
use crate::verify::{write_fix_and_test, write_regression};

/// Returns what `mcp_client.py` prints, or `None` if the client is missing.
fn call_tools(world: &World, mode: &str, calls: Value) -> Option<Value> {
    let mut client = world.program(fetched_tool("judges/bin/python")?);
    client.arg(format!("{PROJECT_ROOT}/tests/tools/mcp_client.py"));
    let ran = world.check_output(client.args([mode, &calls.to_string()]).output().unwrap());
    assert_eq!(ran.exit_code, 0, "{}", ran.stderr);
    Some(ran.json)
}

#[test]
fn each_tool_answers_with_text_json_and_progress() {
    let world = World::new();
    write_fix_and_test(&world);
    let calls = json!([
        {"name": "verify", "arguments": {}},
        {"name": "test", "arguments": {"files": [TEST_FILE]}},
        {"name": "locate", "arguments": {"issue": "add() subtracts", "top": 1}},
        {"name": "verify", "arguments": {"base": "absent"}},
        {"name": "verify", "arguments": {"sandbox": "none"}},
    ]);

    let Some(session) = call_tools(&world, "auto", calls) else {
        return;
    };

    assert_eq!(session["version"], "2026-07-28");
    let require = &session["tools"]["verify"]["properties"]["require"];
    assert_eq!(require["enum"], json!(["fixed", "no-worse"]));
    assert_eq!(session["tools"]["locate"]["required"], json!(["issue"]));

    let answers = &session["answers"];
    assert_eq!(answers[0]["json"]["status"], "verified");
    assert_has(
        answers[0]["text"].as_str().unwrap(),
        "fixed: tests/test_add.py",
    );
    assert_has(&answers[0]["progress"].to_string(), "after     2 passed");
    assert_eq!(answers[1]["json"]["projects"][0]["counts"]["passed"], 1);
    assert_eq!(answers[2]["json"]["files"][0]["path"], "calc.py");
    for (index, cause) in [
        (3, "no commit named absent"),
        (4, "unknown field `sandbox`"),
    ] {
        assert_eq!(answers[index]["is_error"], true);
        assert_has(answers[index]["text"].as_str().unwrap(), cause);
    }
}

#[test]
fn a_cancelled_call_ends_its_tests_and_an_older_client_can_go_on() {
    let world = World::new();
    write_regression(&world);
    let sleep = format!("sleep {}", unique_duration());
    let slow_test = test_module(&[("test_slow", &format!("os.system('{sleep}')"))]);
    world.write_file("clone/tests/test_slow.py", slow_test);
    let calls = json!([
        {"name": "verify", "arguments": {}, "cancel_at": sleep},
        {"name": "test", "arguments": {"files": [TEST_FILE]}},
    ]);

    let Some(session) = call_tools(&world, "legacy", calls) else {
        return;
    };

    assert_eq!(session["version"], "2025-11-25");
    assert_eq!(session["answers"][0]["cancelled"], true);
    let answer = &session["answers"][1];
    assert_eq!(answer["json"]["status"], "failed");
    assert_eq!(answer["is_error"], false);
    assert_has(answer["text"].as_str().unwrap(), "12 != 8");
}
