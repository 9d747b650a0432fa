//! Splits a patch into its test changes and its fix, and builds a tree from each half.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::GlobSet;

use super::affected::{MAX_SOURCE_BYTES, project_of};
use super::manifests::with_added_dependencies;
use super::state::Testbed;
use super::test_data::find_test_data;
use crate::evidence::{PatchFacts, TestFile};
use crate::plugin::types::runner::{Change, Definition, Role, Split};
use crate::workspace::{Tree, TreeEntry, glob_set};

/// The repository's `test_paths` and `code_paths` settings, which overrule the runner on whether a
/// changed file belongs to the tests or to the fix.
pub struct FileRoleOverrides {
    test_paths: GlobSet,
    code_paths: GlobSet,
}

impl FileRoleOverrides {
    pub fn new(test_paths: &[String], code_paths: &[String]) -> Self {
        Self {
            test_paths: glob_set(test_paths),
            code_paths: glob_set(code_paths),
        }
    }

    /// Returns the role of `path`, given the one that the runner assigned to it.
    fn apply(&self, path: &Path, role: Role) -> Role {
        if self.code_paths.is_match(path) {
            Role::Code
        } else if matches!(role, Role::Code) && self.test_paths.is_match(path) {
            // The runner sees no tests in this file, so it can only be something that tests read.
            Role::Support
        } else {
            role
        }
    }
}

/// A patch, split into its test changes and its fix.
pub(super) struct SplitPatch {
    /// This is the base with the whole patch.
    pub after: Tree,
    /// This is the base with only the test changes.
    pub before: Tree,
    /// This is the base with only the fix.
    pub old_tests: Tree,
    pub facts: PatchFacts,
}

/// A file that the patch changes, with the role that it plays.
struct ChangedFile {
    path: PathBuf,
    /// This holds both versions of the file's contents.
    change: Change,
    /// This holds the file's role, and where its tests are written.
    split: Split,
}

/// Splits the change from the base to `after`.
pub(super) fn split_patch(
    testbed: &Testbed,
    after: &Tree,
    overrides: &FileRoleOverrides,
) -> Result<SplitPatch> {
    let mut facts = PatchFacts::default();
    let mut test_changes = Vec::new();
    let mut code_changes = Vec::new();

    let files = file_roles(testbed, after)?;
    let code_files = files.iter().filter(|file| file.split.role == Role::Code);
    let code_paths: Vec<&Path> = code_files.map(|file| file.path.as_path()).collect();
    let test_data = find_test_data(testbed, after, &code_paths)?;

    for mut file in files {
        // Git's attributes decide the line ends of the test data, which before needs as well.
        if test_data.contains(&file.path)
            || file.path.ends_with(".gitattributes")
            || (file.split.role == Role::Code && is_suite_program(testbed, &file.path))
        {
            file.split.role = Role::Support;
        }
        file.split.role = overrides.apply(&file.path, file.split.role);
        let entry = after.entry(&file.path);
        record_file(&mut facts, &file, entry.is_none());
        if testbed.base.entry(&file.path).is_none() {
            facts.added_files.insert(file.change.path.clone());
        }

        match &file.split.role {
            Role::Tests | Role::Support => test_changes.push((file.path, entry)),
            Role::Code => code_changes.push((file.path, entry)),
            Role::Mixed(halves) => {
                let mode = entry.map_or(TreeEntry::FILE, |entry| entry.mode);
                let test_half = after.write_blob(&halves.old_code_new_tests, mode)?;
                let code_half = after.write_blob(&halves.new_code_old_tests, mode)?;
                test_changes.push((file.path.clone(), Some(test_half)));
                code_changes.push((file.path, Some(code_half)));
            }
        }
    }

    facts.moved_files = moved_files(&testbed.base, after);
    let before = testbed.base.with_changes(test_changes)?;
    let before = with_added_dependencies(testbed, before, after)?;
    facts.has_fix = before.id() != after.id();

    Ok(SplitPatch {
        after: after.clone(),
        before,
        old_tests: testbed.base.with_changes(code_changes)?,
        facts,
    })
}

/// Returns whether the user's command for a further suite ends in `path`, and so runs it as its
/// test. A program that is followed by arguments may be the product.
fn is_suite_program(testbed: &Testbed, path: &Path) -> bool {
    testbed.projects.iter().any(|project| {
        let runner = &project.project_runner;
        let suite = runner.suite.as_ref().filter(|_| !runner.is_found_suite());
        let command = suite.and_then(|suite| suite.command.as_deref());
        let last_word = command.and_then(|command| command.split_whitespace().last());
        last_word.is_some_and(|word| project.names_file(word, path))
    })
}

