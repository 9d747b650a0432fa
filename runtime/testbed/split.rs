//! Splits a patch into its test changes and the rest, and learns which tests it touched.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::GlobSet;

use super::Testbed;
use crate::plugin::contract::{Change, Definition, Role, Split};
use crate::workspace::{Entry, Tree, glob_set};

const LARGEST_FILE: usize = 4 << 20;
/// The share of words that a new test must have in common with a removed one to be its successor.
const RENAME_SIMILARITY: f32 = 0.7;

/// The repository's own word on which files are tests. It beats the runner's.
pub struct Overrides {
    tests: GlobSet,
    code: GlobSet,
}

impl Overrides {
    pub fn new(test_paths: &[String], code_paths: &[String]) -> Self {
        Self {
            tests: glob_set(test_paths),
            code: glob_set(code_paths),
        }
    }
}

/// A changed file that holds tests: each test's source by name, on both sides.
#[derive(Default)]
pub struct TestFile {
    pub base: BTreeMap<String, String>,
    pub patched: BTreeMap<String, String>,
    /// Where the patched tests are written.
    pub definitions: Vec<Definition>,
    pub deleted: bool,
}

pub struct Patch {
    pub after: Tree,
    /// The base with only the test changes.
    pub before: Tree,
    /// The base with all but the test changes.
    pub old_tests: Tree,
    pub test_files: BTreeMap<String, TestFile>,
    /// Fixtures, helpers and settings, which any test may read.
    pub support_files: Vec<String>,
    pub code_files: Vec<String>,
}

impl Testbed {
    pub(super) fn split(&self, after: &Tree, overrides: &Overrides) -> Result<Patch> {
        let (mut test_side, mut code_side) = (Vec::new(), Vec::new());
        let (mut test_files, mut support_files, mut code_files) =
            (BTreeMap::new(), Vec::new(), Vec::new());
        for (path, change, split) in self.classify(after)? {
            let role = match split.role {
                _ if overrides.code.is_match(&path) => Role::Code,
                Role::Code if overrides.tests.is_match(&path) => Role::Support,
                role => role,
            };
            let entry = after.entry(&path);
            // Test settings inside a manifest, say: any test may depend on them.
            if matches!(role, Role::Mixed(_))
                && split.base_tests.is_empty()
                && split.patched_tests.is_empty()
            {
                support_files.push(change.path.clone());
            } else if matches!(role, Role::Tests | Role::Mixed(_)) {
                let file = TestFile {
                    base: sources(change.base.as_deref(), &split.base_tests),
                    patched: sources(change.patched.as_deref(), &split.patched_tests),
                    definitions: split.patched_tests,
                    deleted: entry.is_none(),
                };
                test_files.insert(change.path.clone(), file);
            }
            match role {
                Role::Tests => test_side.push((path, entry)),
                Role::Support => {
                    support_files.push(change.path);
                    test_side.push((path, entry));
                }
                Role::Code => {
                    code_files.push(change.path);
                    code_side.push((path, entry));
                }
                Role::Mixed(halves) => {
                    let mode = entry.map_or(Entry::FILE, |entry| entry.mode);
                    code_files.push(change.path);
                    test_side.push((
                        path.clone(),
                        Some(after.store(&halves.old_code_new_tests, mode)?),
                    ));
                    code_side.push((path, Some(after.store(&halves.new_code_old_tests, mode)?)));
                }
            }
        }
        let (before, old_tests) = (self.base.with(test_side)?, self.base.with(code_side)?);
        Ok(Patch {
            after: after.clone(),
            before,
            old_tests,
            test_files,
            support_files,
            code_files,
        })
    }

    /// The innermost project that has `path` among its sources, or else around it.
    pub(super) fn owner(&self, path: &Path) -> Option<usize> {
        let speaker = self
            .projects
            .iter()
            .rposition(|project| project.speaks_for(path));
        speaker.or_else(|| {
            self.projects
                .iter()
                .rposition(|project| project.holds(path))
        })
    }

    /// Asks the runner that owns each changed file. A file outside every project is code.
    fn classify(&self, after: &Tree) -> Result<Vec<(PathBuf, Change, Split)>> {
        let mut by_project: BTreeMap<Option<usize>, Vec<PathBuf>> = BTreeMap::new();
        for path in self.base.differences(after) {
            by_project.entry(self.owner(&path)).or_default().push(path);
        }
        let change = |path: &Path| Change {
            path: path.to_string_lossy().into_owned(),
            base: self.base.read(path, LARGEST_FILE),
            patched: after.read(path, LARGEST_FILE),
        };
        let mut classified = Vec::new();
        for (owner, paths) in by_project {
            let changes: Vec<Change> = paths.iter().map(|path| change(path)).collect();
            let splits = match owner.map(|index| &self.projects[index].chosen) {
                Some(chosen) => chosen.runner.classify(after, &chosen.project, &changes)?,
                None => vec![
                    Split {
                        role: Role::Code,
                        base_tests: vec![],
                        patched_tests: vec![]
                    };
                    changes.len()
                ],
            };
            classified.extend(
                paths
                    .into_iter()
                    .zip(changes)
                    .zip(splits)
                    .map(|((path, change), split)| (path, change, split)),
            );
        }
        Ok(classified)
    }
}

fn sources(contents: Option<&[u8]>, definitions: &[Definition]) -> BTreeMap<String, String> {
    let source = |test: &Definition| {
        let bytes = contents?.get(test.start as usize..test.end as usize)?;
        Some((
            test.name.clone(),
            String::from_utf8_lossy(bytes).trim().to_owned(),
        ))
    };
    definitions.iter().filter_map(source).collect()
}

impl Patch {
    pub fn adds_or_edits(&self, file: &str, name: &str) -> bool {
        self.test_files.get(file).is_some_and(|f| {
            f.patched.contains_key(name) && f.patched.get(name) != f.base.get(name)
        })
    }

    pub fn removes(&self, file: &str, name: &str) -> bool {
        self.test_files.get(file).is_some_and(|f| {
            f.deleted || (f.base.contains_key(name) && !f.patched.contains_key(name))
        })
    }

    /// The file and name of the added test that is most like a removed one, if any is like enough.
    pub fn successor(&self, file: &str, name: &str) -> Option<(&str, &str)> {
        let old = words(self.test_files.get(file)?.base.get(name)?);
        let added = self.test_files.iter().flat_map(|(path, file)| {
            let added = file
                .patched
                .iter()
                .filter(|(name, _)| !file.base.contains_key(*name));
            added.map(move |(name, source)| (path.as_str(), name.as_str(), source))
        });
        let scored = added.map(|(path, name, source)| {
            (
                similar::TextDiff::configure()
                    .diff_slices(&old, &words(source))
                    .ratio(),
                path,
                name,
            )
        });
        let (_, path, name) = scored
            .filter(|(ratio, ..)| *ratio >= RENAME_SIMILARITY)
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((path, name))
    }
}

pub(super) fn words(source: &str) -> Vec<&str> {
    source
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect()
}
