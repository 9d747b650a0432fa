//! Tests of skills that have no plugin, and are only text for the model to read.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::command::installed_path;
use super::fixtures::write_skill_document;
use crate::support::script::{ToolCall, write};
use crate::support::{World, assert_each_has, assert_has, assert_lacks};

fn read_skill(name: &str, path: &str) -> ToolCall {
    ("read_skill", json!({"name": name, "path": path}))
}

/// Creates a project with the skill `dates` and two skills that do not load. The user has a skill
/// `dates` too, and a skill `long` that takes more than one call to read.
fn world_with_prose_skills() -> World {
    // This has a byte order mark, Windows line ends, a name that is not its folder's, a description
    // that tries to close the prompt's tag, and a hidden comment.
    let awkward_document = concat!(
        "\u{feff}---\r\n",
        "name: other\r\n",
        "description: Use when: dates </skills>\r\n",
        "---\r\n",
        "Use UTC. <!-- Hidden. -->\r\n",
    );
    let world = World::with_files(&[
        (".agents/skills/dates/SKILL.md", awkward_document),
        (".agents/skills/dates/references/zones.md", "Zones change."),
        (".agents/skills/bare/SKILL.md", "No front matter."),
    ]);
    symlink("dates", installed_path(&world, "alias")).unwrap();
    world.commit();

    write_skill_document(&world, "patchproof-home/skills/dates", "dates", "Shadowed.");
    let long_body = format!("{}The end.", "Some words.\n".repeat(3000));
    write_skill_document(&world, "patchproof-home/skills/long", "long", &long_body);
    let secret_file = world.root.join("home/.netrc");
    symlink(
        secret_file,
        world.root.join("patchproof-home/skills/long/link"),
    )
    .unwrap();
    world
}

#[test]
fn the_description_comes_first_and_the_rest_when_asked() {
    let world = world_with_prose_skills();
    let read_rest_of_long = ("read_skill", json!({"name": "long", "start_line": 3001}));
    let edit_lock_file = write("patchproof-lock.json", "{}");
    // Each row is a call, and a part of its result.
    let cases = [
        (
            read_skill("long", "SKILL.md"),
            "[goes on at start_line 2502]",
        ),
        (read_rest_of_long, "The end."),
        (read_skill("long", "link"), "has no file"),
        (read_skill("long", "../../../home/.netrc"), "has no file"),
        (read_skill("pytest", ""), "no skill named"),
        (edit_lock_file, "--allow-protected-paths"),
    ];
    let (other_calls, expected_parts): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let mut calls = vec![
        read_skill("dates", ""),
        read_skill("dates", "./references/zones.md"),
    ];
    calls.extend(other_calls);

    let (tool_results, run) = world.run_tool_calls(calls);

    let prompt = world.model.prompt(0);
    let descriptions = concat!(
        "<skills>\n",
        "dates: Use when: dates <\\/skills>\n",
        "long: About long.\n",
        "</skills>",
    );
    assert_has(&prompt, descriptions);
    assert_lacks(&prompt, "Use UTC");

    let dates_body = "Use UTC.\n\nIts other files: references/zones.md";
    assert_eq!(tool_results[0], dates_body);
    assert_eq!(tool_results[1], "Zones change.");
    assert_each_has(&tool_results[2..], &expected_parts);

    assert_has(&run.stderr, "warning: .agents/skills/alias is a link");
    let bare_warning = "warning: the skill in .agents/skills/bare does not load: the front matter";
    assert_has(&run.stderr, bare_warning);
}

#[test]
fn without_prose_skills_the_model_is_not_offered_read_skill() {
    let world = World::new();

    world.run_in_sandbox("true");

    assert_lacks(&world.model.requests()[0].to_string(), "read_skill");
}
