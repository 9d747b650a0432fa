//! Reads the packages of a workspace from its manifests.

use patchproof_sdk::{path, repo};
use serde_json::Value;

use crate::arguments::Arguments;

/// The tables of a manifest that list dependencies, in all of their spellings.
pub const DEPENDENCY_TABLES: &[&str] = &[
    "dependencies",
    "dev-dependencies",
    "dev_dependencies",
    "build-dependencies",
    "build_dependencies",
];

/// The host reads at most 64 MiB in one call.
const FILES_PER_READ: usize = 200;

/// A folder whose manifest has a `[package]` table.
pub struct Package {
    pub name: String,
    pub folder: String,
    pub manifest: Value,
}

impl Package {
    /// Returns the name and the entry of each dependency that is there on every platform.
    pub fn common_dependencies(&self) -> impl Iterator<Item = (&String, &Value)> {
        dependencies_in(&self.manifest)
    }

    /// Returns the name and the entry of each dependency.
    pub fn dependencies(&self) -> impl Iterator<Item = (&String, &Value)> {
        let platforms = self.manifest["target"].as_object().into_iter().flatten();
        self.common_dependencies()
            .chain(platforms.flat_map(|(_, section)| dependencies_in(section)))
    }
}

fn dependencies_in(section: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let names = DEPENDENCY_TABLES.iter();
    names.filter_map(|name| section[name].as_object()).flatten()
}

/// Returns every package in or below `root`, whether or not it is a member of the workspace.
pub fn read_all(root: &str) -> Vec<Package> {
    let mut packages = Vec::new();
    for (file, text) in repo::texts(repo::find(root, &["**/Cargo.toml"])) {
        let manifest = parse_manifest(&text);
        if let Some(name) = manifest["package"]["name"].as_str() {
            packages.push(Package {
                name: name.to_owned(),
                folder: path::split(&file).0.to_owned(),
                manifest,
            });
        }
    }
    packages
}

/// An invalid manifest reads as an empty one. Cargo reports the error in every test run.
fn parse_manifest(text: &str) -> Value {
    toml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// Returns the innermost package around `file`.
pub fn owner<'a>(packages: &'a [Package], file: &str) -> Option<&'a Package> {
    path::upwards(file).find_map(|folder| packages.iter().find(|package| package.folder == folder))
}

/// Reads the Rust files of `package`, without those of the `packages` inside it.
pub fn sources(package: &Package, packages: &[Package]) -> impl Iterator<Item = String> {
    let mut files = repo::find(&package.folder, &["**/*.rs"]);
    files.retain(|file| owner(packages, file).is_some_and(|owner| owner.folder == package.folder));
    let batches: Vec<Vec<String>> = files.chunks(FILES_PER_READ).map(Vec::from).collect();
    let texts = batches.into_iter().flat_map(repo::texts);
    texts.map(|(_, source)| source)
}

/// Returns those of `packages` that `cargo test` tests in the workspace at `root`.
pub fn tested<'a>(packages: &'a [Package], root: &str, arguments: &Arguments) -> Vec<&'a Package> {
    let manifest = parse_manifest(&repo::text(root, "Cargo.toml").unwrap_or_default());
    let workspace = &manifest["workspace"];
    let mut members = members(packages, root, workspace);

    let chosen_names = arguments.values("--package");
    let excluded_names = arguments.values("--exclude");
    if arguments.has_any(&["--workspace", "--all", "--exclude"]) {
        members.retain(|member| !is_named(member, &excluded_names));
    } else if !chosen_names.is_empty() {
        members.retain(|member| is_named(member, &chosen_names));
    } else if let Some(file) = arguments.values("--manifest-path").first() {
        let folder = path::resolve(root, path::split(file).0);
        members.retain(|member| Some(&member.folder) == folder.as_ref());
    } else if !workspace["default-members"].is_null() {
        let folders = matching_folders(root, &workspace["default-members"]);
        members.retain(|member| folders.contains(&member.folder));
    }
    members
}

