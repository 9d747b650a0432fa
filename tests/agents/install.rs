//! Tests `hook install`, and that the skill for agents can be installed.

use std::fs;

use serde_json::{Value, json};

use crate::support::machine::PROJECT_ROOT;
use crate::support::{CommandResult, World, assert_has};

fn install(world: &World, agent: &str) -> CommandResult {
    world.run(&["hook", "install", agent, "--path", "clone/tests"])
}

fn read_settings(world: &World, path: &str) -> Value {
    serde_json::from_slice(&fs::read(world.clone.join(path)).unwrap()).unwrap()
}

#[test]
fn the_hook_is_added_once_and_all_else_is_kept() {
    let world = World::new();
    let other_hook = json!({"hooks": [{"type": "command", "command": "make lint"}]});
    let mut settings = json!({
        "permissions": {"allow": ["Bash(ls)"]},
        "hooks": {"Stop": [other_hook], "PreToolUse": []},
    });
    // An editor on Windows begins the file with a byte order mark.
    world.write_file(
        "clone/.claude/settings.json",
        format!("\u{feff}{settings:#}\r\n"),
    );

    install(&world, "claude").assert_status("installed", 0);
    install(&world, "claude-code").assert_status("unchanged", 0);

    let hook =
        json!({"type": "command", "command": "patchproof hook stop || exit 1", "timeout": 1800});
    settings["hooks"]["Stop"] = json!([other_hook, {"hooks": [hook]}]);
    assert_eq!(read_settings(&world, ".claude/settings.json"), settings);

    let arguments = [
        "hook",
        "install",
        "cursor",
        "--path=clone",
        "--allow-new-deps",
    ];
    world.run(&arguments).assert_status("installed", 0);
    let hook =
        json!({"command": "patchproof hook stop --agent cursor --allow-new-deps", "timeout": 1800});
    let expected = json!({"version": 1, "hooks": {"stop": [hook]}});
    assert_eq!(read_settings(&world, ".cursor/hooks.json"), expected);
}

#[test]
fn settings_that_cannot_be_extended_are_left_as_they_are() {
    let world = World::new();
    for (text, cause) in [
        ("{\n// mine\n}", "line 2"),
        ("[]", "no JSON object"),
        (r#"{"hooks": {"Stop": 1}}"#, "`hooks.Stop` is no list"),
    ] {
        let path = world.write_file("clone/.codex/hooks.json", text);

        let ran = install(&world, "codex");

        ran.assert_status("error", 2);
        assert_has(&ran.reason_and_hint(), cause);
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn the_skill_passes_its_check_and_names_only_flags_that_exist() {
    let world = World::new();
    let folder = format!("{PROJECT_ROOT}/examples/skills/patchproof");

    world
        .run(&["skills", "check", &folder])
        .assert_status("passed", 0);

    let help = ["verify", "locate"].map(|it| world.run_without_json(&[it, "--help"]).stdout);
    let text = fs::read_to_string(format!("{folder}/SKILL.md")).unwrap();
    for flag in regex::Regex::new("--[a-z][a-z-]+")
        .unwrap()
        .find_iter(&text)
    {
        assert_has(&help.concat(), flag.as_str());
    }
}
