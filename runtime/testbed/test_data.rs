//! Finds the changed data files that only tests read, whatever those files are called.
//!
//! A runner knows test data by its name or its folder. If a golden file had neither, editing it
//! would count as a fix.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::affected::{MAX_SOURCE_BYTES, project_of};
use super::mentions::{find_mentions, may_open_files};
use super::state::Testbed;
use crate::plugin::types::runner::{Change, Role};
use crate::skills::Skill;
use crate::workspace::{Tree, glob_set};

/// Most patches edit one of these files, which should not cost a search.
const NOTICE_NAMES: &str = "AUTHORS CHANGELOG CHANGES CONTRIBUTING HISTORY NEWS README";
/// A file with another extension may be a program that the tests run, and so part of the fix.
const DATA_EXTENSIONS: &str = "ans bin csv dat diff err good gz html in jpg json jsonl log md ok out \
    output pdf png ref res result stderr stdout svg tsv txt xml yaml yml";

/// Returns those of `changed_paths` that are data, and that tests mention but the code does not.
pub(super) fn find_test_data(
    testbed: &Testbed,
    after: &Tree,
    changed_paths: &[&Path],
) -> Result<BTreeSet<PathBuf>> {
    let data_files = data_files(testbed, changed_paths);
    if data_files.is_empty() {
        return Ok(BTreeSet::new());
    }

    let names = data_files.iter().flat_map(|path| {
        let names = [name_of(path), folder_name_of(path), suffix_of(path)];
        names.into_iter().flatten()
    });
    let skills = testbed.projects.iter().map(|project| project.skill());
    let source_patterns: Vec<&String> = skills.flat_map(Skill::source_patterns).collect();
    let sources = glob_set(&source_patterns);
    let paths = after.files().keys().map(PathBuf::as_path);
    let programs: Vec<&Path> = paths
        .filter(|path| may_open_files(path, &sources))
        .collect();
    let mentions = find_mentions(after, &programs, &names.collect())?;
    let files_that_mention = |name: Option<&str>| {
        let files = name.and_then(|name| mentions.get(name));
        files.map_or(&[][..], Vec::as_slice)
    };

    let mut answers = BTreeMap::new();
    let mut test_data = BTreeSet::new();
    for path in data_files {
        // A program may find a file by its folder and its suffix, and never name it.
        let mut readers = Vec::new();
        let with_suffix = files_that_mention(suffix_of(path));
        for name in [name_of(path), folder_name_of(path)] {
            let files = files_that_mention(name).iter();
            let is_reader =
                |file: &&&Path| name == name_of(path) || with_suffix.binary_search(file).is_ok();
            readers.extend(files.filter(is_reader).map(|&file| (name, file)));
        }

        let mut is_test_data = !readers.is_empty();
        for (name, file) in readers {
            let name = name.unwrap_or_default();
            let is_in_tests = match answers.entry((name, file)) {
                Entry::Occupied(answer) => *answer.get(),
                Entry::Vacant(answer) => {
                    *answer.insert(is_mentioned_only_in_tests(testbed, after, name, file)?)
                }
            };
            if !is_in_tests {
                is_test_data = false;
                break;
            }
        }
        if is_test_data {
            test_data.insert(path.to_owned());
        }
    }
    Ok(test_data)
}

/// Returns those of `paths` that hold data, and are no manifest.
fn data_files<'a>(testbed: &Testbed, paths: &[&'a Path]) -> Vec<&'a Path> {
    let projects = testbed.projects.iter();
    let setup_inputs: Vec<String> = projects
        .flat_map(|project| project.setup.inputs.clone())
        .collect();
    let setup_inputs = glob_set(&setup_inputs);

    let is_data = |path: &&Path| {
        let mut extensions = DATA_EXTENSIONS.split_whitespace();
        let has_data_extension = extensions.any(|data| path.extension() == Some(OsStr::new(data)));
        let stem = path.file_stem().unwrap_or_default();
        let is_notice = NOTICE_NAMES.split_whitespace().any(|name| stem == name);
        // Web frameworks find a template by convention, so the code need not name it.
        let is_template = path.iter().any(|name| name == "templates");
        has_data_extension && !is_notice && !is_template && !setup_inputs.is_match(path)
    };
    paths.iter().copied().filter(is_data).collect()
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}

fn folder_name_of(path: &Path) -> Option<&str> {
    name_of(path.parent()?)
}

/// Returns the extension of `path`, with its dot.
fn suffix_of(path: &Path) -> Option<&str> {
    let name = name_of(path)?;
    name.get(name.rfind('.')?..)
}

/// Asks the runner of `file` whether an edit of `name` would be a test change. That also tells the
/// tests from the code in a file that has both.
fn is_mentioned_only_in_tests(
    testbed: &Testbed,
    tree: &Tree,
    name: &str,
    file: &Path,
) -> Result<bool> {
    let (Some(index), Some(contents)) = (
        project_of(&testbed.projects, file),
        tree.read(file, MAX_SOURCE_BYTES),
    ) else {
        return Ok(false);
    };
    let original = String::from_utf8_lossy(&contents);
    let edited = original.replace(name, &format!("{name}_"));
    let change = Change {
        path: file.to_string_lossy().into_owned(),
        base: Some(original.as_bytes().to_vec()),
        patched: Some(edited.into_bytes()),
    };

    let project = &testbed.projects[index];
    let description = &project.project_runner.project;
    let splits = project.runner().classify(tree, description, &[change])?;
    Ok(splits.iter().all(|split| match &split.role {
        Role::Tests | Role::Support => true,
        Role::Mixed(halves) => halves.new_code_old_tests == original.as_bytes(),
        Role::Code => false,
    }))
}
