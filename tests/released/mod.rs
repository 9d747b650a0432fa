//! What earlier releases made must keep working. A folder here is written once, by the release that brought its
//! formats. If one of these tests fails, mend or migrate in the product, and leave the samples as they are.

use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::server::runs;
use crate::support::machine::{PROJECT, files_under, git};
use crate::support::script::*;
use crate::support::served::Served;
use crate::support::{World, assert_has};

/// Stands in the samples for the fake GitHub's address.
const GITHUB: &str = "http://github.invalid";

fn sample(path: &str) -> PathBuf {
    Path::new(PROJECT).join("tests/released/v1").join(path)
}

fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    format!(
        "{:.16x}",
        parts
            .into_iter()
            .fold(Sha256::new(), Sha256::chain_update)
            .finalize()
    )
}

/// With the samples' repository on its GitHub, and the folder `from` copied to `to`.
fn world_with(from: &str, to: &str) -> World {
    let world = World::new();
    git(
        &world.github.remote,
        &[
            "fetch",
            "--quiet",
            sample("project.bundle").to_str().unwrap(),
            "+trunk:trunk",
        ],
    );
    for (path, bytes) in files_under(&sample(from)) {
        let bytes = String::from_utf8(bytes).map_or_else(
            |binary| binary.into_bytes(),
            |text| text.replace(GITHUB, &world.github.server.url).into(),
        );
        world.put(
            Path::new(to)
                .join(path.strip_prefix(sample(from)).unwrap())
                .to_str()
                .unwrap(),
            bytes,
        );
    }
    world
}

/// The samples hold one run that was verified and turned down, and one that was killed after its edits.
fn check_served_runs(world: &World) {
    world.model.script([finish(), approve()]);
    let server = Served::start(world, &[]);
    let [killed, ended] =
        [0, 1].map(|at| runs(&server, "")[at]["run_id"].as_str().unwrap().to_owned());
    assert_eq!(
        server.once(&killed, "done")["pr_url"],
        world.github.only_pull()["html_url"]
    );
    assert_eq!(
        server.get(&format!("/run/{ended}")).json["evidence"]["fixed"][0]["id"],
        REGRESSION_TEST
    );
    assert_has(
        &server.get(&format!("/run/{ended}/diff")).text,
        "+    return a + b",
    );
}

#[test]
fn the_samples_are_as_they_were_released() {
    assert_eq!(
        digest(files_under(&sample("")).into_values()),
        "f18392f595c4f225"
    );
}

#[test]
fn the_contract_has_changed_only_in_its_comments() {
    let text = String::from_utf8(
        files_under(&Path::new(PROJECT).join("wit"))
            .into_values()
            .flatten()
            .collect(),
    );
    let text = text.unwrap();
    let words = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(str::split_whitespace);
    assert_eq!(
        digest(words),
        "ead79780dd67ee23",
        "patchproof:skill@0.1.0 is frozen, so give the change a new version"
    );
}

#[test]
fn a_component_of_each_world_works_with_its_pin_and_its_grant() {
    let world = world_with("skills-home", "own");
    for name in ["json-tools", "make-context", "shell-runner"] {
        world
            .run(&["skills", "check", &format!("own/skills/{name}"), "--grant"])
            .expect("passed", 0);
    }
    let listed = world.run(&["skills", "list"]).json;
    let tool = listed["skills"]
        .as_array()
        .unwrap()
        .iter()
        .find(|skill| skill["name"] == "json-tools")
        .unwrap();
    assert_eq!(
        json!([tool["pin"]["source"], tool["modified"], tool["granted"]]),
        json!(["octo/kit", false, true])
    );
}

#[test]
fn the_server_takes_up_its_queue_journals_and_checkpoints() {
    let world = world_with("server-home", "own");
    check_served_runs(&world);
    let ended = world.run(&["runs", "list"]).json["runs"][1]["run_id"].clone();
    let shown = world.run(&["runs", "show", ended.as_str().unwrap()]).json;
    assert_eq!(
        [&shown["status"], &shown["usage"]["input_tokens"]],
        [&json!("verified"), &json!(4000)]
    );
}

#[cfg(feature = "fleet")]
#[test]
fn so_does_a_server_on_postgres() {
    use crate::support::fleet::{Daemon, ask_postgres};
    let mut world = world_with("postgres", "dump");
    let Some(_postgres) = Daemon::postgres(&mut world) else {
        return;
    };
    let hex = |text: &str| {
        text.bytes()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    let dump = std::fs::read_to_string(world.root.join("dump/database.sql")).unwrap();
    let dump = world.put(
        "dump/database.sql",
        dump.replace(&hex(GITHUB), &hex(&world.github.server.url)),
    );
    ask_postgres(&world, &format!("\\i {}", dump.display()));
    check_served_runs(&world);
}

#[test]
fn the_settings_files_are_read() {
    let mut world = world_with("settings", ".");
    world.variables.remove("LLM_MODEL");
    world.commit();
    let ran = world.finish(
        world
            .local_command(vec![plan(&["a"])])
            .arg("--dry-run")
            .output()
            .unwrap(),
    );
    assert!(
        !ran.expect("planned", 0).stderr.contains("warning"),
        "{}",
        ran.stderr
    );
    assert_eq!(world.model.requests()[0]["model"], "released");
    ["by the command `sh check`", "framework: Released"]
        .iter()
        .for_each(|part| assert_has(&world.model.prompt(0), part));
}

#[test]
fn an_evaluation_keeps_its_results() {
    let world = world_with("evaluation", ".");
    assert_eq!(
        world.run(&["eval", "data.jsonl"]).expect("done", 0).json["totals"]["verified_and_resolved"],
        1
    );
    assert_eq!(world.model.requests().len(), 0);
}
