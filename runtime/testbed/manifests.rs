//! Compares the manifests of two trees. A manifest is any file that decides what set-up installs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::merge_manifests::with_additions;
use super::project::Project;
use super::state::{Testbed, is_lock_file};
use crate::plugin::types::trees::ManifestEntries;
use crate::workspace::{Scratch, Tree, TreeEntry, glob_set};

const MAX_MANIFEST_BYTES: usize = 4 << 20;

/// What a change to a manifest does to the dependencies, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// The same things get installed, as after editing a comment.
    Nothing,
    /// Every old dependency stays as it is, and there are new ones.
    Addition,
    Other,
    /// The runner does not understand the file, which may be a source that set-up compiles.
    Unknown,
}

/// The manifests that differ between two trees.
pub(super) struct ManifestChanges(Vec<(PathBuf, Effect)>);

impl ManifestChanges {
    /// Asks each project's runner what the files that it reads name in `old` and in `new`.
    pub fn between(testbed: &Testbed, old: &Tree, new: &Tree) -> Result<Self> {
        let changed_paths = old.changed_paths(new);
        let mut changes = Vec::new();
        for (index, project) in testbed.projects.iter().enumerate() {
            let manifests = runner_manifests(testbed, index, new, &changed_paths)?;
            let effects = read_effects(testbed, project, old, new, &manifests)?;

            let mut named_files = project.files_named_by_setup(old);
            named_files.extend(project.files_named_by_setup(new));
            for path in &changed_paths {
                if named_files.contains(path)
                    && !manifests.contains(path)
                    && !is_read_for_each_tree(testbed, index, path)
                {
                    changes.push((path.clone(), Effect::Other));
                }
            }
            changes.extend(manifests.into_iter().zip(effects));
        }
        Ok(Self(changes))
    }

    /// Returns the sorted paths of all the changed manifests.
    pub fn all_paths(&self) -> BTreeSet<&PathBuf> {
        self.0.iter().map(|(path, _)| path).collect()
    }

    /// Returns the sorted paths of those that change what would be installed.
    pub fn effective_paths(&self) -> BTreeSet<&PathBuf> {
        let changes = self.0.iter();
        changes
            .filter(|(_, effect)| *effect != Effect::Nothing)
            .map(|(path, _)| path)
            .collect()
    }

    /// Returns `tree` with these manifests as they are in `source`.
    pub fn apply(&self, tree: &Tree, source: &Tree) -> Result<Tree> {
        let paths = self.all_paths().into_iter();
        tree.with_changes(paths.map(|path| (path.clone(), source.entry(path))))
    }

    /// Lock files are left out here, because they follow the other manifests.
    fn only_add_dependencies(&self) -> bool {
        let changes = self.0.iter();
        let effects = changes
            .filter(|(path, _)| !is_lock_file(&path.to_string_lossy()))
            .map(|(_, effect)| *effect);
        effects.max() == Some(Effect::Addition)
    }

    /// Returns `tree` with the lists of dependencies and the lock files as they are in `source`.
    pub fn apply_dependencies(mut self, tree: &Tree, source: &Tree) -> Result<Tree> {
        self.0.retain(|(path, effect)| match effect {
            Effect::Addition | Effect::Other => true,
            Effect::Nothing | Effect::Unknown => is_lock_file(&path.to_string_lossy()),
        });
        self.apply(tree, source)
    }

    /// Returns `tree` with the dependencies that only `source` has. Its own keep their versions.
    fn apply_additions(&self, tree: &Tree, source: &Tree) -> Result<Tree> {
        let paths = self.all_paths().into_iter();
        let removed_paths = paths.filter(|path| source.entry(path).is_none());
        let removed_names: Vec<_> = removed_paths.map(|path| path.file_name()).collect();

        let mut lists = Vec::new();
        // These choose no versions, but may have what goes with an addition, such as its checksum.
        let mut companions = Vec::new();
        for (path, effect) in &self.0 {
            // A package that has only moved must not be there twice.
            if tree.entry(path).is_none() && removed_names.contains(&path.file_name()) {
                continue;
            }
            // A lock file that chooses versions stays as it is, and set-up completes it.
            let files = match (is_lock_file(&path.to_string_lossy()), effect) {
                (false, Effect::Addition | Effect::Other) => &mut lists,
                (_, Effect::Nothing) => &mut companions,
                _ => continue,
            };
            if let Some(entry) = merge_file(path, tree, source)? {
                files.push((path.clone(), Some(entry)));
            }
        }
        if lists.is_empty() {
            return Ok(tree.clone());
        }
        tree.with_changes(lists.into_iter().chain(companions))
    }
}

/// Returns the file at `path` in `tree` with what `source` adds to it, if that is anything.
fn merge_file(path: &Path, tree: &Tree, source: &Tree) -> Result<Option<TreeEntry>> {
    let Some(old_entry) = tree.entry(path) else {
        return Ok(source.entry(path));
    };
    let read = |tree: &Tree| String::from_utf8(tree.read(path, MAX_MANIFEST_BYTES)?).ok();
    let (Some(old), Some(new)) = (read(tree), read(source)) else {
        return Ok(None);
    };
    let merged = with_additions(&old, &new)?;
    let entry = tree.write_blob(merged.as_bytes(), old_entry.mode)?;
    Ok((entry != old_entry).then_some(entry))
}

