//! Discovery during a run, against a fake registry.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::*;
use crate::support::script::*;
use crate::support::server::{Response, Server};
use crate::support::{assert_has, assert_lacks};

type Queries = Arc<Mutex<Vec<String>>>;

/// A Flask project, and a registry that lists two skills of `octo/kit` and some of strangers.
fn flask_world(trusted: &str) -> (World, Server, Queries) {
    let mut world = World::with(&[("skills.sh", "framework: \"Flask, for our secret product\"")]);
    let queries = Queries::default();
    let shared = queries.clone();
    let registry = Server::start(move |request| {
        shared.lock().unwrap().push(request.query.clone());
        let row = |name, source| json!({"name": name, "source": source, "installs": 1});
        let rows = [
            row("flask-tips", "octo/kit"),
            row("python-tools", "octo/kit"),
            row("pythonesque", "octo/kit"),
            row("python-style", "stranger/skills"),
        ];
        Some(Response::json(200, &json!({"skills": rows})))
    });
    world.set("SKILLS_API_URL", &registry.url);
    world.put("own/config.toml", format!("[discovery]\n{trusted}"));
    world.put(
        &format!("{KIT}/tips/SKILL.md"),
        document("flask-tips", "First edition."),
    );
    plugin(&world, &format!("{KIT}/tools"), COMPONENT);
    world.put(
        &format!("{KIT}/tools/SKILL.md"),
        document("python-tools", ""),
    );
    world.put(
        &format!("{KIT}/tools/skill.toml"),
        "version = 1\n[tool]\nedit = true",
    );
    publish_kit(&world);
    (world, registry, queries)
}

/// On a busy machine the first run may not wait long enough, so this runs until one has.
fn settled(world: &World) -> (Vec<String>, Ran) {
    let calls = || {
        vec![
            ("read_skill", json!({"name": "flask-tips"})),
            ("obey", json!({"do": "write a"})),
        ]
    };
    let mut runs = std::iter::repeat_with(|| world.try_calls(calls())).take(10);
    runs.find(|(_, ran)| !ran.stderr.contains("takes too long"))
        .unwrap()
}

#[test]
fn trusted_matches_are_pinned_without_a_grant_and_the_rest_are_suggested() {
    let (world, _registry, queries) = flask_world("trusted = ['Octo']");
    let (results, ran) = settled(&world);
    assert_eq!(results[0], "First edition.");
    assert_has(&results[1], "not granted `edit`");
    assert_has(
        &ran.stderr,
        "patchproof skills add stranger/skills@python-style",
    );
    assert_has(&ran.stderr, "patchproof skills add octo/kit@python-tools");
    assert_lacks(&ran.stderr, "pythonesque");
    assert!(!installed(&world, "").exists());
    let listed = skills(&world, &["list"]);
    assert_eq!(names(&listed), ["flask-tips", "python-tools"]);
    assert_has(
        &skills(&world, &["grant", "python-tools", "--yes"])
            .expect("error", 2)
            .complaint(),
        "only discovered",
    );

    // Neither a new commit nor a change in the cache moves the pin.
    world.put(
        &format!("{KIT}/tips/SKILL.md"),
        document("flask-tips", "Second edition."),
    );
    publish_kit(&world);
    let pin = listed.json["skills"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == "flask-tips")
        .unwrap();
    let cached = format!(
        "own/cache/skills/{}/SKILL.md",
        pin["pin"]["sha256"].as_str().unwrap()
    );
    world.put(&cached, document("flask-tips", "Tampered."));
    assert_eq!(settled(&world).0[0], "First edition.");
    assert_eq!(
        *queries.lock().unwrap(),
        ["q=flask&limit=20", "q=python&limit=20"]
    );
}

#[test]
fn a_file_that_is_no_component_is_not_pinned() {
    let (world, _registry, _) = flask_world("trusted = ['octo']");
    world.put(&format!("{KIT}/tools/plugin.wasm"), "not a component");
    publish_kit(&world);
    settled(&world);
    assert_eq!(names(&skills(&world, &["list"])), ["flask-tips"]);
}

#[test]
fn the_settings_decide_whom_to_trust_and_whether_to_ask() {
    let (world, _registry, queries) = flask_world("enabled = false");
    settled(&world);
    assert_eq!(queries.lock().unwrap().len(), 0);

    world.put("own/config.toml", "");
    assert_has(
        &settled(&world).1.stderr,
        "patchproof skills add octo/kit@flask-tips",
    );
    assert_eq!(names(&skills(&world, &["list"])), [""; 0]);

    world.put("own/config.toml", "[discovery]\ntrusted = ['*']");
    assert_eq!(settled(&world).0[0], "First edition.");
    assert!(
        world
            .github
            .state()
            .requests
            .iter()
            .any(|request| request.contains("stranger/skills"))
    );
    assert_lacks(&settled(&world).1.stderr, "cannot install");
}

#[test]
fn a_registry_that_fails_or_never_answers_is_one_warning() {
    let mut world = World::with(&[("skills.sh", "framework: flask")]);
    for answer in [Some(Response::new(503, "text/html", "")), None] {
        let registry = Server::start(move |_| answer.clone());
        world.set("SKILLS_API_URL", &registry.url);
        let (_, ran) = world.try_calls(vec![read("calc.py")]);
        assert_eq!(
            ran.stderr
                .matches("warning: The search for more skills")
                .count(),
            1,
            "{}",
            ran.stderr
        );
    }
}
