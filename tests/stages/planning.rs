//! Tests the plan stage: what the model is told, and what it may do there.

use serde_json::json;

use super::route::START;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

/// Makes a dry run, and returns the first prompt to the model.
fn briefing(world: &World) -> String {
    let ran = world.run_issue(vec![plan(&["Fix it"])], &["--dry-run"]);
    ran.assert_status("planned", 0);
    world.model.prompt(0)
}

#[test]
fn the_briefing_has_the_project_and_the_issue() {
    let world = World::with_files(&[
        ("README.md", "A calculator."),
        ("CLAUDE.md", "Use tabs."),
        ("setup.cfg", "[flake8]"),
    ]);

    let prompt = briefing(&world);

    for part in [
        "A calculator.",
        "Use tabs.",
        "[flake8]",
        "tests/: test_calc.py",
        "TestCase",
        "add(2, 3) gives -1.",
    ] {
        assert_has(&prompt, part);
    }

    // AGENTS.md takes the place of CLAUDE.md.
    world.write_file("clone/AGENTS.md", "Use spaces.");
    world.commit_and_push();

    let prompt = briefing(&world);

    assert_has(&prompt, "Use spaces.");
    assert_lacks(&prompt, "Use tabs.");
}

#[test]
fn the_model_can_decline() {
    let world = World::new();

    let ran = world.run_issue(vec![decline("It is meant to.")], &[]);

    ran.assert_status("declined", 1);
    assert_has(ran.json["reason"].as_str().unwrap(), "It is meant to.");
    assert_eq!(ran.visited_stages(&world), format!("{START} plan"));
}

#[test]
fn the_model_cannot_edit_while_it_plans() {
    let world = World::new();
    let calls = vec![
        fix(),
        shell("echo broken > calc.py"),
        ("finish_step", json!({"summary": "x"})),
        read("calc.py"),
    ];
    let empty_plan = plan(&[]);
    let script = vec![Answer::Calls(calls), empty_plan, plan(&["Fix it"])];

    let ran = world.run_issue(script, &["--dry-run"]);

    ran.assert_status("planned", 0);
    assert_eq!(ran.json["plan"]["steps"], json!(["Fix it"]));
    assert_eq!(ran.json["patch"], json!(null));
    let results = world.model.tool_results();
    assert_has(&results[0], "Edits wait");
    assert_has(&results[1], "Undone: calc.py");
    assert_has(&results[2], "You are planning");
    assert_has(&results[3], "a - b");
    assert_has(&results[4], "from 1 to");
    assert_eq!(world.github.branches(), ["trunk"]);
}
