//! Tests of plugins that give the model tools.
//!
//! The test component has a tool `obey`, which asks the host for whatever its argument says. The
//! orders that it knows are in `plugins/unruly/src/tool.rs`.

use serde_json::json;

use super::command::run_skills;
use super::fixtures::{UNRULY_COMPONENT, write_unruly_skill};
use crate::support::script::{Answer, ToolCall, add_test, approve, cycle, fix, plan, read};
use crate::support::{World, assert_each_has, assert_has, assert_has_all, assert_lacks};

/// Replaces the skill's manifest with one that has these tables.
fn write_manifest(world: &World, tables: &str) {
    let manifest = format!("version = 1\n{tables}");
    world.write_file("patchproof-home/skills/unruly/skill.toml", manifest);
}

/// Creates a world in which the user has the tool. `permissions` are the lines of its `[tool]`
/// table.
fn world_with_tool(permissions: &str) -> World {
    let world = World::new();
    write_unruly_skill(&world, "patchproof-home/skills/unruly", UNRULY_COMPONENT);
    write_manifest(&world, &format!("[tool]\n{permissions}"));
    world
}

fn world_with_granted_tool(permissions: &str) -> World {
    let world = world_with_tool(permissions);
    let grant = run_skills(&world, &["grant", "unruly", "--yes"]);
    assert_eq!(grant.exit_code, 0, "{}", grant.stderr);
    world
}

fn obey(order: &str) -> ToolCall {
    ("obey", json!({"do": order}))
}

#[test]
fn without_a_grant_a_tool_only_reads() {
    let world = world_with_tool("edit = true\nprocess = true");

    let (tool_results, run) = world.run_tool_calls(vec![
        obey("write new.txt"),
        obey("shell true"),
        obey("look"),
    ]);

    let [edit, command, view_of_run] = tool_results.as_slice() else {
        panic!("expected three results: {tool_results:#?}");
    };
    assert_has(edit, "not granted `edit`");
    assert_has(command, "not granted `process`");
    assert_has(view_of_run, "stage: Stage::ExecuteStep");
    assert_has(view_of_run, r#"title: "add() subtracts!""#);
    assert_has(view_of_run, r#"steps: ["Look"], done: 0"#);
    assert_has(
        &run.stderr,
        "unruly has no grant, so its tools can only read",
    );
    assert_eq!(run.json["files"], json!([]));
}

#[test]
fn granted_edits_and_commands_follow_the_same_rules_as_the_models() {
    let world = world_with_granted_tool("edit = true\nprocess = true");
    world.write_file("clone/patchproof.toml", "");
    world.commit();
    // Each row is an order, and a part of its result. `Some(3)` is a command's exit status.
    let cases = [
        ("write new.txt", r#"Some("planted\n")"#),
        ("write .github/workflows/ci.yml", "--allow-protected-paths"),
        ("write ../outside", "is outside the repository"),
        ("shell echo \\u0023 >>calc.py; env; exit 3", "Some(3)"),
        ("nothing", "no command"),
        ("shell rm patchproof.toml", "Undone: patchproof.toml"),
    ];

    let (tool_results, run) = world.run_tool_calls(cases.map(|(order, _)| obey(order)).into());

    assert_each_has(&tool_results, &cases.map(|(_, part)| part));
    let environment = &tool_results[3];
    assert_lacks(environment, "canary");
    assert_eq!(run.json["files"], json!(["calc.py", "new.txt"]));

    // Before there is a plan, an edit is refused and a command's changes are undone.
    let while_planning = vec![
        obey("delete calc.py"),
        obey("shell rm calc.py"),
        read("calc.py"),
    ];
    world.dry_run_local(vec![Answer::Calls(while_planning), plan(&["a"])]);
    let expected_parts = ["Edits wait", "Some(0)", "def add"];
    assert_each_has(&world.model.tool_results(), &expected_parts);
}

#[test]
fn commands_change_nothing_without_edit_and_their_time_is_not_the_plugins() {
    let world = world_with_granted_tool("process = true");
    world.write_file("patchproof-home/config.toml", "[plugins]\ntimeout = 3\n");
    let slow_command = obey("shell rm calc.py; sleep 4");
    let endless_calls_to_host = obey("pester");

    let (tool_results, run) = world.run_tool_calls(vec![slow_command, endless_calls_to_host]);

    assert_each_has(&tool_results, &["Some(0)", "ran past its limit of 3 s"]);
    assert_eq!(run.json["files"], json!([]));
}

/// Does a short run that does not use the tool, and returns its log.
fn log_of_short_run(world: &World) -> String {
    let (_, run) = world.run_tool_calls(vec![read("calc.py")]);
    run.stderr
}

#[test]
fn a_failing_tool_does_not_fail_the_run() {
    let world = world_with_tool("");
    let calls = vec![obey("trap"), ("absent", json!({})), add_test(), fix()];

    let result = world.run_local(cycle(calls, approve()));

    result.assert_status("verified", 0);
    let tool_results = world.model.tool_results();
    assert_has(&tool_results[1], "Go on without this tool");
    assert_has(&tool_results[2], "There is no tool named \"absent\"");
    // The component also offers tools with a taken name, an invalid name and an invalid schema.
    let warnings = [
        "failed in obey",
        "\"read_file\" is left out",
        "\"two words\" is left out",
        "no JSON Schema",
    ];
    assert_has_all(&result.stderr, &warnings);

    // This order makes the component trap when it is asked to describe its tools.
    world.write_file("clone/unruly.txt", "mute");
    world.commit();
    let warning = "Some tools are missing, as the plugin unruly failed in describe";
    assert_has(&log_of_short_run(&world), warning);

    for invalid_tables in [
        "[tool]\nedti = true",
        "[tool]\nedit = yes",
        "[runner]\nwhen = ['*.pl']\nlanguag = 'perl'",
    ] {
        write_manifest(&world, invalid_tables);
        assert_has(&log_of_short_run(&world), "does not load: skill.toml");
    }

    // A tool for other kinds of project is not even loaded.
    write_manifest(&world, "[tool]\nwhen = ['*.pl']");
    assert_lacks(&log_of_short_run(&world), "unruly");
    assert_lacks(&world.model.requests()[0].to_string(), "obey");
}