/// Tells whether `package` fits one of `specifications`, such as `calc`, `calc@1` or `calc-*`.
pub fn is_named(package: &Package, specifications: &[&str]) -> bool {
    specifications.iter().any(|specification| {
        let name = specification.split('@').next().unwrap_or_default();
        match name.split_once('*') {
            Some((start, end)) => package.name.starts_with(start) && package.name.ends_with(end),
            None => package.name == name,
        }
    })
}

/// Returns the root's package, those that the workspace lists, and those that they use by a path.
fn members<'a>(packages: &'a [Package], root: &str, workspace: &Value) -> Vec<&'a Package> {
    let excluded_folders: Vec<String> = strings(&workspace["exclude"])
        .filter_map(|folder| path::resolve(root, folder))
        .collect();
    let is_excluded = |folder: &str| {
        path::upwards(folder).any(|parent| excluded_folders.iter().any(|one| one == parent))
    };

    let mut members: Vec<&Package> = Vec::new();
    let mut folders = matching_folders(root, &workspace["members"]);
    folders.push(root.to_owned());
    while let Some(folder) = folders.pop() {
        let is_known = members.iter().any(|member| member.folder == folder);
        if let Some(package) = packages.iter().find(|package| package.folder == folder)
            && !is_known
            && !is_excluded(&folder)
        {
            members.push(package);
            if !workspace.is_null() {
                folders.extend(used_folders(package, root, workspace));
            }
        }
    }
    members.sort_by_key(|member| &member.folder);
    members
}

fn used_folders(package: &Package, root: &str, workspace: &Value) -> Vec<String> {
    let folder_of = |(name, entry): (&String, &Value)| {
        if entry["workspace"] == true {
            path::resolve(root, workspace["dependencies"][name]["path"].as_str()?)
        } else {
            path::resolve(&package.folder, entry["path"].as_str()?)
        }
    };
    package.dependencies().filter_map(folder_of).collect()
}

/// Returns the folders with a manifest that match a list of globs, such as `members`.
fn matching_folders(root: &str, globs: &Value) -> Vec<String> {
    let manifest_globs: Vec<String> = strings(globs)
        .filter_map(|glob| path::resolve("", &format!("./{glob}/Cargo.toml")))
        .collect();
    let manifest_globs: Vec<&str> = manifest_globs.iter().map(String::as_str).collect();
    let files = repo::find(root, &manifest_globs);
    let folders = files.iter().map(|file| path::split(file).0.to_owned());
    folders.collect()
}

/// Returns the strings in a list. Any other value has none.
pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;
    use crate::arguments::tests::words;

    #[test]
    fn the_tested_packages_follow_the_manifest_and_the_arguments() {
        let workspace = "[workspace]\nmembers = ['./crates/*']\nexclude = ['crates/old']\n\
                         default-members = ['crates/a/']\ndependencies.c.path = 'c'";
        repository(&[
            ("Cargo.toml", workspace),
            (
                "crates/a/Cargo.toml",
                "package.name = 'a'\ndependencies.c.workspace = true",
            ),
            ("crates/b/Cargo.toml", "\u{feff}package.name = 'b-macros'"),
            ("crates/old/Cargo.toml", "package.name = 'old'"),
            ("crates/invalid/Cargo.toml", "[package"),
            ("c/Cargo.toml", "package.name = 'c'"),
            ("fuzz/Cargo.toml", "package.name = 'fuzz'"),
        ]);
        let packages = read_all("");

        for (line, expected) in [
            ("", "a"),
            ("--workspace", "c a b-macros"),
            ("--exclude *-macros", "c a"),
            ("-p c@1", "c"),
        ] {
            let tested = tested(&packages, "", &Arguments::parse(&words(line)));
            let names: Vec<&str> = tested.iter().map(|package| &*package.name).collect();
            assert_eq!(names.join(" "), expected);
        }
    }
}
