//! Reads `go.mod` files.

use patchproof_sdk::repo;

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

    let mut folders = repo::project_folders("go.mod");
    folders.retain(|folder| folder != root && is_mentioned(&module_path(folder)));
    folders
}
