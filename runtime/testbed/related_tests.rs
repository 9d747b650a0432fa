//! Finds the test files that are most closely related to a change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobSet;

use super::affected::files_of_project;
use super::project::Project;
use super::split_patch::SplitPatch;
use super::state::Testbed;
use crate::evidence::TestSelection;
use crate::workspace::Tree;

const MAX_TEST_FILE_BYTES: usize = 1 << 20;
/// The list of related test files stops growing here, but it always has all the changed ones.
const MAX_RELATED_FILES: usize = 20;
/// A scope that the user has narrowed stops at one test file in this many, or else at the minimum.
const TEST_FILES_PER_CHOSEN_FILE: usize = 5;
const MIN_CHOSEN_FILES: usize = 5;
/// There, a file must also use this share of what the likeliest file uses of one changed file.
const MIN_SHARE_OF_BEST_SCORE: f64 = 0.15;
/// A shorter file name would turn up in unrelated text by chance.
const MIN_STEM_BYTES: usize = 3;

/// How a test file is related to a change. The closest relation comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    IsChanged,
    NamedAfterChangedFile,
    /// The file has this place among those whose tests use the changed code.
    UsesChangedCode(usize),
    BesideChangedCode,
    MentionsChangedFile,
}

/// Says how many of the related test files to take.
#[derive(Clone, Copy)]
struct Breadth {
    max_files: usize,
    /// If this is false, a file is not taken just because there is room for it.
    takes_distant_files: bool,
}

impl Breadth {
    const WIDE: Self = Self {
        max_files: MAX_RELATED_FILES,
        takes_distant_files: true,
    };
}

/// Makes each project run only its related tests. One that has none on the base keeps them all,
/// since nothing could be compared.
pub(super) fn narrow_scopes(testbed: &mut Testbed, patch: &SplitPatch) {
    for index in 0..testbed.projects.len() {
        let project = &testbed.projects[index];
        let test_globs = project.skill().test_globs();
        let is_test_file =
            |path: &&str| project.contains(Path::new(path)) && test_globs.is_match(path);
        let test_file_count = testbed.base.paths().filter(is_test_file).count();
        let max_files = test_file_count / TEST_FILES_PER_CHOSEN_FILE;
        let breadth = Breadth {
            max_files: max_files.clamp(MIN_CHOSEN_FILES, MAX_RELATED_FILES),
            takes_distant_files: false,
        };

        let files = related_files(testbed, index, patch, breadth);
        if files.iter().any(|file| testbed.base.entry(file).is_some()) {
            testbed.projects[index].scope = TestSelection::Files(files);
        }
    }
}

/// Returns the test files that run in place of a suite that is too slow.
pub(super) fn files_for_slow_suite(
    testbed: &Testbed,
    project_index: usize,
    patch: &SplitPatch,
) -> BTreeSet<String> {
    related_files(testbed, project_index, patch, Breadth::WIDE)
}

/// Returns the closest test files of `project` in `tree`, without parsing any file.
pub(super) fn related_test_files(
    project: &Project,
    tree: &Tree,
    changed_paths: &[PathBuf],
) -> Vec<String> {
    ProjectChange::new(project, changed_paths).closest_files(tree, &[], Breadth::WIDE)
}

/// Returns the patch's own test files, and the closest others on the base and on after.
fn related_files(
    testbed: &Testbed,
    project_index: usize,
    patch: &SplitPatch,
    breadth: Breadth,
) -> BTreeSet<String> {
    let projects = &testbed.projects;
    let changed_paths = testbed.base.changed_paths(&patch.after);
    let change = ProjectChange::new(&projects[project_index], &changed_paths);

    let mut files = files_of_project(projects, project_index, patch.facts.test_files.keys());
    for tree in [&testbed.base, &patch.after] {
        let finder = testbed.test_finder.as_ref();
        let mut users = finder.map_or(Vec::new(), |find| find(tree, &changed_paths));
        users.retain(|(file, _)| change.project.contains(Path::new(file)));
        if !breadth.takes_distant_files {
            drop_distant_users(&mut users, patch.facts.code_files.len());
        }
        let users = files_of_project(projects, project_index, users.iter().map(|(file, _)| file));
        files.extend(change.closest_files(tree, &users, breadth));
    }
    BTreeSet::from_iter(files)
}

