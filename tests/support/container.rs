//! Gives tests Podman and an image made from this machine's programs, so no registry is needed.

use std::env;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::machine::{PROJECT_ROOT, fetched_tool, stdout_of};

/// Returns the variables that tell Podman where an ordinary user's images are. Tests need them
/// because they replace `HOME`.
pub fn storage_variables() -> Vec<(String, String)> {
    let mut variables = Vec::new();
    let default_data_home = env::var("HOME").map(|home| home + "/.local/share");
    if let Ok(data_home) = env::var("XDG_DATA_HOME").or(default_data_home) {
        variables.push(("XDG_DATA_HOME".to_owned(), data_home));
    }
    if let Ok(runtime_dir) = env::var("XDG_RUNTIME_DIR") {
        variables.push(("XDG_RUNTIME_DIR".to_owned(), runtime_dir));
    }
    variables
}

/// Runs Podman, which must succeed, and returns what it printed.
pub fn podman(arguments: &[&str]) -> String {
    stdout_of(Command::new("podman").args(arguments))
}

/// Returns the name of the test image, or `None` if it cannot be made here. The name holds a
/// checksum of `tests/tools/make-image`, so the image is imported once for each version of that.
pub fn image() -> Option<&'static str> {
    static IMAGE: LazyLock<Option<String>> = LazyLock::new(find_or_import_image);
    IMAGE.as_deref()
}

fn find_or_import_image() -> Option<String> {
    let checksum = crc32fast::hash(include_bytes!("../tools/make-image"));
    let name = format!("localhost/patchproof-tests:{checksum:x}");
    let lookup = Command::new("podman")
        .args(["image", "exists", &name])
        .status()
        .ok()?;
    if lookup.success() {
        return Some(name);
    }

    let node = fetched_tool("node").and_then(|link| link.canonicalize().ok());
    let mut archiver = Command::new(format!("{PROJECT_ROOT}/tests/tools/make-image"))
        .args(node)
        .stdout(Stdio::piped())
        .spawn()
        .ok()?;
    let import = Command::new("podman")
        .args(["import", "-", &name])
        .stdin(archiver.stdout.take()?)
        .output();

    let is_archived = archiver.wait().ok()?.success();
    let is_imported = import.ok()?.status.success();
    (is_archived && is_imported).then_some(name)
}
