//! Finds the tests that use a change, by following imports and the names that the code refers to.
//!
//! Imports alone say too little, since a package's entry point imports all of it. So each name that
//! a changed file defines gets a weight, and passes a part of it on to the definitions that use it.
//! A test file scores the weights of the names that it uses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::index::{Document, Index, IndexedFile};
use super::paths::{self, PathResolver};
use crate::workspace::Tree;

/// Uses are followed through this many definitions between the change and a test.
const MAX_STEPS: usize = 4;
/// A definition gets this share of the weight of a name that it uses.
const SHARE_PER_STEP: f64 = 0.5;

type Weights<'a> = BTreeMap<&'a str, f64>;

/// Returns the files of `tree` with tests that can reach `changed_paths`, with the likeliest first.
/// Each has a score for how much of the changed code it uses.
pub fn find_related_tests(
    index: &mut Index,
    tree: &Tree,
    changed_paths: &[PathBuf],
) -> Vec<(String, f64)> {
    let is_changed = |file: &IndexedFile| {
        changed_paths
            .iter()
            .any(|path| path == Path::new(file.path))
    };
    let mut files = index.index_tree(tree);
    let changed_files = files.iter().filter(|file| is_changed(file));
    let languages: BTreeSet<_> = changed_files.filter_map(|file| file.extractor).collect();
    files.retain(|file| file.extractor.is_some_and(|it| languages.contains(&it)));
    let documents = index.read_documents(&files);

    let changed: Vec<usize> = (0..files.len())
        .filter(|&it| is_changed(&files[it]))
        .collect();
    let reaching = files_that_reach(&files, &documents, &changed);
    let weights = name_weights(&documents, &changed, &reaching);

    let mut test_files = Vec::from_iter(reaching);
    test_files.retain(|&file_index| documents[file_index].outline.has_tests());
    let user_counts = count_names(test_files.iter().flat_map(|&file_index| {
        let names = documents[file_index].outline.references.keys();
        names.map(String::as_str)
    }));

    // A name that every test uses does not tell them apart.
    let score = |file_index: usize| -> f64 {
        let names = documents[file_index].outline.references.keys();
        let weight_of = |name: &String| Some(weights.get(&**name)? / user_counts[&**name].sqrt());
        names
            .filter_map(weight_of)
            .fold(0.0, |sum, weight| sum + weight)
    };
    let mut scored_files: Vec<(String, f64)> = test_files
        .iter()
        .map(|&file_index| (files[file_index].path.to_owned(), score(file_index)))
        .collect();
    scored_files.sort_by(|(_, left), (_, right)| right.total_cmp(left));
    tracing::debug!("the tests that use the change are {scored_files:.2?}");
    scored_files
}

/// Returns `changed`, and the files that import one of those or use its names from the same folder,
/// directly or not. Some languages need no import within a folder.
fn files_that_reach(
    files: &[IndexedFile],
    documents: &[Document],
    changed: &[usize],
) -> BTreeSet<usize> {
    let resolver = PathResolver::new(files);
    let mut users: Vec<Vec<usize>> = vec![Vec::new(); files.len()];
    let mut definers: BTreeMap<(&str, &str), Vec<usize>> = BTreeMap::new();
    for (file_index, (file, document)) in files.iter().zip(documents).enumerate() {
        for imported in resolver.resolve_imports(file, &document.outline.imports) {
            users[imported].push(file_index);
        }
        for definition in &document.outline.definitions {
            let key = (folder_name(file), definition.name.as_str());
            definers.entry(key).or_default().push(file_index);
        }
    }
    for (file_index, (file, document)) in files.iter().zip(documents).enumerate() {
        for name in document.outline.references.keys() {
            let neighbours = definers.get(&(folder_name(file), name));
            for &definer in neighbours.into_iter().flatten() {
                users[definer].push(file_index);
            }
        }
    }

    let mut reaching = BTreeSet::from_iter(changed.iter().copied());
    let mut unvisited = changed.to_vec();
    while let Some(file_index) = unvisited.pop() {
        let new_users = users[file_index]
            .iter()
            .filter(|&&user| reaching.insert(user));
        unvisited.extend(new_users);
    }
    reaching
}

/// Folders are compared by their last part, as a package's tests may lie under another root.
fn folder_name<'a>(file: &IndexedFile<'a>) -> &'a str {
    paths::folder(file.path)
        .rsplit('/')
        .next()
        .unwrap_or_default()
}

/// Returns how likely a use of each name is to run the changed files.
fn name_weights<'a>(
    documents: &'a [Document],
    changed: &[usize],
    reaching: &BTreeSet<usize>,
) -> Weights<'a> {
    let definitions = documents.iter().flat_map(|it| &it.outline.definitions);
    let definition_counts = count_names(definitions.map(|definition| definition.name.as_str()));
    // A name that is defined in many places may well mean another of them.
    let offer = |weights: &mut Weights<'a>, name: &'a str, weight: f64| {
        let best_weight = weights.entry(name).or_default();
        *best_weight = best_weight.max(weight / definition_counts[name]);
    };

    let mut weights = Weights::new();
    for &file_index in changed {
        let outline = &documents[file_index].outline;
        for definition in &outline.definitions {
            if !outline.is_test_line(definition.line) {
                offer(&mut weights, &definition.name, 1.0);
            }
        }
    }

    for _ in 0..MAX_STEPS {
        let earlier_weights = weights.clone();
        for &file_index in reaching {
            let outline = &documents[file_index].outline;
            for (name, lines) in &outline.references {
                let Some(weight) = earlier_weights.get(name.as_str()) else {
                    continue;
                };
                let code_lines = lines.iter().filter(|&&line| !outline.is_test_line(line));
                for user in code_lines.filter_map(|&line| outline.innermost_definition_at(line)) {
                    offer(&mut weights, &user.name, weight * SHARE_PER_STEP);
                }
            }
        }
    }
    weights
}

fn count_names<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, f64> {
    let mut counts = BTreeMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1.0;
    }
    counts
}
