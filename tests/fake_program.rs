//! Replaces a program that Patchproof starts, such as `gh` or `podman`, with a shell script.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::World;

/// Saves `script` as the program `name`, in a folder that comes first on the world's `PATH`.
pub fn install(world: &mut World, name: &str, script: &str) {
    let program = world.write_file(&format!("bin/{name}"), script);
    fs::set_permissions(program, Permissions::from_mode(0o755)).unwrap();

    let path = format!("{}/bin:{}", world.root.display(), world.variables["PATH"]);
    world.set_variable("PATH", &path);
}
