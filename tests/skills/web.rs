//! Tests of installing skills from a web site, and of `skills search`.

use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::command::{assert_error, first_skill, installed_path, run_skills, skill_names};
use super::fixtures::{
    KIT_FOLDER, UNRULY_COMPONENT, publish_kit, run_shell, write_skill_document, write_unruly_skill,
};
use crate::support::World;
use crate::support::http_server::{Response, Server};

/// Serves the world's folder `site`. A request that carries a credential gets nothing. A path that
/// is not there gets `missing_status`.
fn start_site(world: &World, missing_status: u16) -> Server {
    let root = world.root.join("site");
    Server::start(move |request| {
        let has_credential = !request.header("authorization").is_empty();
        let response = match fs::read(root.join(&request.path[1..])) {
            Ok(bytes) if !has_credential => Response::new(200, "text/plain", bytes),
            _ => Response::new(missing_status, "text/html", "<p>").with_header("retry-after", "0"),
        };
        Some(response)
    })
}

/// Puts the skill `unruly` on the site three ways: under `old/` in an index that lists its files,
/// as the archive `u.tgz`, and under `new/` in an index that lists that archive. The last index
/// also lists the archive as `forged`, with a wrong digest.
fn write_site(world: &World) {
    let old_folder = "site/old/.well-known/skills";
    write_unruly_skill(world, &format!("{old_folder}/unruly"), UNRULY_COMPONENT);
    let old_index =
        json!({"skills": [{"name": "unruly", "files": ["SKILL.md", "skill.toml", "plugin.wasm"]}]});
    world.write_file(&format!("{old_folder}/index.json"), old_index.to_string());

    let make_archive =
        format!("tar czf site/u.tgz -C {old_folder}/unruly .; sha256sum site/u.tgz | cut -c-64");
    let archive_digest = run_shell(world, &make_archive);

    let entry = |name: &str, sha256: &str| {
        let digest = format!("sha256:{sha256}");
        json!({"name": name, "type": "archive", "url": "/u.tgz", "digest": digest})
    };
    let new_index = json!({"skills": [entry("unruly", &archive_digest), entry("forged", "00")]});
    let new_index_path = "site/new/.well-known/agent-skills/index.json";
    world.write_file(new_index_path, new_index.to_string());
}

#[test]
fn a_skill_installs_from_a_well_known_index_of_either_version_or_a_plain_download() {
    let world = World::new();
    write_site(&world);
    let site = start_site(&world, 404);
    let add_from = |path: &str| run_skills(&world, &["add", &format!("{}/{path}", site.url)]);

    for path in ["new@unruly", "old/", "u.tgz"] {
        assert_eq!(skill_names(&add_from(path)), ["unruly"]);
        let component = fs::read(installed_path(&world, "unruly/plugin.wasm")).unwrap();
        assert!(component == UNRULY_COMPONENT, "{path} gave other bytes");
        let updated = run_skills(&world, &["update"]);
        assert_eq!(first_skill(&updated)["changed"], false);

        run_skills(&world, &["remove", "unruly"]);
    }

    assert_error(&add_from("new@forged"), 4, "not the index's digest");
    assert_error(&add_from("none"), 4, "there is nothing at");
    assert!(!installed_path(&world, "forged").exists());
}

#[test]
fn a_site_that_refuses_one_index_is_asked_for_the_other_and_then_for_a_download() {
    let world = World::new();
    write_site(&world);
    let archive = fs::read(world.root.join("site/u.tgz")).unwrap();
    world.write_file("site/latest", archive);

    for status in [403, 500] {
        let site = start_site(&world, status);
        let add_from = |path: &str| run_skills(&world, &["add", &format!("{}/{path}", site.url)]);

        for path in ["old/", "latest"] {
            assert_eq!(skill_names(&add_from(path)), ["unruly"]);
            run_skills(&world, &["remove", "unruly"]);
        }
        let cause = format!("index.json: the server answered {status}");
        assert_error(&add_from("none"), 4, &cause);
    }
}

/// Starts a registry that adds each request to `request_log`, with its credential if it has one. A
/// search for `down` fails.
fn start_registry(request_log: Arc<Mutex<Vec<String>>>) -> Server {
    Server::start(move |request| {
        let credential = request.header("authorization");
        let entry = format!("{}?{}{credential}", request.path, request.query);
        request_log.lock().unwrap().push(entry);
        if request.query.contains("down") {
            return Some(Response::new(503, "text/html", "").with_header("retry-after", "0"));
        }

        // The first source has to be read from the id. The last two entries are unusable.
        let skills = json!([
            {"id": "a/b/rare", "name": "Rare One", "source": "", "installs": 1},
            {"id": "octo/kit/notes", "name": "notes", "source": "octo/kit", "installs": 9},
            {"name": "sly", "source": "a/b; rm -r ~", "installs": 99},
            {"name": null},
        ]);
        Some(Response::json(200, &json!({"skills": skills})))
    })
}

#[test]
fn search_gives_sources_that_add_takes() {
    let mut world = World::new();
    let request_log = Arc::<Mutex<Vec<String>>>::default();
    let registry = start_registry(request_log.clone());
    world.set_variable("SKILLS_API_URL", &registry.url);
    write_skill_document(&world, KIT_FOLDER, "notes", "");
    publish_kit(&world);

    let search = run_skills(&world, &["search", "c++", "a&b", "--owner", "octo"]);
    assert_eq!(skill_names(&search), ["notes", "rare-one"]);
    let expected_request = "/api/search?q=c%2B%2B+a%26b&limit=20&owner=octo";
    assert_eq!(*request_log.lock().unwrap(), [expected_request]);

    let source = first_skill(&search)["source"].as_str().unwrap();
    let added = run_skills(&world, &["add", source]);
    assert_eq!(skill_names(&added), ["notes"]);

    assert_error(&run_skills(&world, &["search", "down"]), 4, "answered 503");
    assert_eq!(
        request_log.lock().unwrap().len(),
        6,
        "it is tried five times"
    );
    // One letter is too short to search for.
    run_skills(&world, &["search", "c"]).assert_status("error", 2);
}
