//! Makes skills for the tests to install, in folders and in a repository on the fake GitHub.

use std::process::Command;

use crate::support::World;
use crate::support::machine::{git, stdout_of};

/// The component built from `plugins/unruly`, which misbehaves on demand. It is a runner, an
/// extractor and a tool at once. As a runner it takes its orders from the project's `unruly.txt`.
pub const UNRULY_COMPONENT: &[u8] = include_bytes!("../fixtures/unruly.wasm");

/// A `skill.toml` for a runner that applies to projects with an `unruly.txt`. It ends inside its
/// `[setup]` table, so a test can append keys to that.
pub const RUNNER_MANIFEST: &str = concat!(
    "version = 1\n",
    "[runner]\n",
    "when = ['unruly.txt']\n",
    "language = 'python'\n",
    "[setup]\n",
    "network = true\n",
);

/// The working tree of the repository `octo/kit` on the fake GitHub, from the world's root.
pub const KIT_FOLDER: &str = "github/octo/kit.git";

/// Returns the text of a `SKILL.md`.
pub fn skill_document(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}.\n---\n{body}\n")
}

/// Writes the `SKILL.md` of a skill into `folder`, which is relative to the world's root.
pub fn write_skill_document(world: &World, folder: &str, name: &str, body: &str) {
    world.write_file(&format!("{folder}/SKILL.md"), skill_document(name, body));
}

/// Writes a runner skill named `unruly` into `folder`, with `component` as its plugin.
pub fn write_unruly_skill(world: &World, folder: &str, component: &[u8]) {
    write_skill_document(world, folder, "unruly", "Misbehaves.");
    world.write_file(&format!("{folder}/skill.toml"), RUNNER_MANIFEST);
    world.write_file(&format!("{folder}/plugin.wasm"), component);
}

/// Commits the files in [`KIT_FOLDER`], for the fake GitHub to serve. Returns the commit's id.
pub fn publish_kit(world: &World) -> String {
    let kit = world.root.join(KIT_FOLDER);
    git(&kit, &["init", "--quiet", "--initial-branch=main"]);
    git(&kit, &["add", "--all"]);
    git(&kit, &["commit", "--quiet", "--message=Publish"]);
    git(&kit, &["rev-parse", "HEAD"])
}

/// Runs a shell script in the world's root, outside any sandbox, and returns what it printed. Every
/// command in it must succeed.
#[track_caller]
pub fn run_shell(world: &World, script: &str) -> String {
    let mut shell = Command::new("sh");
    stdout_of(shell.args(["-ec", script]).current_dir(&world.root))
}
