//! Other people's skills: finding, installing, pinning and using them.

mod authors;
mod discovery;
mod grants;
mod install;
mod pinning;
mod prose;
mod tools;
mod web;

use std::path::PathBuf;
use std::process::Command;

use crate::support::machine::{git, output};
use crate::support::{Ran, World};

const MANIFEST: &str =
    "version = 1\n[runner]\nwhen = ['unruly.txt']\nlanguage = 'python'\n[setup]\nnetwork = true\n";
const COMPONENT: &[u8] = include_bytes!("../fixtures/unruly.wasm");

fn document(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}.\n---\n{body}\n")
}

/// Writes a runner named `unruly` into `folder`.
fn plugin(world: &World, folder: &str, component: &[u8]) {
    world.put(
        &format!("{folder}/SKILL.md"),
        document("unruly", "Misbehaves."),
    );
    world.put(&format!("{folder}/skill.toml"), MANIFEST);
    world.put(&format!("{folder}/plugin.wasm"), component);
}

/// Commits what lies in `octo/kit` on the fake GitHub. Gives the commit.
fn publish_kit(world: &World) -> String {
    let kit = world.root.join(KIT);
    for command in [
        &["init", "--quiet", "--initial-branch=main"][..],
        &["add", "--all"],
        &["commit", "--quiet", "--message=Publish"],
    ] {
        git(&kit, command);
    }
    git(&kit, &["rev-parse", "HEAD"])
}

const KIT: &str = "github/octo/kit.git";

fn skills(world: &World, words: &[&str]) -> Ran {
    world.run(&[&["skills", "--path", "clone"], words].concat())
}

#[track_caller]
fn names(ran: &Ran) -> Vec<&str> {
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    let rows = ran.json["skills"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["scope"] != "built_in");
    rows.map(|row| row["name"].as_str().unwrap()).collect()
}

fn installed(world: &World, path: &str) -> PathBuf {
    world.clone.join(".agents/skills").join(path)
}

fn shell(world: &World, line: &str) -> String {
    output(
        Command::new("sh")
            .args(["-ec", line])
            .current_dir(&world.root),
    )
}
