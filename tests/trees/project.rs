//! Makes the small projects of these tests, and verifies changes to them.

use crate::support::machine::search_path;
use crate::support::{CommandResult, World};

/// Creates a world whose project has only `files`. Its commands can use this machine's toolchains,
/// but get none of its settings for registries.
pub fn project(files: &[(&str, &str)]) -> World {
    let mut world = World::new();
    world.git(&["rm", "--quiet", "-r", "."]);
    write_files(&world, files);
    world.commit();

    let usual_rustup_home = format!("{}/.rustup", std::env::var("HOME").unwrap());
    let rustup_home = std::env::var("RUSTUP_HOME").unwrap_or(usual_rustup_home);
    world.set_variable("RUSTUP_HOME", &rustup_home);
    let path = format!("{}:{}", search_path(), std::env::var("PATH").unwrap());
    world.set_variable("PATH", &path);
    world
}

pub fn write_files(world: &World, files: &[(&str, &str)]) {
    for (path, contents) in files {
        world.write_file(&format!("clone/{path}"), contents);
    }
}

/// Verifies the change that writes `files`, and then takes that change out of the clone again.
#[track_caller]
pub fn verify_change(world: &World, files: &[(&str, &str)], flags: &[&str]) -> CommandResult {
    write_files(world, files);
    let result = world.run(&[&["verify", "--path", "clone"], flags].concat());
    world.git(&["reset", "--quiet", "--hard"]);
    world.git(&["clean", "--quiet", "--force", "-d"]);
    result
}
