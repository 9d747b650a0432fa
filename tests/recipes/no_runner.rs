//! Tests what the user is told if no runner fits, or if the runner lacks its grant.

use std::path::Path;

use serde_json::json;

use crate::support::http_server::{Response, Server};
use crate::support::machine::PROJECT_ROOT;
use crate::support::{World, assert_has, assert_lacks};
use crate::trees::project::project;

#[test]
fn each_command_names_the_languages_and_the_skills_that_may_run_them() {
    let registry = Server::start(|request| {
        assert_lacks(&request.query, "secret");
        let entry = |name| json!({"name": name, "source": "octo/kit", "installs": 1});
        let skills = [entry("elixir-style"), entry("elixir-test-runner")];
        Some(Response::json(200, &json!({"skills": skills})))
    });
    let mut world = project(&[("lib/secret.ex", ""), ("mix.exs", ""), ("tool.lua", "")]);
    world.set_variable("SKILLS_API_URL", &registry.url);
    world.write_file("clone/lib/secret.ex", "# changed");

    for command in [&["test"][..], &["init"], &["verify", "--base", "HEAD"]] {
        let ran = world.run(&[command, &["--path", "clone"]].concat());

        let message = ran.assert_status("error", 4).reason_and_hint();
        assert_has(&message, "The repository has Elixir, Lua");
        assert_has(
            &message,
            "patchproof skills add octo/kit@elixir-test-runner",
        );
        assert_lacks(&message, "elixir-style");
    }
    assert!(!world.clone.join("patchproof.toml").exists());

    world.write_file("patchproof-home/config.toml", "discovery.enabled = false");
    let message = world.run(&["test", "--path", "clone"]).reason_and_hint();
    assert_has(&message, "patchproof skills search elixir");
}

#[test]
fn a_set_up_that_fails_for_want_of_a_grant_names_the_grant() {
    let world = World::with_files(&[("requirements.txt", "absent-package")]);
    for name in ["SKILL.md", "skill.toml", "plugin.wasm"] {
        let original = Path::new(PROJECT_ROOT).join("skills/unittest").join(name);
        let contents = std::fs::read(original).unwrap();
        world.write_file(&format!("clone/.agents/skills/mine/{name}"), contents);
    }

    let ran = world.run(&["test", "--path", "clone", "--runner", "mine"]);

    let hint = ran.assert_status("error", 4).json["hint"].as_str().unwrap();
    assert_has(hint, "patchproof skills grant mine");
}
