//! Works out which projects and which test files a change can affect.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::GlobSet;

use super::mentions::{find_mentions, may_open_files};
use super::project::Project;
use crate::workspace::{Tree, glob_set};

/// A larger file is not shown to its runner.
pub(super) const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_TEST_FILE_BYTES: usize = 1 << 20;
/// The list of related test files stops growing here, but it always has all the changed ones.
const MAX_RELATED_FILES: usize = 20;
/// A shorter file name would turn up in unrelated text by chance.
const MIN_STEM_BYTES: usize = 3;

/// Returns the index of the main suite of the project that `path` belongs to. That is the innermost
/// project that has it among its sources, or else the innermost one whose folder contains it.
pub(super) fn project_of(projects: &[Project], path: &Path) -> Option<usize> {
    let innermost = |has_path: fn(&Project, &Path) -> bool| {
        let mut projects = projects.iter();
        projects.rposition(|project| project.is_main_suite() && has_path(project, path))
    };
    innermost(Project::owns_source).or_else(|| innermost(Project::contains))
}

/// Returns those of `files` that belong to the project at `project_index`. Only its runners know
/// which suite has which file, so each of its suites gets them all.
pub(super) fn files_of_project<'a>(
    projects: &[Project],
    project_index: usize,
    files: impl IntoIterator<Item = &'a String>,
) -> Vec<String> {
    let project = &projects[project_index];
    let is_in_project = |file: &&String| {
        let index = project_of(projects, Path::new(file));
        index.is_some_and(|index| projects[index].shares_setup_with(project))
    };
    files
        .into_iter()
        // Ruling a file out by its folder costs far less than finding its project.
        .filter(|file| project.contains(Path::new(file)))
        .filter(is_in_project)
        .cloned()
        .collect()
}

/// Why a project's tests are run for a change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// The project holds a changed file, or its manifests say that it uses one.
    Declared,
    /// The project's files mention the way to a changed file, which may be chance.
    Mentioned,
}

/// Returns the indices of the projects whose tests the change from `base` to `after` can affect.
pub(super) fn affected_projects(
    projects: &[Project],
    base: &Tree,
    after: &Tree,
) -> Result<BTreeMap<usize, Link>> {
    let changed_paths = base.changed_paths(after);
    let declared_users = declared_users(projects, base, &changed_paths);

    let mut links: BTreeMap<usize, Link> = declared_users
        .into_iter()
        .map(|index| (index, Link::Declared))
        .collect();

    // A project that reaches an affected one is affected too, so the search goes on from each.
    let mut targets = changed_paths;
    targets.extend(links.keys().map(|&index| projects[index].root().into()));
    while !targets.is_empty() {
        let mut new_targets = Vec::new();
        for (index, project) in projects.iter().enumerate() {
            let uses_target = || targets.iter().any(|path| project.depends_on(path));
            if !links.contains_key(&index)
                && (uses_target() || mentions_change(project, base, &targets)?)
            {
                links.insert(index, Link::Mentioned);
                new_targets.push(project.root().into());
            }
        }
        targets = new_targets;
    }
    Ok(links)
}

/// Returns whether a project's own files name the first file or folder on the way to a change.
/// Its tests can reach another project by a relative path, which no manifest need declare.
fn mentions_change(project: &Project, base: &Tree, changed_paths: &[PathBuf]) -> Result<bool> {
    let mut names = BTreeSet::new();
    for path in changed_paths {
        let mut folders = project.root().iter();
        let first_step = path.iter().find(|&name| folders.next() != Some(name));
        names.extend(first_step.and_then(OsStr::to_str));
    }

    let source_globs = project.skill().source_globs();
    let is_own_file = |path: &&Path| {
        let is_setting = path.parent() == Some(project.root());
        let is_source = || source_globs.is_match(path) || project.user_settings().test.is_some();
        project.contains(path) && may_open_files(path, &source_globs) && (is_setting || is_source())
    };
    let paths = base.files().keys().map(PathBuf::as_path);
    let files: Vec<&Path> = paths.filter(is_own_file).collect();
    Ok(!find_mentions(base, &files, &names)?.is_empty())
}