/// The bar is lower for a change to several files, so that a large one does not hide the tests of
/// a small one.
fn drop_distant_users(users: &mut Vec<(String, f64)>, changed_file_count: usize) {
    let best_score = users.first().map_or(0.0, |(_, score)| *score);
    let min_score = MIN_SHARE_OF_BEST_SCORE * best_score / changed_file_count.max(1) as f64;
    users.retain(|(_, score)| *score >= min_score);
}

/// The part of a change that lies in one project.
struct ProjectChange<'a> {
    project: &'a Project,
    paths: Vec<&'a Path>,
    /// These are the names of the changed files, without their extensions.
    stems: Vec<&'a str>,
    /// These match the project's test files.
    test_globs: GlobSet,
}

impl<'a> ProjectChange<'a> {
    fn new(project: &'a Project, changed_paths: &'a [PathBuf]) -> Self {
        let paths: Vec<&Path> = changed_paths
            .iter()
            .map(PathBuf::as_path)
            .filter(|path| project.contains(path))
            .collect();
        let stems = paths
            .iter()
            .filter_map(|&path| path.file_prefix()?.to_str())
            .filter(|stem| stem.len() >= MIN_STEM_BYTES)
            .collect();
        Self {
            project,
            paths,
            stems,
            test_globs: project.skill().test_globs(),
        }
    }

    /// `users` are the files whose tests use the changed code, with the likeliest first.
    fn closest_files(&self, tree: &Tree, users: &[String], breadth: Breadth) -> Vec<String> {
        // Where uses can be followed, a neighbour that uses nothing of the change is a distant file.
        let takes_neighbours = breadth.takes_distant_files || users.is_empty();

        let mut ranked_files = BTreeSet::new();
        for file in tree.paths() {
            let path = Path::new(file);
            let place = users.iter().position(|user| user == file);
            let is_test_file = self.test_globs.is_match(file) && self.project.contains(path);

            let relation = is_test_file.then(|| self.relation_to(tree, path, takes_neighbours));
            let relations = relation
                .flatten()
                .into_iter()
                .chain(place.map(Relation::UsesChangedCode));
            ranked_files.extend(relations.min().map(|relation| (relation, file)));
        }

        let mut related_files = Vec::new();
        for (relation, file) in ranked_files {
            if relation != Relation::IsChanged && related_files.len() >= breadth.max_files {
                break;
            }
            related_files.push(file.to_owned());
        }
        related_files
    }

    fn relation_to(
        &self,
        tree: &Tree,
        test_file: &Path,
        takes_neighbours: bool,
    ) -> Option<Relation> {
        if self.paths.contains(&test_file) {
            return Some(Relation::IsChanged);
        }
        if self.is_mentioned_in(&test_file.file_name()?.to_string_lossy()) {
            return Some(Relation::NamedAfterChangedFile);
        }

        let is_code_beside_test =
            |path: &&Path| path.parent() == test_file.parent() && !self.test_globs.is_match(path);
        if takes_neighbours && self.paths.iter().any(is_code_beside_test) {
            return Some(Relation::BesideChangedCode);
        }

        let contents = tree.read(test_file, MAX_TEST_FILE_BYTES)?;
        self.is_mentioned_in(&String::from_utf8_lossy(&contents))
            .then_some(Relation::MentionsChangedFile)
    }

    fn is_mentioned_in(&self, text: &str) -> bool {
        self.stems.iter().any(|stem| text.contains(stem))
    }
}
