//! Reads which packages and features a Cargo project has.

use std::collections::BTreeSet;

use patchproof_sdk::{path, repo};
use serde_json::Value;

use crate::call::{is_within, read_toml};

const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

/// Each feature is the name of its package and its own name.
pub type Features = BTreeSet<(String, String)>;

pub struct Package {
    pub name: String,
    folder: String,
    manifest: Value,
    pub is_member: bool,
    /// The runner tests such a package if its arguments name none.
    pub is_default: bool,
}

impl Package {
    /// Tells whether it fits a value of `--package`, such as `calc`, `calc@1` or `calc-*`.
    pub fn is_named(&self, specification: &str) -> bool {
        let name = specification.split('@').next().unwrap_or_default();
        match name.split_once('*') {
            Some((start, end)) => self.name.starts_with(start) && self.name.ends_with(end),
            None => self.name == name,
        }
    }

    /// Tells whether it has a test target of this name that runs only if it is named.
    pub fn has_optional_test(&self, name: &str) -> bool {
        let mut targets = self.manifest["test"].as_array().into_iter().flatten();
        targets.any(|target| target["name"] == name && target["test"] == false)
    }

    fn dependencies(&self) -> impl Iterator<Item = (&String, &Value)> {
        let platforms = entries(&self.manifest["target"]).map(|(_, section)| section);
        let sections = platforms.chain([&self.manifest]);
        sections
            .flat_map(|section| DEPENDENCY_TABLES.map(|name| &section[name]))
            .flat_map(entries)
    }

    /// An optional dependency is a feature too, unless a feature names it with `dep:`.
    fn feature_names(&self) -> Vec<&str> {
        let features = || entries(&self.manifest["features"]);
        let is_hidden = |name: &str| {
            let mut parts = features().flat_map(|(_, parts)| strings(parts));
            parts.any(|part| part.strip_prefix("dep:") == Some(name))
        };
        let optional_dependencies = self
            .dependencies()
            .filter(|(name, entry)| entry["optional"] == true && !is_hidden(name));
        let all = features().chain(optional_dependencies);
        all.map(|(name, _)| name.as_str()).collect()
    }
}

pub struct CargoWorkspace {
    root: String,
    /// These are all the packages in or below the root, whether or not they are members.
    pub packages: Vec<Package>,
}

impl CargoWorkspace {
    pub fn read(root: &str) -> Self {
        let mut packages = Vec::new();
        for file in repo::find(root, &["**/Cargo.toml"]) {
            let folder = path::split(&file).0.to_owned();
            let manifest = read_toml(&folder, "Cargo.toml");
            if let Some(name) = manifest["package"]["name"].as_str().map(String::from) {
                packages.push(Package {
                    name,
                    folder,
                    manifest,
                    is_member: false,
                    is_default: false,
                });
            }
        }

        let settings = &read_toml(root, "Cargo.toml")["workspace"];
        mark_members(&mut packages, root, settings);
        let default_members = &settings["default-members"];
        let default_folders = matching_folders(root, default_members);
        for package in &mut packages {
            package.is_default = package.is_member
                && (default_members.is_null() || default_folders.contains(&package.folder));
        }
        Self {
            root: root.to_owned(),
            packages,
        }
    }

    /// Returns the package that Cargo tests in `folder`, unless that is the root's.
    pub fn inner_package(&self, folder: &str) -> Option<&Package> {
        let folder = self.inner_manifest_folder(folder)?;
        self.packages
            .iter()
            .find(|package| package.folder == folder)
    }

    /// Tells whether `folder` belongs to a package or a workspace that this workspace leaves out.
    pub fn leaves_out(&self, folder: &str) -> bool {
        self.inner_manifest_folder(folder).is_some()
            && !self.inner_package(folder).is_some_and(|it| it.is_member)
    }

    fn inner_manifest_folder<'a>(&self, folder: &'a str) -> Option<&'a str> {
        path::upwards(folder)
            .take_while(|inner| *inner != self.root && is_within(&self.root, inner))
            .find(|inner| repo::has(inner, "Cargo.toml"))
    }

    /// Returns the features that these options of `cargo test` turn on in the members.
    pub fn features(&self, options: &[&str]) -> Features {
        let names = options
            .iter()
            .filter_map(|option| option.strip_prefix("--features="));
        let mut asked: Vec<&str> = names.collect();
        let mut unknown = asked.clone();
        if !options.contains(&"--no-default-features") {
            asked.push("default");
        }

        let mut features = Features::new();
        for package in self.packages.iter().filter(|package| package.is_member) {
            let own_names = package.feature_names();
            unknown.retain(|name| !own_names.contains(name));
            let mut pending = asked.clone();
            pending.retain(|name| own_names.contains(name));
            if options.contains(&"--all-features") {
                pending = own_names;
            }
            while let Some(name) = pending.pop() {
                if features.insert((package.name.clone(), name.to_owned())) {
                    pending.extend(strings(&package.manifest["features"][name]));
                }
            }
        }
        // The feature `default` stands only for its parts, so an empty one changes nothing.
        features.retain(|(_, name)| name != "default");
        features.extend(unknown.iter().map(|name| (String::new(), name.to_string())));
        features
    }
}

/// The members are the root's package, those that the workspace lists, and those that they use by
/// a path. Without a `[workspace]` table, only the root's package is one.
fn mark_members(packages: &mut [Package], root: &str, settings: &Value) {
    let listed_folders = matching_folders(root, &settings["members"]);
    let is_excluded = |folder: &String| {
        let mut excluded = strings(&settings["exclude"]).filter_map(|it| path::resolve(root, it));
        excluded.any(|outer| is_within(&outer, folder))
    };

    let mut pending = [listed_folders, vec![root.to_owned()]].concat();
    while let Some(folder) = pending.pop() {
        let is_new = |package: &&mut Package| package.folder == folder && !package.is_member;
        let Some(package) = packages.iter_mut().find(is_new) else {
            continue;
        };
        // A member that is listed by its own name outranks the exclusion of a folder above it.
        let mut names = strings(&settings["members"]);
        let is_named = names.any(|name| path::resolve(root, name).as_ref() == Some(&folder));
        package.is_member = is_named || !is_excluded(&folder);
        if !package.is_member || settings.is_null() {
            continue;
        }
        pending.extend(package.dependencies().filter_map(|(name, entry)| {
            if entry["workspace"] == true {
                path::resolve(root, settings["dependencies"][name]["path"].as_str()?)
            } else {
                path::resolve(&folder, entry["path"].as_str()?)
            }
        }));
    }
}

/// Returns the folders with a manifest that match a list of globs, such as `members`.
fn matching_folders(root: &str, globs: &Value) -> Vec<String> {
    let manifests =
        strings(globs).filter_map(|glob| path::resolve("", &format!("{glob}/Cargo.toml")));
    let files = manifests.flat_map(|glob| repo::find(root, &[&glob]));
    files.map(|file| path::split(&file).0.to_owned()).collect()
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str)
}
