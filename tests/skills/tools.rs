//! The `tool` world, with a component that asks for whatever it is told to (`plugins/unruly`).

use serde_json::json;

use super::*;
use crate::support::script::*;
use crate::support::{assert_has, assert_lacks};

fn world_with(wishes: &str) -> World {
    let world = World::new();
    plugin(&world, "own/skills/unruly", COMPONENT);
    world.put(
        "own/skills/unruly/skill.toml",
        format!("version = 1\n[tool]\n{wishes}"),
    );
    world
}

fn granted(wishes: &str) -> World {
    let world = world_with(wishes);
    assert_eq!(skills(&world, &["grant", "unruly", "--yes"]).code, 0);
    world
}

fn obey(order: &str) -> Call {
    ("obey", json!({"do": order}))
}

#[track_caller]
fn assert_each(results: &[String], expected: &[&str]) {
    assert_eq!(results.len(), expected.len());
    results
        .iter()
        .zip(expected)
        .for_each(|(result, expected)| assert_has(result, expected));
}

#[test]
fn without_a_grant_a_tool_only_reads() {
    let world = world_with("edit = true\nprocess = true");
    let (results, ran) = world.try_calls(vec![
        obey("write new.txt"),
        obey("shell true"),
        obey("look"),
    ]);
    assert_each(
        &results,
        &[
            "not granted `edit`",
            "not granted `process`",
            "stage: Stage::ExecuteStep",
        ],
    );
    assert_has(&results[2], r#"title: "add() subtracts!""#);
    assert_has(&results[2], r#"steps: ["Look"], done: 0"#);
    assert_has(
        &ran.stderr,
        "unruly has no grant, so its tools can only read",
    );
    assert_eq!(ran.json["files"], json!([]));
}

#[test]
fn granted_edits_and_commands_follow_the_models_own_rules() {
    let world = granted("edit = true\nprocess = true");
    world.put("clone/patchproof.toml", "");
    world.commit();
    let (results, ran) = world.try_calls(vec![
        obey("write new.txt"),
        obey("write .github/workflows/ci.yml"),
        obey("write ../outside"),
        obey("shell echo \\u0023 >>calc.py; env; exit 3"),
        obey("nothing"),
        obey("shell rm patchproof.toml"),
    ]);
    assert_each(
        &results,
        &[
            r#"Some("planted\n")"#,
            "--allow-protected-paths",
            "outside",
            "Some(3)",
            "no command",
            "Undone: patchproof.toml",
        ],
    );
    assert_lacks(&results[3], "canary");
    assert_eq!(ran.json["files"], json!(["calc.py", "new.txt"]));

    let planning = Answer::Calls(vec![
        obey("delete calc.py"),
        obey("shell rm calc.py"),
        read("calc.py"),
    ]);
    world.finish(
        world
            .local_command(vec![planning, plan(&["a"])])
            .arg("--dry-run")
            .output()
            .unwrap(),
    );
    assert_each(
        &world.model.results(),
        &["Edits wait", "Some(0)", "def add"],
    );
}

#[test]
fn commands_change_nothing_without_edit_and_their_time_is_not_the_plugins() {
    let world = granted("process = true");
    world.put("own/config.toml", "[plugins]\ntimeout = 3\n");
    let (results, ran) = world.try_calls(vec![obey("shell rm calc.py; sleep 4"), obey("pester")]);
    assert_each(&results, &["Some(0)", "ran past its limit of 3 s"]);
    assert_eq!(ran.json["files"], json!([]));
}

#[test]
fn a_failing_tool_costs_only_itself() {
    let world = world_with("");
    let ran = world.run_local(cycle(
        vec![obey("trap"), ("absent", json!({})), add_test(), fix()],
        approve(),
    ));
    let stderr = &ran.expect("verified", 0).stderr;
    assert_each(
        &world.model.results()[1..3],
        &[
            "Go on without this tool",
            "There is no tool named \"absent\"",
        ],
    );
    for problem in [
        "failed in obey",
        "\"read_file\" is left out",
        "\"two words\" is left out",
        "no JSON Schema",
    ] {
        assert_has(stderr, problem);
    }

    world.put("clone/unruly.txt", "mute");
    world.commit();
    let warning = || world.try_calls(vec![read("calc.py")]).1.stderr;
    assert_has(
        &warning(),
        "Some tools are missing, as the plugin unruly failed in describe",
    );
    for manifest in [
        "[tool]\nedti = true",
        "[tool]\nedit = yes",
        "[runner]\nwhen = ['*.pl']\nlanguag = 'perl'",
    ] {
        world.put(
            "own/skills/unruly/skill.toml",
            format!("version = 1\n{manifest}"),
        );
        assert_has(&warning(), "does not load: skill.toml");
    }
    world.put(
        "own/skills/unruly/skill.toml",
        "version = 1\n[tool]\nwhen = ['*.pl']",
    );
    assert_lacks(&warning(), "unruly");
    assert_lacks(&world.model.requests()[0].to_string(), "obey");
}
