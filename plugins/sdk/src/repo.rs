//! The tree that the current call is about.

use crate::host::repo as host;
use crate::path;
use crate::runner::{Confidence, Project};

pub use host::read;

/// `globs`, anchored at `folder`, whose own name is matched literally.
pub fn globs_in(folder: &str, globs: &[&str]) -> Vec<String> {
    let literal: String = folder
        .chars()
        .map(|c| {
            if "*?[]{}".contains(c) {
                format!("[{c}]")
            } else {
                c.to_string()
            }
        })
        .collect();
    globs
        .iter()
        .map(|glob| path::join(&literal, glob))
        .collect()
}

/// The sorted paths under `folder` that match any of `globs`.
pub fn find(folder: &str, globs: &[&str]) -> Vec<String> {
    host::find(&globs_in(folder, globs))
}

/// The paths under any of `folders` that match any of `globs`, in one call to the host.
pub fn find_in_each(folders: &[&str], globs: &[&str]) -> Vec<String> {
    host::find(
        &folders
            .iter()
            .flat_map(|folder| globs_in(folder, globs))
            .collect::<Vec<_>>(),
    )
}

/// Each readable path with its text, in one call to the host.
pub fn texts(paths: Vec<String>) -> Vec<(String, String)> {
    let contents = read(&paths);
    let pairs = paths.into_iter().zip(contents);
    pairs
        .filter_map(|(path, bytes)| Some((path, String::from_utf8_lossy(&bytes?).into_owned())))
        .collect()
}

pub fn text(folder: &str, file: &str) -> Option<String> {
    texts(vec![path::join(folder, file)])
        .pop()
        .map(|(_, text)| text)
}

/// Whether any file under `folder` matches `glob`.
pub fn has(folder: &str, glob: &str) -> bool {
    !find(folder, &[glob]).is_empty()
}

/// Folders whose manifests belong to samples and to other people's code.
const NOT_PROJECTS: &str = "doc docs example examples fixture fixtures __fixtures__ node_modules sample samples \
    test tests testdata third_party vendor website";

/// The sorted folders, up to three deep, that hold a file matching the glob `manifest`.
pub fn project_folders(manifest: &str) -> Vec<String> {
    let files = find("", &[manifest, &format!("{{*,*/*,*/*/*}}/{manifest}")]);
    let mut folders: Vec<String> = files
        .iter()
        .map(|file| path::split(file).0.to_owned())
        .collect();
    let excluded = |part: &str| {
        part.starts_with(['.', '_']) || NOT_PROJECTS.split(' ').any(|name| name == part)
    };
    folders.retain(|folder| !folder.split('/').any(excluded));
    folders.sort();
    folders.dedup();
    folders
}

/// Those of [`project_folders`] that lie in no other.
pub fn outermost_project_folders(manifest: &str) -> Vec<String> {
    let all = project_folders(manifest);
    all.iter()
        .filter(|folder| {
            !path::upwards(folder)
                .skip(1)
                .any(|up| all.iter().any(|other| other == up))
        })
        .cloned()
        .collect()
}

/// A project that uses the folders which its `manifests` name by a `../` path.
pub fn project(root: &str, manifests: &str, confidence: Confidence, reason: &str) -> Project {
    let manifests = texts(find(root, &[manifests]));
    let words = manifests
        .iter()
        .flat_map(|(_, text)| text.split(|c: char| !c.is_alphanumeric() && !"./_-".contains(c)));
    let uses = words
        .filter(|word| word.starts_with("../"))
        .filter_map(|word| path::resolve(root, word));
    Project {
        root: root.to_owned(),
        confidence,
        reason: reason.to_owned(),
        uses: uses.collect(),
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
    fn an_edit_shows_at_once() {
        testing::repository(&[("a", "one two two")]);
        assert!(edit::replace("a", "two", "2").is_err() && edit::replace("a", "one", "1").is_ok());
        assert_eq!(text("", "a").as_deref(), Some("1 two two"));
        assert!(edit::delete("a").is_ok() && !has("", "*"));
    }
}
