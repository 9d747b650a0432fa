use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::*;
use crate::support::assert_has;
use crate::support::server::{Response, Server};

/// Serves the folder `site`, and fails a request that has a credential.
fn site(world: &World) -> Server {
    let root = world.root.join("site");
    Server::start(move |request| {
        let file = fs::read(root.join(&request.path[1..]))
            .ok()
            .filter(|_| request.header("authorization").is_empty());
        Some(
            file.map_or(Response::new(404, "text/html", "<p>"), |bytes| {
                Response::new(200, "text/plain", bytes)
            }),
        )
    })
}

#[test]
fn a_well_known_index_of_either_version_or_a_plain_download() {
    let world = World::new();
    let (server, new, old) = (
        site(&world),
        "site/new/.well-known/agent-skills",
        "site/old/.well-known/skills",
    );
    plugin(&world, &format!("{old}/unruly"), COMPONENT);
    let files =
        json!({"skills": [{"name": "unruly", "files": ["SKILL.md", "skill.toml", "plugin.wasm"]}]});
    world.put(&format!("{old}/index.json"), files.to_string());
    let digest = shell(
        &world,
        &format!("tar czf site/u.tgz -C {old}/unruly .; sha256sum site/u.tgz | cut -c-64"),
    );
    let listing = |name, digest: &str| json!({"name": name, "type": "archive", "url": "/u.tgz", "digest": format!("sha256:{digest}")});
    world.put(
        &format!("{new}/index.json"),
        json!({"skills": [listing("unruly", &digest), listing("forged", "00")]}).to_string(),
    );

    for path in ["new@unruly", "old/", "u.tgz"] {
        assert_eq!(
            names(&skills(&world, &["add", &format!("{}/{path}", server.url)])),
            ["unruly"]
        );
        assert!(fs::read(installed(&world, "unruly/plugin.wasm")).unwrap() == COMPONENT);
        assert_eq!(
            skills(&world, &["update"]).json["skills"][0]["changed"],
            false
        );
        skills(&world, &["remove", "unruly"]);
    }
    for (path, complaint) in [
        ("new@forged", "not the index's digest"),
        ("none", "there is nothing at"),
    ] {
        assert_has(
            &skills(&world, &["add", &format!("{}/{path}", server.url)])
                .expect("error", 4)
                .complaint(),
            complaint,
        );
    }
    assert!(!installed(&world, "forged").exists());
}

#[test]
fn search_gives_sources_that_add_takes() {
    let mut world = World::new();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let shared = asked.clone();
    let registry = Server::start(move |request| {
        shared.lock().unwrap().push(format!(
            "{}?{}{}",
            request.path,
            request.query,
            request.header("authorization")
        ));
        let rows = json!([
            {"id": "a/b/rare", "name": "Rare One", "source": "", "installs": 1},
            {"id": "octo/kit/notes", "name": "notes", "source": "octo/kit", "installs": 9},
            {"name": "sly", "source": "a/b; rm -r ~", "installs": 99},
            {"name": null},
        ]);
        Some(if request.query.contains("down") {
            Response::new(503, "text/html", "")
        } else {
            Response::json(200, &json!({"skills": rows}))
        })
    });
    world.set("SKILLS_API_URL", &registry.url);
    let found = skills(&world, &["search", "c++", "a&b", "--owner", "octo"]);
    assert_eq!(names(&found), ["notes", "rare-one"]);
    assert_eq!(
        *asked.lock().unwrap(),
        ["/api/search?q=c%2B%2B+a%26b&limit=20&owner=octo"]
    );

    world.put(&format!("{KIT}/SKILL.md"), document("notes", ""));
    publish_kit(&world);
    assert_eq!(
        names(&skills(
            &world,
            &["add", found.json["skills"][0]["source"].as_str().unwrap()]
        )),
        ["notes"]
    );
    assert_has(
        &skills(&world, &["search", "down"])
            .expect("error", 4)
            .complaint(),
        "answered 503",
    );
    skills(&world, &["search", "c"]).expect("error", 2);
}
