//! Finds the changed data files that only tests read, whatever those files are called.
//!
//! A runner knows test data by its name or its folder. If a golden file had neither, editing it
//! would count as a fix.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::affected::project_of;
use super::mentions::{find_mentions, may_open_files};
use super::state::Testbed;
use crate::plugin::types::runner::{Change, Role};
use crate::workspace::{Tree, glob_set};

const MAX_FILE_BYTES: usize = 4 << 20;
/// A file with another extension may be a program that the tests run, and so part of the fix.
const DATA_EXTENSIONS: &str = "bin csv dat diff err good gz html in jpg json jsonl log md ok out \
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
    let paths = after.files().keys().map(PathBuf::as_path);
    let programs: Vec<&Path> = paths.filter(|path| may_open_files(path)).collect();
    let mentions = find_mentions(after, &programs, &names.collect())?;
    let files_that_mention = |name: Option<&str>| {
        let files = name.and_then(|name| mentions.get(name));
        files.map_or(&[][..], Vec::as_slice)
    };

    let mut answers = BTreeMap::new();
    let mut test_data = BTreeSet::new();
    for path in data_files {
        let mut name = name_of(path);
        if files_that_mention(name).is_empty() {
            // A test may list the files of a folder by their suffix, and never name one.
            name = folder_name_of(path);
            let with_suffix = files_that_mention(suffix_of(path));
            let mut with_folder = files_that_mention(name).iter();
            if !with_folder.any(|file| with_suffix.binary_search(file).is_ok()) {
                continue;
            }
        }

        let files = files_that_mention(name);
        let name = name.unwrap_or_default();
        if !answers.contains_key(name) {
            answers.insert(name, are_all_in_tests(testbed, after, name, files)?);
        }
        if answers[name] {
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
        // Most patches edit a file such as CHANGELOG.md, which should not cost a search.
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_notice = stem.chars().all(|letter| letter.is_ascii_uppercase());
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

/// Returns whether every mention of `name` in `files` is part of the tests.
fn are_all_in_tests(testbed: &Testbed, tree: &Tree, name: &str, files: &[&Path]) -> Result<bool> {
    for file in files {
        if !is_mentioned_only_in_tests(testbed, tree, name, file)? {
            return Ok(false);
        }
    }
    Ok(true)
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
        tree.read(file, MAX_FILE_BYTES),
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
