//! Reads `go.mod` files.

use patchproof_sdk::{manifest, path, repo};

/// Returns the sorted folders of the repository's modules. One that `go.work` uses is among them
/// even in a folder such as `examples`.
pub fn module_folders() -> Vec<String> {
    let mut folders = repo::project_folders("go.mod");
    let workspace = repo::text("", "go.work").unwrap_or_default();
    for line in manifest::lines(&workspace, "//") {
        let folder = path::resolve("", line.trim_start_matches("use "));
        folders.extend(folder.filter(|folder| repo::has(folder, "go.mod")));
    }
    folders.sort();
    folders.dedup();
    folders
}

/// Returns the import path of the module at `root`, or an empty string if it declares none.
pub fn module_path(root: &str) -> String {
    let manifest = repo::text(root, "go.mod").unwrap_or_default();
    let declared_path = manifest
        .lines()
        .find_map(|line| line.strip_prefix("module")?.split_whitespace().next());
    declared_path
        .unwrap_or_default()
        .trim_matches('"')
        .to_owned()
}

/// Returns the folders of the repository's other modules that the `go.mod` at `root` mentions.
pub fn required_local_modules(root: &str) -> Vec<String> {
    let manifest = repo::text(root, "go.mod").unwrap_or_default();
    let is_mentioned = |module: &str| manifest.split_whitespace().any(|word| word == module);

    let mut folders = module_folders();
    folders.retain(|folder| folder != root && is_mentioned(&module_path(folder)));
    folders
}
