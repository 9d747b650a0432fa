//! Lets a test use the toolchains and package registries of the machine that it runs on.

use std::process::Command;

use crate::support::machine::{require, succeeds};
use crate::support::{CommandResult, World};

/// Toolchains and package managers need these variables, and those that name a proxy.
const TOOLCHAIN_VARIABLES: [&str; 8] = [
    "PATH",
    "HOME",
    "RUSTUP_HOME",
    "JAVA_HOME",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "PIP_INDEX_URL",
];

/// Creates a world whose project has only `files`, and whose commands can use this machine's
/// toolchains and package registries.
pub fn world_with_toolchains(files: &[(&str, &str)]) -> World {
    let mut world = World::new();
    world.git(&["rm", "--quiet", "-r", "."]);
    for (path, contents) in files {
        world.write_file(&format!("clone/{path}"), contents);
    }
    world.commit();

    world.variables.remove("PIP_NO_INDEX");
    for (name, value) in std::env::vars() {
        let is_proxy = name.to_lowercase().ends_with("_proxy");
        if is_proxy || TOOLCHAIN_VARIABLES.contains(&name.as_str()) {
            world.set_variable(&name, &value);
        }
    }
    world
}

/// Returns whether the shell line `probe` succeeds. If not, the test is reported as skipped.
pub fn has_tool(probe: &str) -> bool {
    require(probe, succeeds(Command::new("sh").args(["-c", probe])))
}

/// Runs `patchproof test` on the working tree of the world's clone.
#[track_caller]
pub fn run_test(world: &World) -> CommandResult {
    world.run(&["test", "--path", "clone"])
}

/// Runs `patchproof verify` on the uncommitted changes in the world's clone.
#[track_caller]
pub fn run_verify(world: &World) -> CommandResult {
    world.run(&["verify", "--path", "clone"])
}
