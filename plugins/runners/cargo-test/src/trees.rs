//! Gives each tree its own crates and its own build.

use patchproof_sdk::manifest;
use patchproof_sdk::trees::{Guest, Project, SetupDetails};
use serde_json::Value;

use crate::arguments::Arguments;
use crate::packages::DEPENDENCY_TABLES;

const OVERRIDE_TABLES: &[&str] = &["patch", "replace"];

pub struct CargoTrees;

impl Guest for CargoTrees {
    fn describe_setup(_: Project) -> SetupDetails {
        SetupDetails::default()
    }

    /// The test command builds too, and reports any error. This only spares each repeat the work.
    fn build(project: Project) -> Vec<String> {
        vec![Arguments::parse(&project.arguments).early_build(&project.root)]
    }

    fn read_manifests(_: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        manifest::read_each(&paths, |path, text| {
            let file: Value = toml::from_str(text).ok()?;
            if path.ends_with("Cargo.toml") {
                Some(downloaded_dependencies(&file))
            } else if path.ends_with("Cargo.lock") {
                Some(downloaded_packages(&file))
            } else {
                Some(manifest::flatten(&file))
            }
        })
    }
}

/// Returns the dependencies that come from outside the repository, and where they come from.
/// Cargo reads the rest of a manifest again in every build, so that does not matter to set-up.
fn downloaded_dependencies(file: &Value) -> Vec<String> {
    let mut sections = vec![file, &file["workspace"]];
    sections.extend(
        file["target"]
            .as_object()
            .into_iter()
            .flat_map(|targets| targets.values()),
    );

    let mut entries = Vec::new();
    for section in sections {
        let tables = DEPENDENCY_TABLES
            .iter()
            .filter_map(|name| section[name].as_object());
        for (name, dependency) in tables.flatten() {
            // These are in the repository, or are named in full by the workspace's manifest.
            if dependency["path"].is_null() && dependency["workspace"].is_null() {
                entries.push(format!("{name} {}", describe_source(dependency)));
            }
        }
    }
    for name in OVERRIDE_TABLES {
        entries.push(format!("{name} {}", file[name]));
    }
    entries.retain(|entry| !entry.ends_with(" null"));
    entries
}

/// Describes a dependency alike whether it is written as a version or as a table.
fn describe_source(dependency: &Value) -> String {
    match dependency {
        Value::String(_) => format!("version = {dependency}"),
        _ => manifest::flatten(dependency).join(", "),
    }
}

/// Returns the locked packages, without the workspace's own, which have no `source`.
fn downloaded_packages(lock: &Value) -> Vec<String> {
    let packages = lock["package"].as_array().into_iter().flatten();
    packages
        .filter(|package| !package["source"].is_null())
        .map(|package| {
            format!(
                "{} {} {}",
                package["name"], package["version"], package["source"]
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{repository, tree_project};

    use super::*;

    fn entries(path: &str, text: &str) -> Option<Vec<String>> {
        repository(&[(path, text)]);
        CargoTrees::read_manifests(tree_project(), vec![path.into()]).remove(0)
    }

    #[test]
    fn only_what_is_downloaded_counts_in_a_manifest() {
        let base = entries(
            "Cargo.toml",
            "[package]\nversion = '1.0.0'\n[dependencies]\na = '1'",
        );
        let same = "[package]\nversion = '1.0.1'\n[features]\nfast = []\n\
                    [dependencies]\na = { version = '1' }\nb = { path = 'b' }";

        assert_eq!(entries("Cargo.toml", same), base);
        assert_ne!(entries("Cargo.toml", "[dependencies]\na = '2'"), base);
        assert_ne!(
            entries("Cargo.toml", "[target.unix.dependencies]\na = '1'"),
            Some(vec![])
        );
        assert_eq!(entries("Cargo.toml", "[dependencies"), None);
    }

    #[test]
    fn a_lock_file_may_change_the_versions_of_the_workspace() {
        let lock = "[[package]]\nname = 'a'\nversion = '1.0.0'\n";

        assert_eq!(entries("Cargo.lock", lock), Some(vec![]));
        assert_ne!(
            entries("Cargo.lock", &format!("{lock}source = 'registry'")),
            Some(vec![])
        );
    }
}