/// Adds `file` to the lists in `facts` that fit its role.
fn record_file(facts: &mut PatchFacts, file: &ChangedFile, is_deleted: bool) {
    let ChangedFile { change, split, .. } = file;
    let path = change.path.clone();
    let test_file = || TestFile {
        base_sources: test_sources(change.base.as_deref(), &split.base_tests),
        patched_sources: test_sources(change.patched.as_deref(), &split.patched_tests),
        patched_definitions: split.patched_tests.clone(),
        redefined_names: redefined_names(split),
        is_deleted,
    };

    match split.role {
        Role::Code => facts.code_files.push(path),
        Role::Support => facts.support_files.push(path),
        Role::Tests => {
            facts.test_files.insert(path, test_file());
        }
        Role::Mixed(_) => {
            facts.code_files.push(path.clone());
            if split.base_tests.is_empty() && split.patched_tests.is_empty() {
                // The test half defines no test. It may be the test settings in a manifest, which
                // any test may depend on.
                facts.support_files.push(path);
            } else {
                facts.test_files.insert(path, test_file());
            }
        }
    }
}

/// Returns the names of the base's tests that the patched file defines more often.
fn redefined_names(split: &Split) -> BTreeSet<String> {
    let mut unmatched_counts: HashMap<&str, usize> = HashMap::new();
    for test in &split.base_tests {
        *unmatched_counts.entry(&test.name).or_default() += 1;
    }

    let mut names = BTreeSet::new();
    for test in &split.patched_tests {
        match unmatched_counts.get_mut(test.name.as_str()) {
            Some(0) => names.extend([test.name.clone()]),
            Some(count) => *count -= 1,
            None => {}
        }
    }
    names
}

/// Maps the path of each added file to that of a deleted file with the same contents.
fn moved_files(base: &Tree, after: &Tree) -> BTreeMap<String, String> {
    let mut deleted_paths_by_blob: HashMap<_, VecDeque<String>> = HashMap::new();
    let mut added_files = Vec::new();
    for path in base.changed_paths(after) {
        let name = path.to_string_lossy().into_owned();
        match (base.entry(&path), after.entry(&path)) {
            (Some(entry), None) => {
                let paths = deleted_paths_by_blob.entry(entry.blob).or_default();
                paths.push_back(name);
            }
            (None, Some(entry)) => added_files.push((name, entry.blob)),
            _ => {}
        }
    }

    let with_old_path = |(path, blob)| {
        let old_path = deleted_paths_by_blob.get_mut(&blob)?.pop_front()?;
        Some((path, old_path))
    };
    added_files.into_iter().filter_map(with_old_path).collect()
}

/// Asks the runner of each changed file's project for the file's role.
fn file_roles(testbed: &Testbed, after: &Tree) -> Result<Vec<ChangedFile>> {
    let mut paths_by_project: BTreeMap<Option<usize>, Vec<PathBuf>> = BTreeMap::new();
    for path in testbed.base.changed_paths(after) {
        let project_index = project_of(&testbed.projects, &path);
        paths_by_project
            .entry(project_index)
            .or_default()
            .push(path);
    }

    let mut files = Vec::new();
    for (project_index, paths) in paths_by_project {
        let changes: Vec<Change> = paths
            .iter()
            .map(|path| read_change(&testbed.base, after, path))
            .collect();

        let splits = match project_index {
            Some(index) => {
                let project = &testbed.projects[index];
                let description = &project.project_runner.project;
                project.runner().classify(after, description, &changes)?
            }
            None => roles_outside_projects(testbed, after, &changes),
        };

        for ((path, change), split) in paths.into_iter().zip(changes).zip(splits) {
            files.push(ChangedFile {
                path,
                change,
                split,
            });
        }
    }
    Ok(files)
}

/// Returns the roles of files that lie outside every project. Test settings can be shared from a
/// folder above, so a file is test support if any project's runner takes it for part of its tests.
fn roles_outside_projects(testbed: &Testbed, after: &Tree, changes: &[Change]) -> Vec<Split> {
    let mut splits = vec![plain_code(); changes.len()];
    let mut asked_runners = HashSet::new();
    for project in &testbed.projects {
        if !asked_runners.insert(&project.runner().name) {
            continue;
        }
        // A runner is not obliged to know about files outside its project.
        let description = &project.project_runner.project;
        let answers = project.runner().classify(after, description, changes);
        for (split, answer) in splits.iter_mut().zip(answers.unwrap_or_default()) {
            if matches!(answer.role, Role::Tests | Role::Support) {
                split.role = Role::Support;
            }
        }
    }
    splits
}

fn read_change(base: &Tree, after: &Tree, path: &Path) -> Change {
    Change {
        path: path.to_string_lossy().into_owned(),
        base: base.read(path, MAX_SOURCE_BYTES),
        patched: after.read(path, MAX_SOURCE_BYTES),
    }
}

fn plain_code() -> Split {
    Split {
        role: Role::Code,
        base_tests: Vec::new(),
        patched_tests: Vec::new(),
    }
}

/// Returns the source of each test that `definitions` locate in `contents`, by the test's name.
/// The sources of tests that share a name are joined.
fn test_sources(contents: Option<&[u8]>, definitions: &[Definition]) -> BTreeMap<String, String> {
    let mut sources: BTreeMap<String, String> = BTreeMap::new();
    let Some(contents) = contents else {
        return sources;
    };
    for test in definitions {
        if let Some(bytes) = contents.get(test.start as usize..test.end as usize) {
            let source = sources.entry(test.name.clone()).or_default();
            if !source.is_empty() {
                source.push('\n');
            }
            source.push_str(String::from_utf8_lossy(bytes).trim());
        }
    }
    sources
}
