//! Knows the features of the tested packages, and which of them turn on which others.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::arguments::Arguments;
use crate::packages::{Package, strings};

/// A feature of one of the tested packages, or of a dependency.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    pub package: String,
    /// For a dependency that is turned on as a whole, this is empty.
    pub name: String,
}

impl Feature {
    pub fn new(package: &str, name: &str) -> Self {
        Self {
            package: package.to_owned(),
            name: name.to_owned(),
        }
    }

    /// By convention, such a feature is turned on only by another one.
    pub fn is_internal(&self) -> bool {
        self.name.starts_with('_') || self.name.split(['-', '_']).any(|word| word == "internal")
    }
}

pub struct Graph<'a> {
    pub packages: Vec<&'a Package>,
    /// This maps each feature of those packages to the ones that it turns on.
    implied: BTreeMap<Feature, Vec<Feature>>,
}

impl<'a> Graph<'a> {
    pub fn new(packages: Vec<&'a Package>) -> Self {
        let implied = packages
            .iter()
            .flat_map(|package| features_of(package))
            .collect();
        Self { packages, implied }
    }

    /// Returns what `--all-features` turns on.
    pub fn features(&self) -> BTreeSet<Feature> {
        let mut features = BTreeSet::new();
        self.enable(self.implied.keys().cloned().collect(), &mut features);
        features
    }

    /// Returns what is on in a run with `arguments`, which lack `--all-features`.
    pub fn enabled_by(&self, arguments: &Arguments) -> BTreeSet<Feature> {
        let mut features = Vec::new();
        for list in arguments.values("--features") {
            features.extend(list.split([',', ' ']).flat_map(|name| self.named(name)));
        }
        for package in &self.packages {
            if !arguments.has_any(&["--no-default-features"]) {
                features.push(Feature::new(&package.name, "default"));
            }
            // Cargo builds a member with all the features that any other member asks for.
            for (key, entry) in package.common_dependencies() {
                if entry["optional"] != true {
                    let names = strings(&entry["features"]);
                    features.extend(names.map(|name| Feature::new(package_name(key, entry), name)));
                }
            }
        }

        let mut enabled = BTreeSet::new();
        self.enable(features, &mut enabled);
        enabled
    }

    /// Adds `features` to `enabled`, with all that they turn on.
    pub fn enable(&self, mut features: Vec<Feature>, enabled: &mut BTreeSet<Feature>) {
        while let Some(feature) = features.pop() {
            let implied = self.implied.get(&feature);
            if enabled.insert(feature) {
                features.extend(implied.into_iter().flatten().cloned());
            }
        }
    }

    /// Returns the features that `--features` turns on for one name.
    pub fn named(&self, spelling: &str) -> Vec<Feature> {
        if let Some((package, name)) = spelling.split_once('/') {
            return vec![Feature::new(package, name)];
        }
        let features = self.implied.keys();
        features
            .filter(|feature| feature.name == spelling)
            .cloned()
            .collect()
    }

    /// Returns a feature's name for `--features`. Cargo's first resolver refuses the name of the
    /// package at `root` there, and needs that of any other.
    pub fn spelling(&self, root: &str, feature: &Feature) -> String {
        let is_root =
            |package: &&Package| package.folder == root && package.name == feature.package;
        if self.packages.iter().any(is_root) {
            return feature.name.clone();
        }
        format!("{}/{}", feature.package, feature.name)
    }
}

fn features_of(package: &Package) -> BTreeMap<Feature, Vec<Feature>> {
    let feature = |name: &str| Feature::new(&package.name, name);
    let table = package.manifest["features"].as_object();

    let mut implied = BTreeMap::new();
    let mut hidden_keys = BTreeSet::new();
    for (name, list) in table.into_iter().flatten() {
        let features = strings(list).flat_map(|item| read_item(package, item));
        implied.insert(feature(name), features.collect());
        hidden_keys.extend(strings(list).filter_map(|item| item.strip_prefix("dep:")));
    }
    // An optional dependency is a feature too, unless some feature names it with `dep:`.
    for (key, entry) in package.dependencies() {
        if entry["optional"] == true && !hidden_keys.contains(key.as_str()) {
            let dependency = Feature::new(package_name(key, entry), "");
            implied.entry(feature(key)).or_insert(vec![dependency]);
        }
    }
    implied
}

/// Reads one item of a feature's list, such as `std`, `dep:serde`, `serde/std` or `serde?/std`.
fn read_item(package: &Package, item: &str) -> Vec<Feature> {
    let of_dependency = |key: &str, name: &str| {
        let found = package.dependencies().find(|(other, _)| *other == key);
        Feature::new(
            found.map_or(key, |(_, entry)| package_name(key, entry)),
            name,
        )
    };
    if let Some(key) = item.strip_prefix("dep:") {
        vec![of_dependency(key, "")]
    } else if let Some((key, name)) = item.split_once("?/") {
        vec![of_dependency(key, name)]
    } else if let Some((key, name)) = item.split_once('/') {
        let is_optional =
            |(other, entry): (&String, &Value)| other == key && entry["optional"] == true;
        let mut features = vec![of_dependency(key, name)];
        if package.dependencies().any(is_optional) {
            features.extend([of_dependency(key, ""), Feature::new(&package.name, key)]);
        }
        features
    } else {
        vec![Feature::new(&package.name, item)]
    }
}

fn package_name<'a>(key: &'a str, entry: &'a Value) -> &'a str {
    entry["package"].as_str().unwrap_or(key)
}
