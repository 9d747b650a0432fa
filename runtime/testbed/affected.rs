//! Works out which projects a change can affect.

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
