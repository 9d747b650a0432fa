//! Tests of how a run searches a registry for skills that fit the project.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::command::{assert_error, installed_path, run_skills, skill_names};
use super::fixtures::{
    KIT_FOLDER, UNRULY_COMPONENT, publish_kit, write_skill_document, write_unruly_skill,
};
use crate::support::http_server::{Response, Server};
use crate::support::script::read;
use crate::support::{World, assert_has, assert_lacks};

const MAX_DISCOVERY_RUNS: usize = 10;

/// A fake registry that gives the same four skills for every search.
struct Registry {
    server: Server,
    queries: Arc<Mutex<Vec<String>>>,
}

impl Registry {
    fn start() -> Self {
        let queries = Arc::<Mutex<Vec<String>>>::default();
        let server_queries = queries.clone();
        let server = Server::start(move |request| {
            server_queries.lock().unwrap().push(request.query.clone());
            let entry = |name, source| json!({"name": name, "source": source, "installs": 1});
            let skills = [
                entry("flask-tips", "octo/kit"),
                entry("python-tools", "octo/kit"),
                // This name only starts like the language, so it is no match.
                entry("pythonesque", "octo/kit"),
                entry("python-style", "stranger/skills"),
            ];
            Some(Response::json(200, &json!({"skills": skills})))
        });
        Self { server, queries }
    }

    fn queries(&self) -> Vec<String> {
        self.queries.lock().unwrap().clone()
    }
}

/// Creates a Flask project that uses `registry`, with `discovery_settings` in the user's settings.
/// `octo/kit` has the prose skill `flask-tips`, and the tool `python-tools`, which asks to edit.
fn flask_world(registry: &Registry, discovery_settings: &str) -> World {
    // Only the framework's name may reach the registry, and not the rest of this text.
    let mut world =
        World::with_files(&[("skills.sh", "framework: \"Flask, for our secret product\"")]);
    world.set_variable("SKILLS_API_URL", &registry.server.url);
    let settings = format!("[discovery]\n{discovery_settings}");
    world.write_file("patchproof-home/config.toml", settings);

    write_flask_tips(&world, "First edition.");
    let tools_folder = format!("{KIT_FOLDER}/tools");
    write_unruly_skill(&world, &tools_folder, UNRULY_COMPONENT);
    write_skill_document(&world, &tools_folder, "python-tools", "");
    let manifest = "version = 1\n[tool]\nedit = true";
    world.write_file(&format!("{tools_folder}/skill.toml"), manifest);
    publish_kit(&world);
    world
}

fn write_flask_tips(world: &World, body: &str) {
    write_skill_document(world, &format!("{KIT_FOLDER}/tips"), "flask-tips", body);
}

/// What a run got when its model tried to use the two skills of `octo/kit`.
struct DiscoveryRun {
    /// This is the result of reading `flask-tips`.
    tips: String,
    /// This is the result of asking `python-tools` to write a file.
    tool_result: String,
    stderr: String,
}

/// Does a run in which discovery finishes. A run waits only briefly for discovery, which may not be
/// enough on a busy machine, so the run is repeated if need be.
fn run_with_discovery(world: &World) -> DiscoveryRun {
    for _ in 0..MAX_DISCOVERY_RUNS {
        let (tool_results, run) = world.run_tool_calls(vec![
            ("read_skill", json!({"name": "flask-tips"})),
            ("obey", json!({"do": "write a"})),
        ]);
        if !run.stderr.contains("takes too long") {
            let [tips, tool_result] = tool_results.try_into().unwrap();
            return DiscoveryRun {
                tips,
                tool_result,
                stderr: run.stderr,
            };
        }
    }
    panic!("discovery never finished in time");
}

#[test]
fn trusted_matches_are_pinned_without_a_grant_and_the_rest_are_suggested() {
    let registry = Registry::start();
    let world = flask_world(&registry, "trusted = ['Octo']");

    let run = run_with_discovery(&world);

    assert_eq!(run.tips, "First edition.");
    assert_has(&run.tool_result, "not granted `edit`");
    assert_has(
        &run.stderr,
        "patchproof skills add stranger/skills@python-style",
    );
    assert_has(&run.stderr, "patchproof skills add octo/kit@python-tools");
    assert_lacks(&run.stderr, "pythonesque");

    // Discovered skills are listed, but stay out of the project and cannot be given a grant.
    assert!(!installed_path(&world, "").exists());
    let listing = run_skills(&world, &["list"]);
    assert_eq!(skill_names(&listing), ["flask-tips", "python-tools"]);
    let grant = run_skills(&world, &["grant", "python-tools", "--yes"]);
    assert_error(&grant, 2, "only discovered");

    // Neither a new commit nor a change in the cache alters what the model reads.
    write_flask_tips(&world, "Second edition.");
    publish_kit(&world);
    let skills = listing.json["skills"].as_array().unwrap();
    let tips = skills
        .iter()
        .find(|skill| skill["name"] == "flask-tips")
        .unwrap();
    let digest = tips["pin"]["sha256"].as_str().unwrap();
    let cache_folder = format!("patchproof-home/cache/skills/{digest}");
    write_skill_document(&world, &cache_folder, "flask-tips", "Tampered.");
    assert_eq!(run_with_discovery(&world).tips, "First edition.");

    // Over all the runs, the registry was asked once for each word.
    assert_eq!(
        registry.queries(),
        ["q=flask&limit=20", "q=python&limit=20"]
    );
}

#[test]
fn a_skill_whose_plugin_is_not_a_component_is_not_pinned() {
    let registry = Registry::start();
    let world = flask_world(&registry, "trusted = ['octo']");
    let plugin_path = format!("{KIT_FOLDER}/tools/plugin.wasm");
    world.write_file(&plugin_path, "not a component");
    publish_kit(&world);

    run_with_discovery(&world);

    assert_eq!(skill_names(&run_skills(&world, &["list"])), ["flask-tips"]);
}

#[test]
fn the_settings_decide_whom_to_trust_and_whether_to_search() {
    let registry = Registry::start();
    let world = flask_world(&registry, "enabled = false");
    run_with_discovery(&world);
    assert_eq!(registry.queries().len(), 0);

    // By default `octo` is not trusted, so its skills are only suggested.
    world.write_file("patchproof-home/config.toml", "");
    let run = run_with_discovery(&world);
    assert_has(&run.stderr, "patchproof skills add octo/kit@flask-tips");
    assert!(skill_names(&run_skills(&world, &["list"])).is_empty());

    // With everyone trusted, the stranger's repository is tried too.
    world.write_file(
        "patchproof-home/config.toml",
        "[discovery]\ntrusted = ['*']",
    );
    assert_eq!(run_with_discovery(&world).tips, "First edition.");
    let routes = world.github.state().requests.clone();
    assert!(routes.iter().any(|route| route.contains("stranger/skills")));

    // That repository does not exist, and a later run does not warn of it again.
    assert_lacks(&run_with_discovery(&world).stderr, "cannot install");
}

#[test]
fn a_registry_that_fails_or_never_answers_causes_one_warning() {
    let mut world = World::with_files(&[("skills.sh", "framework: flask")]);
    for response in [Some(Response::new(503, "text/html", "")), None] {
        let registry = Server::start(move |_| response.clone());
        world.set_variable("SKILLS_API_URL", &registry.url);

        let (_, run) = world.run_tool_calls(vec![read("calc.py")]);

        let warnings = run.stderr.matches("warning: The search for more skills");
        assert_eq!(warnings.count(), 1, "{}", run.stderr);
    }
}
