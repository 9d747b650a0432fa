//! Reads this project's Rust files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::machine::PROJECT_ROOT;

/// These folders hold build output and the projects that tests run on, which are not our code.
const SKIPPED_FOLDERS: [&str; 3] = ["target", "fixtures", "samples"];

/// The text of each file, by its path.
pub type Sources = BTreeMap<String, String>;

/// Reads every Rust file under one of the project's folders. The paths start at that folder.
pub fn rust_sources(folder: &str) -> Sources {
    let root = Path::new(PROJECT_ROOT).join(folder);
    let mut sources = Sources::new();
    let mut pending_folders = vec![root.clone()];

    while let Some(folder) = pending_folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let is_skipped = SKIPPED_FOLDERS.iter().any(|name| path.ends_with(name));
            if path.is_dir() && !is_skipped {
                pending_folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let relative_path = path.strip_prefix(&root).unwrap().display().to_string();
                sources.insert(relative_path, fs::read_to_string(&path).unwrap());
            }
        }
    }
    assert!(!sources.is_empty(), "{folder} has no Rust file");
    sources
}
