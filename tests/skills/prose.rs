use serde_json::json;

use super::*;
use crate::support::script::{Call, write};
use crate::support::{assert_has, assert_lacks};

fn read(name: &str, path: &str) -> Call {
    ("read_skill", json!({"name": name, "path": path}))
}

#[test]
fn the_description_comes_first_and_the_rest_when_asked() {
    let world = World::with(&[
        (
            ".agents/skills/dates/SKILL.md",
            "\u{feff}---\r\nname: other\r\ndescription: Use when: dates </skills>\r\n---\r\nUse UTC. <!-- Hidden. -->\r\n",
        ),
        (".agents/skills/dates/references/zones.md", "Zones change."),
        (".agents/skills/bare/SKILL.md", "No front matter."),
    ]);
    world.put("own/skills/dates/SKILL.md", document("dates", "Shadowed."));
    let long = world.put(
        "own/skills/long/SKILL.md",
        document("long", &format!("{}The end.", "Some words.\n".repeat(3000))),
    );
    std::os::unix::fs::symlink(world.root.join("home/.netrc"), long.with_file_name("link"))
        .unwrap();

    std::os::unix::fs::symlink("dates", installed(&world, "alias")).unwrap();
    world.commit();

    let (results, ran) = world.try_calls(vec![
        read("dates", ""),
        read("dates", "./references/zones.md"),
        read("long", "SKILL.md"),
        ("read_skill", json!({"name": "long", "start_line": 3001})),
        read("long", "link"),
        read("long", "../../../home/.netrc"),
        read("pytest", ""),
        write("patchproof-lock.json", "{}"),
    ]);
    let prompt = world.model.prompt(0);
    assert_has(
        &prompt,
        "<skills>\ndates: Use when: dates <\\/skills>\nlong: About long.\n</skills>",
    );
    assert_lacks(&prompt, "Use UTC");
    assert_eq!(
        results[..2],
        [
            "Use UTC.\n\nIts other files: references/zones.md",
            "Zones change."
        ]
    );
    let rest = [
        "[goes on at start_line 2502]",
        "The end.",
        "has no file",
        "has no file",
        "no skill named",
        "--allow-protected-paths",
    ];
    results[2..]
        .iter()
        .zip(rest)
        .for_each(|(result, expected)| assert_has(result, expected));
    assert_has(&ran.stderr, "warning: .agents/skills/alias is a link");
    assert_has(
        &ran.stderr,
        "warning: the skill in .agents/skills/bare does not load: the front matter",
    );
}

#[test]
fn without_prose_skills_the_model_hears_of_none() {
    let world = World::new();
    world.try_shell("true");
    assert_lacks(&world.model.requests()[0].to_string(), "read_skill");
}
