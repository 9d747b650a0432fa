//! Tests the stop hook with the real Codex CLI, whose model is a script.

use serde_json::json;

use crate::support::machine::{PROJECT_ROOT, fetched_tool};
use crate::support::script::CALC_SOURCE;
use crate::support::{World, assert_has, assert_lacks};

#[test]
fn codex_is_sent_back_mends_the_test_and_may_stop() {
    let (Some(codex), Some(node)) = (
        fetched_tool("codex/node_modules/.bin/codex"),
        fetched_tool("node"),
    ) else {
        return;
    };
    let mut world = World::new();
    let path = format!(
        "{}:{}",
        world.variables["PATH"],
        node.parent().unwrap().display()
    );
    world.set_variable("PATH", &path);
    world
        .run(&["hook", "install", "codex", "--path", "clone"])
        .assert_status("installed", 0);
    let script = json!([
        ["sed -i 's/a [*] 2/a * 3/' calc.py"],
        "It is tidy.",
        ["sed -i 's/a [*] 3/a + a/' calc.py"],
        "It is mended.",
    ]);

    let mut session = world.program("unshare");
    session
        .args(["--map-root-user", "--net", "python3", "-B"])
        .arg(format!("{PROJECT_ROOT}/tests/tools/codex_session.py"))
        .arg(codex)
        .arg(script.to_string())
        .env("PYTHONPATH", format!("{PROJECT_ROOT}/benchmarks"));
    let ran = world.check_output(session.output().unwrap());

    assert_eq!(ran.exit_code, 0, "{}", ran.stderr);
    let requests = ran.json.as_array().unwrap();
    assert_eq!(requests.len(), 4, "{}", ran.stderr);
    assert_lacks(&requests[1].to_string(), "test_double");
    assert_has(&requests[2].to_string(), "AssertionError: 12 != 8");
    let source = std::fs::read_to_string(world.clone.join("calc.py")).unwrap();
    assert_eq!(source, CALC_SOURCE.replace("a * 2", "a + a"));

    // The hook ran the tests at both stops.
    let runs = world.run(&["runs", "list"]).json;
    assert_eq!(runs["runs"][0]["status"], "unverified");
    assert_eq!(runs["runs"][1]["status"], "failed");
}
