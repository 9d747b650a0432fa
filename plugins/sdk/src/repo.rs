//! Finds and reads files in the tree that the current call is about.
//!
//! Every path that these functions return is relative to the repository's root. In a glob, `*`
//! stops at `/` and `**` does not.

use crate::host::repo as host;
use crate::path;
use crate::runner::{Confidence, Project};

pub use host::read;

/// A manifest in one of these folders belongs to a sample or to third-party code, not to a project.
const NON_PROJECT_FOLDERS: &[&str] = &[
    "doc",
    "docs",
    "example",
    "examples",
    "fixture",
    "fixtures",
    "__fixtures__",
    "node_modules",
    "sample",
    "samples",
    "test",
    "tests",
    "testdata",
    "third_party",
    "vendor",
    "website",
];

/// Puts `folder` in front of each glob. Glob characters in the folder's name are escaped, so that
/// they match literally.
pub fn globs_in(folder: &str, globs: &[&str]) -> Vec<String> {
    let escaped_folder = escape_glob(folder);
    globs
        .iter()
        .map(|glob| path::join(&escaped_folder, glob))
        .collect()
}

fn escape_glob(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if "*?[]{}".contains(character) {
            escaped.extend(['[', character, ']']);
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Returns the sorted paths that match any of `globs`, which are relative to `folder`.
pub fn find(folder: &str, globs: &[&str]) -> Vec<String> {
    host::find(&globs_in(folder, globs))
}

/// Does what [`find`] does for several folders, in one call to the host.
pub fn find_in_each(folders: &[&str], globs: &[&str]) -> Vec<String> {
    let all_globs: Vec<String> = folders
        .iter()
        .flat_map(|folder| globs_in(folder, globs))
        .collect();
    host::find(&all_globs)
}

/// Reads several files in one call to the host, and returns each path with its text.
///
/// A file that cannot be read is left out. Invalid UTF-8 becomes the replacement character.
pub fn texts(paths: Vec<String>) -> Vec<(String, String)> {
    let contents = read(&paths);
    let mut texts = Vec::new();
    for (path, bytes) in paths.into_iter().zip(contents) {
        if let Some(bytes) = bytes {
            texts.push((path, String::from_utf8_lossy(&bytes).into_owned()));
        }
    }
    texts
}

/// Returns the text of `file` in `folder`, or `None` if it is missing or cannot be read.
pub fn text(folder: &str, file: &str) -> Option<String> {
    let (_, text) = texts(vec![path::join(folder, file)]).pop()?;
    Some(text)
}

/// Tells whether any file matches `glob`, which is relative to `folder`.
pub fn has(folder: &str, glob: &str) -> bool {
    !find(folder, &[glob]).is_empty()
}

/// Returns the sorted folders that hold a file whose name matches the glob `manifest`.
///
/// It searches the root and up to three levels below. It skips folders whose names start with `.`
/// or `_`, and those that usually hold documentation, samples, tests or third-party code.
pub fn project_folders(manifest: &str) -> Vec<String> {
    let nested_manifest = format!("{{*,*/*,*/*/*}}/{manifest}");
    let mut folders = Vec::new();
    for file in find("", &[manifest, &nested_manifest]) {
        let (folder, _) = path::split(&file);
        if !folder.split('/').any(is_non_project_folder) {
            folders.push(folder.to_owned());
        }
    }
    folders.sort();
    folders.dedup();
    folders
}

fn is_non_project_folder(name: &str) -> bool {
    name.starts_with(['.', '_']) || NON_PROJECT_FOLDERS.contains(&name)
}

/// Returns those of the [`project_folders`] that do not lie inside another one.
pub fn outermost_project_folders(manifest: &str) -> Vec<String> {
    let folders = project_folders(manifest);
    let is_project = |candidate: &str| folders.iter().any(|folder| folder == candidate);
    let is_nested = |folder: &str| path::upwards(folder).skip(1).any(is_project);
    folders
        .iter()
        .filter(|folder| !is_nested(folder))
        .cloned()
        .collect()
}

/// Describes the project at `root`, for a runner's `detect`.
///
/// It reads the files in `root` that match the glob `manifests`. Every path in them that starts
/// with `../` is taken to be a folder that the project uses.
pub fn project(root: &str, manifests: &str, confidence: Confidence, reason: &str) -> Project {
    let is_path_char = |c: char| c.is_alphanumeric() || "./_-".contains(c);
    let mut uses = Vec::new();
    for (_, manifest) in texts(find(root, &[manifests])) {
        for word in manifest.split(|c| !is_path_char(c)) {
            if word.starts_with("../") {
                uses.extend(path::resolve(root, word));
            }
        }
    }

    Project {
        root: root.to_owned(),
        confidence,
        reason: reason.to_owned(),
        uses,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{edit, testing};

    #[test]
    fn projects_are_found_outside_samples_and_know_what_they_use() {
        testing::repository(&[
            ("a[1]/m", "lib = ../b"),
            ("a[1]/in/m", ""),
            ("b/m", ""),
            ("examples/c/m", ""),
        ]);
        assert_eq!(outermost_project_folders("m"), ["a[1]", "b"]);
        assert_eq!(project("a[1]", "m", Confidence::Guess, "").uses, ["b"]);
    }

    #[test]
    fn an_edit_is_visible_at_once() {
        testing::repository(&[("a", "one two two")]);

        assert!(edit::replace("a", "two", "2").is_err());
        assert!(edit::replace("a", "one", "1").is_ok());
        assert_eq!(text("", "a").as_deref(), Some("1 two two"));

        assert!(edit::delete("a").is_ok());
        assert!(!has("", "*"));
    }
}
