//! Tests that what earlier releases wrote keeps working.
//!
//! A folder of samples here is written once, by the release that introduced its formats. If one of
//! these tests fails, fix the product or add a migration to it. Never change the samples.

mod first;
mod second;

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::support::World;
use crate::support::machine::{PROJECT_ROOT, files_under, git};

/// The samples have this in place of the fake GitHub's URL, which differs in every test.
const GITHUB_PLACEHOLDER: &str = "http://github.invalid";

fn sample_path(path: &str) -> PathBuf {
    Path::new(PROJECT_ROOT).join("tests/released").join(path)
}

/// Returns the first 16 hex digits of the SHA-256 of all the parts together.
fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
    }
    format!("{:.16x}", hasher.finalize())
}

/// Creates a world whose GitHub has the samples' repository, and copies one folder of samples to
/// `destination` in it.
fn world_with_samples(sample_folder: &str, destination: &str) -> World {
    let world = World::new();
    let bundle = sample_path(sample_folder).with_file_name("project.bundle");
    let fetch = ["fetch", "--quiet", bundle.to_str().unwrap(), "+trunk:trunk"];
    git(&world.github.remote, &fetch);

    let source = sample_path(sample_folder);
    for (path, bytes) in files_under(&source) {
        let contents = match str::from_utf8(&bytes) {
            Ok(text) => text
                .replace(GITHUB_PLACEHOLDER, &world.github.server.url)
                .into_bytes(),
            Err(_) => bytes,
        };
        let target = Path::new(destination).join(path.strip_prefix(&source).unwrap());
        world.write_file(target.to_str().unwrap(), contents);
    }
    world
}

/// Returns a digest of the WIT files in `folder`, without their comments and their layout.
fn interface_digest(folder: &str) -> String {
    let folder = Path::new(PROJECT_ROOT).join(folder);
    let mut files = files_under(&folder);
    // Each later version has a subfolder.
    files.retain(|path, _| path.parent() == Some(&folder));
    let text = String::from_utf8(files.into_values().flatten().collect()).unwrap();

    let lines = text.lines();
    let code_lines = lines.filter(|line| !line.trim_start().starts_with("//"));
    digest(code_lines.flat_map(str::split_whitespace))
}