/// Returns the projects that hold one of `changed_paths`, or that declare a use of one.
fn declared_users(projects: &[Project], base: &Tree, changed_paths: &[PathBuf]) -> BTreeSet<usize> {
    let setup_inputs: Vec<GlobSet> = projects
        .iter()
        .map(|project| glob_set(&project.setup.inputs))
        .collect();

    let mut affected = BTreeSet::new();
    for path in changed_paths {
        affected.extend(projects_that_may_read(projects, path));
        let is_user =
            |&index: &usize| projects[index].depends_on(path) || setup_inputs[index].is_match(path);
        affected.extend((0..projects.len()).filter(is_user));
    }
    affected.extend(indices_where(projects, |project| {
        let named_files = project.files_named_by_setup(base);
        changed_paths.iter().any(|path| named_files.contains(path))
    }));

    // A project that depends on an affected one is affected too.
    let mut unvisited: Vec<usize> = affected.iter().copied().collect();
    while let Some(index) = unvisited.pop() {
        let root = projects[index].root();
        for dependent in indices_where(projects, |project| project.depends_on(root)) {
            if affected.insert(dependent) {
                unvisited.push(dependent);
            }
        }
    }
    affected
}

/// Returns the projects that have `path` among their sources. A file that is nobody's source may
/// be data for the projects around it, or for any project if it lies outside them all.
fn projects_that_may_read(projects: &[Project], path: &Path) -> Vec<usize> {
    let source_owners = indices_where(projects, |project| project.owns_source(path));
    if !source_owners.is_empty() {
        return source_owners;
    }
    let enclosing_projects = indices_where(projects, |project| project.contains(path));
    if !enclosing_projects.is_empty() {
        return enclosing_projects;
    }
    (0..projects.len()).collect()
}

fn indices_where(projects: &[Project], predicate: impl Fn(&Project) -> bool) -> Vec<usize> {
    (0..projects.len())
        .filter(|&index| predicate(&projects[index]))
        .collect()
}

/// How a test file is related to a change. The closest relation comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    IsChanged,
    NamedAfterChangedFile,
    BesideChangedCode,
    MentionsChangedFile,
}

/// Returns the test files of `project` in `tree` that are most closely related to the change.
pub(super) fn related_test_files(
    project: &Project,
    tree: &Tree,
    changed_paths: &[PathBuf],
) -> Vec<String> {
    let change = ProjectChange::new(project, changed_paths);

    let mut ranked_files = BTreeSet::new();
    for file in tree.paths() {
        if project.contains(Path::new(file))
            && change.test_globs.is_match(file)
            && let Some(relation) = change.relation_to(tree, Path::new(file))
        {
            ranked_files.insert((relation, file));
        }
    }

    let mut related_files = Vec::new();
    for (relation, file) in ranked_files {
        if relation != Relation::IsChanged && related_files.len() >= MAX_RELATED_FILES {
            break;
        }
        related_files.push(file.to_owned());
    }
    related_files
}

/// The part of a change that lies in one project.
struct ProjectChange<'a> {
    paths: Vec<&'a Path>,
    /// These are the names of the changed files, without their extensions.
    stems: Vec<&'a str>,
    /// These match the project's test files.
    test_globs: GlobSet,
}

impl<'a> ProjectChange<'a> {
    fn new(project: &Project, changed_paths: &'a [PathBuf]) -> Self {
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
            paths,
            stems,
            test_globs: project.skill().test_globs(),
        }
    }

    fn relation_to(&self, tree: &Tree, test_file: &Path) -> Option<Relation> {
        if self.paths.contains(&test_file) {
            return Some(Relation::IsChanged);
        }
        if self.is_mentioned_in(&test_file.file_name()?.to_string_lossy()) {
            return Some(Relation::NamedAfterChangedFile);
        }

        let is_code_beside_test =
            |path: &&Path| path.parent() == test_file.parent() && !self.test_globs.is_match(path);
        if self.paths.iter().any(is_code_beside_test) {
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
