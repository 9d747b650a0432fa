//! Finds the line at which each broken test begins, so that a report can point to it.

use std::collections::BTreeMap;
use std::path::Path;

use super::affected::{MAX_SOURCE_BYTES, project_of};
use super::state::Testbed;
use crate::evidence::Finding;
use crate::plugin::types::runner::Change;
use crate::workspace::Tree;

/// A patch can break thousands of files' tests, and no report points to so many.
const MAX_FILES: usize = 50;

/// Sets the line of those `findings` whose runner can tell where they are written in `after`.
pub fn add_test_lines(testbed: &Testbed, after: &Tree, findings: &mut [Finding]) {
    let mut findings_by_file: BTreeMap<String, Vec<&mut Finding>> = BTreeMap::new();
    for finding in findings {
        let file = finding.file.clone();
        findings_by_file.entry(file).or_default().push(finding);
    }

    for (file, findings) in findings_by_file.into_iter().take(MAX_FILES) {
        let lines = lines_of_tests(testbed, after, &file).unwrap_or_default();
        for finding in findings {
            finding.line = lines.get(&finding.name).copied();
        }
    }
}

/// Maps the name of each test in `file` to its first line.
fn lines_of_tests(testbed: &Testbed, tree: &Tree, file: &str) -> Option<BTreeMap<String, usize>> {
    let project = &testbed.projects[project_of(&testbed.projects, Path::new(file))?];
    let contents = tree.read(file, MAX_SOURCE_BYTES)?;
    let change = Change {
        path: file.to_owned(),
        base: None,
        patched: Some(contents.clone()),
    };
    let description = &project.project_runner.project;
    let splits = project.runner().classify(tree, description, &[change]);

    let mut lines = BTreeMap::new();
    for test in splits.ok()?.pop()?.patched_tests {
        // A definition may begin with the blank lines that separate it from the one before.
        let source = contents.get(test.start as usize..)?;
        let start = contents.len() - source.trim_ascii_start().len();
        let line = contents[..start].split(|&byte| byte == b'\n').count();
        lines.insert(test.name, line);
    }
    Some(lines)
}
