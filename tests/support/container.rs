//! Podman, with an image made from this machine's own programs.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::machine::{PROJECT, fetched, output};

/// Where Podman has the images of an ordinary user, whose home a test replaces.
pub fn storage() -> Vec<(String, String)> {
    let data =
        std::env::var("XDG_DATA_HOME").or(std::env::var("HOME").map(|home| home + "/.local/share"));
    let places = [
        ("XDG_DATA_HOME", data),
        ("XDG_RUNTIME_DIR", std::env::var("XDG_RUNTIME_DIR")),
    ];
    places
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value.ok()?)))
        .collect()
}

pub fn podman(arguments: &[&str]) -> String {
    output(Command::new("podman").args(arguments))
}

/// It is imported once for each version of the script.
pub fn image() -> Option<&'static str> {
    static IMAGE: LazyLock<Option<String>> = LazyLock::new(|| {
        let name = format!(
            "localhost/patchproof-tests:{:x}",
            crc32fast::hash(include_bytes!("../tools/make-image"))
        );
        if !Command::new("podman")
            .args(["image", "exists", &name])
            .status()
            .ok()?
            .success()
        {
            let mut script = Command::new(format!("{PROJECT}/tests/tools/make-image"));
            let mut making = script
                .args(fetched("node").and_then(|link| link.canonicalize().ok()))
                .stdout(Stdio::piped())
                .spawn()
                .ok()?;
            let imported = Command::new("podman")
                .args(["import", "-", &name])
                .stdin(making.stdout.take()?)
                .output();
            (making.wait().ok()?.success() && imported.ok()?.status.success()).then_some(())?;
        }
        Some(name)
    });
    IMAGE.as_deref()
}
