//! The tree that the current call is about.

use crate::bindings::patchproof::skill::repo as host;
use crate::path;

pub use host::read;

/// `globs`, anchored at `folder`, whose own name is matched literally.
pub fn globs_in(folder: &str, globs: &[&str]) -> Vec<String> {
    let literal: String =
        folder.chars().map(|c| if "*?[]{}".contains(c) { format!("[{c}]") } else { c.to_string() }).collect();
    globs.iter().map(|glob| path::join(&literal, glob)).collect()
}

/// The paths under `folder` that match any of `globs`.
pub fn find(folder: &str, globs: &[&str]) -> Vec<String> {
    host::find(&globs_in(folder, globs))
}

/// Each readable path with its text, in one call to the host.
pub fn texts(paths: Vec<String>) -> Vec<(String, String)> {
    let contents = read(&paths);
    let pairs = paths.into_iter().zip(contents);
    pairs.filter_map(|(path, bytes)| Some((path, String::from_utf8_lossy(&bytes?).into_owned()))).collect()
}