/// Returns those of `changed_paths` that a project's runner reads, in a set-up so far or on `tree`.
fn runner_manifests(
    testbed: &Testbed,
    project_index: usize,
    tree: &Tree,
    changed_paths: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    let select = |patterns: &[String]| -> Vec<PathBuf> {
        let globs = glob_set(patterns);
        let paths = changed_paths.iter().filter(|path| globs.is_match(path));
        paths.cloned().collect()
    };
    let mut inputs = Vec::new();
    for installation in &testbed.installations {
        if let Some((setup, _)) = installation.plans.get(project_index) {
            inputs.extend(setup.inputs.iter().cloned());
        }
    }
    if select(&inputs).is_empty() {
        return Ok(Vec::new());
    }

    // A changed manifest may include a file that the old one did not.
    let project = &testbed.projects[project_index];
    let setup = project.project_runner.setup_runner.prepare(
        tree,
        &project.project_runner.project,
        &project.runner_settings,
        &testbed.places(project, &Scratch::new()?),
    )?;
    inputs.extend(setup.inputs);
    Ok(select(&inputs))
}

fn read_effects(
    testbed: &Testbed,
    project: &Project,
    old: &Tree,
    new: &Tree,
    paths: &[PathBuf],
) -> Result<Vec<Effect>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let names: Vec<String> = paths
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    let runner = &project.project_runner.setup_runner;
    let tree_project = testbed.tree_project(project);

    let old_entries = runner.read_manifests(old, &tree_project, &names)?;
    let new_entries = runner.read_manifests(new, &tree_project, &names)?;
    let pairs = old_entries.into_iter().zip(new_entries);
    Ok(pairs.map(|(old, new)| compare(old, new)).collect())
}

fn compare(old: ManifestEntries, new: ManifestEntries) -> Effect {
    let (Some(old), Some(new)) = (old, new) else {
        return Effect::Unknown;
    };
    let old = BTreeSet::from_iter(old);
    let new = BTreeSet::from_iter(new);
    if old == new {
        Effect::Nothing
    } else if old.is_subset(&new) {
        Effect::Addition
    } else {
        Effect::Other
    }
}

/// Returns whether `path` is named by a part of the user's `setup` that runs again for each tree.
fn is_read_for_each_tree(testbed: &Testbed, project_index: usize, path: &Path) -> bool {
    let project = &testbed.projects[project_index];
    let mut steps = testbed.base_installation().generators.steps.iter();
    steps.any(|step| {
        step.project_index == project_index
            && !step.is_idle
            && project.names_file(&step.command, path)
    })
}

/// Gives `before` the dependencies that the patch adds. Otherwise a new test that imports one would
/// fail on before, and count as fixed whatever the code does.
pub(super) fn with_added_dependencies(
    testbed: &Testbed,
    before: Tree,
    after: &Tree,
) -> Result<Tree> {
    // If no test changes, then adding a missing dependency may itself be the fix.
    if !testbed.may_install_patch() || before.id() == testbed.base.id() {
        return Ok(before);
    }
    let changes = ManifestChanges::between(testbed, &before, after)?;
    let with_manifests = if changes.only_add_dependencies() {
        changes.apply(&before, after)?
    } else {
        changes.apply_additions(&before, after)?
    };

    // A manifest in a new folder is a new package, and nothing may build without its sources.
    let manifests = before.changed_paths(&with_manifests);
    let mut new_folders: Vec<&Path> = manifests.iter().filter_map(|path| path.parent()).collect();
    new_folders.retain(|folder| !before.files().keys().any(|path| path.starts_with(folder)));

    // Nor may anything build without a new file that a manifest now names, such as an example.
    let lists = manifests
        .iter()
        .filter(|path| !is_lock_file(&path.to_string_lossy()));
    let old_text = joined_text(&before, lists.clone());
    let new_text = joined_text(&with_manifests, lists);
    let is_newly_named = |path: &Path| {
        let stem = path.file_prefix().unwrap_or_default().to_string_lossy();
        before.entry(path).is_none() && new_text.contains(&*stem) && !old_text.contains(&*stem)
    };

    let sources = after.files().iter().filter(|(path, _)| {
        let is_in_new_package = new_folders.iter().any(|folder| path.starts_with(folder));
        is_in_new_package || (is_newly_named(path) && !manifests.contains(path))
    });
    with_manifests.with_changes(sources.map(|(path, entry)| (path.clone(), Some(*entry))))
}

fn joined_text<'a>(tree: &Tree, paths: impl Iterator<Item = &'a PathBuf>) -> String {
    let contents = paths.filter_map(|path| tree.read(path, MAX_MANIFEST_BYTES));
    String::from_utf8_lossy(&contents.collect::<Vec<_>>().concat()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn effect(old: &[&str], new: &[&str]) -> Effect {
        let entries = |names: &[&str]| Some(names.iter().map(|name| name.to_string()).collect());
        compare(entries(old), entries(new))
    }

    #[test]
    fn entries_are_compared_in_any_order_and_an_unknown_file_counts_as_changed() {
        assert_eq!(effect(&["a 1", "b 1"], &["b 1", "a 1"]), Effect::Nothing);
        assert_eq!(effect(&["a 1"], &["a 1", "b 1"]), Effect::Addition);
        assert_eq!(effect(&["a 1"], &["a 2", "b 1"]), Effect::Other);
        assert_eq!(effect(&["a 1"], &[]), Effect::Other);
        assert_eq!(compare(None, None), Effect::Unknown);
        assert_eq!(compare(Some(Vec::new()), None), Effect::Unknown);
    }

    #[test]
    fn a_lock_file_follows_an_addition_but_alone_is_a_bump() {
        let lock = (PathBuf::from("deps.lock"), Effect::Other);
        let manifest = (PathBuf::from("deps"), Effect::Addition);

        assert!(ManifestChanges(vec![lock.clone(), manifest]).only_add_dependencies());
        assert!(!ManifestChanges(vec![lock]).only_add_dependencies());
    }
}
