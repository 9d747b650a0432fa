//! Adds a suite for the features that are off by default, so that the code behind them is tested.

mod conditions;
mod graph;
mod obstacles;

use std::collections::{BTreeMap, BTreeSet};

use patchproof_sdk::path;
use patchproof_sdk::recipes::{Omission, Project, Recipe, Source, SourceKind, Suite};

use crate::arguments::{Arguments, is_among};
use crate::packages::{self, Package, strings};
use graph::{Feature, Graph};
use obstacles::Obstacles;

const SUITE_NAME: &str = "features";
const TARGET_TABLES: &[&str] = &["bin", "test", "example", "bench"];

/// Returns the suite for those features, and an omission for the ones that cannot work.
pub fn recipe(project: &Project) -> Recipe {
    let root = &project.root;
    let arguments = Arguments::parse(&project.arguments);
    if arguments.has_any(&["--all-features"]) {
        return Recipe::default();
    }
    let packages = packages::read_all(root);
    let graph = Graph::new(packages::tested(&packages, root, &arguments));
    let enabled = graph.enabled_by(&arguments);
    let all_features = graph.features();
    if all_features.is_subset(&enabled) {
        return Recipe::default();
    }

    let mut obstacles = Obstacles::new(root, &graph);
    let mut wanted = BTreeSet::new();
    for package in &graph.packages {
        wanted.extend(survey(package, &packages, &mut obstacles));
    }
    wanted.retain(|feature| all_features.contains(feature) && !enabled.contains(feature));
    if wanted.is_empty() {
        return Recipe::default();
    }

    let has_internal_feature = all_features.difference(&enabled).any(Feature::is_internal);
    if !has_internal_feature && obstacles.first_new(&enabled, &all_features).is_none() {
        return Recipe {
            suites: vec![suite(root, with_all_features(arguments))],
            ..Recipe::default()
        };
    }
    wanted.retain(|feature| !feature.is_internal());
    let choice = choose(root, &graph, &obstacles, enabled, wanted);
    partial_recipe(root, &graph, arguments, &choice)
}

/// Reads a package's sources into `obstacles`. Returns the features that gate its code or targets.
fn survey(package: &Package, packages: &[Package], obstacles: &mut Obstacles) -> BTreeSet<Feature> {
    let mut features = BTreeSet::new();
    for source in packages::sources(package, packages) {
        let source = conditions::compact(&source);
        let names = conditions::mentioned_features(&source);
        features.extend(names.map(|name| Feature::new(&package.name, name)));
        obstacles.read_source(&package.name, &source);
    }

    let tables = TARGET_TABLES
        .iter()
        .filter_map(|key| package.manifest[key].as_array());
    let required = tables
        .flatten()
        .flat_map(|target| strings(&target["required-features"]));
    features.extend(required.map(|name| Feature::new(&package.name, name)));
    features
}

/// The features that can be turned on together, and the others.
#[derive(Default)]
struct Choice {
    usable: BTreeSet<Feature>,
    reason_by_unusable: BTreeMap<Feature, &'static str>,
}

/// Adds each of the `wanted` features that meets no obstacle. Of two that exclude each other, the
/// first by name is taken.
fn choose(
    root: &str,
    graph: &Graph,
    obstacles: &Obstacles,
    mut enabled: BTreeSet<Feature>,
    mut wanted: BTreeSet<Feature>,
) -> Choice {
    let mut choice = Choice::default();
    // A feature may need one that comes later, so the rest are tried again until none is added.
    loop {
        let usable_count = choice.usable.len();
        choice.reason_by_unusable.clear();
        for feature in std::mem::take(&mut wanted) {
            let mut candidate = enabled.clone();
            graph.enable(graph.named(&graph.spelling(root, &feature)), &mut candidate);
            if let Some(reason) = obstacles.first_new(&enabled, &candidate) {
                wanted.insert(feature.clone());
                choice.reason_by_unusable.insert(feature, reason);
            } else {
                enabled = candidate;
                choice.usable.insert(feature);
            }
        }
        if choice.usable.len() == usable_count {
            return choice;
        }
    }
}

fn with_all_features(mut arguments: Arguments) -> Arguments {
    let feature_flags = ["--features", "--no-default-features"];
    arguments
        .cargo
        .retain(|word| !is_among(&feature_flags, word));
    arguments.cargo.push("--all-features".into());
    arguments
}

fn partial_recipe(root: &str, graph: &Graph, mut arguments: Arguments, choice: &Choice) -> Recipe {
    let mut recipe = Recipe::default();
    if !choice.usable.is_empty() {
        let features = choice.usable.iter();
        let names: Vec<String> = features
            .map(|feature| graph.spelling(root, feature))
            .collect();
        arguments
            .cargo
            .push(format!("--features={}", names.join(",")));
        recipe.suites.push(suite(root, arguments));
    }

    let mut names_by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (feature, reason) in &choice.reason_by_unusable {
        let names = names_by_reason.entry(reason).or_default();
        names.push(graph.spelling(root, feature));
    }
    for (reason, names) in names_by_reason {
        recipe.omissions.push(Omission {
            what: format!("cargo test --features {}", names.join(",")),
            reason: reason.into(),
            is_suite: reason != obstacles::NOT_FOR_TESTS,
            source: source(root),
        });
    }
    recipe
}

fn suite(root: &str, arguments: Arguments) -> Suite {
    Suite {
        name: SUITE_NAME.into(),
        runner: "cargo-test".into(),
        command: None,
        arguments: arguments.into_words(),
        variables: Vec::new(),
        source: source(root),
    }
}

fn source(root: &str) -> Source {
    Source {
        kind: SourceKind::Manifest,
        place: format!("{}, features", path::join(root, "Cargo.toml")),
    }
}

#[cfg(test)]
mod tests;
