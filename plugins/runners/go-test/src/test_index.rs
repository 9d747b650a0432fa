//! Finds the tests in a module's source files. `go test` reports only a package and a name for each
//! test, so this is how we learn its file.

use std::collections::{BTreeMap, BTreeSet};

use patchproof_sdk::runner::Selection;
use patchproof_sdk::{path, repo};

use crate::go_mod;

const TEST_NAME_PREFIXES: &[&str] = &["Test", "Example", "Fuzz"];

/// A top-level test function in a source file.
pub struct DeclaredTest {
    pub file: String,
    pub name: String,
    /// This is true if the host asked for the test to run.
    pub is_selected: bool,
}

/// All tests that are declared in one Go module.
#[derive(Default)]
pub struct TestIndex {
    /// This is the module's folder within the repository.
    pub root: String,
    /// This is the import path that `go.mod` declares.
    pub module_path: String,
    /// The keys are the packages' import paths.
    pub tests_by_package: BTreeMap<String, Vec<DeclaredTest>>,
    /// This maps the path of each test file to the numbers of its lines that call `t.Log`.
    pub log_lines_by_file: BTreeMap<String, BTreeSet<usize>>,
}

impl TestIndex {
    /// Reads the test files of the module at `root`.
    ///
    /// `built_files` has a line for each test file that the build constraints allow, with its
    /// package's import path. The other files are left out. If it is empty, none is.
    pub fn read(root: &str, selection: &Selection, built_files: &str) -> Self {
        let module_path = go_mod::module_path(root);

        let selected = selected_paths_and_names(selection);
        let built_files: BTreeSet<&str> = built_files.lines().collect();

        let mut log_lines_by_file = BTreeMap::new();
        let mut tests_by_package: BTreeMap<String, Vec<DeclaredTest>> = BTreeMap::new();
        for (file, source) in repo::texts(find_test_files(root)) {
            let (folder, file_name) = path::split(path::relative(root, &file).unwrap_or(&file));
            let package = path::join(&module_path, folder);
            if !built_files.is_empty() && !built_files.contains(&*path::join(&package, file_name)) {
                continue;
            }
            let tests = tests_by_package.entry(package).or_default();
            for name in test_names(&source) {
                tests.push(DeclaredTest {
                    file: file.clone(),
                    name: name.to_owned(),
                    is_selected: is_selected(&selected, &file, name),
                });
            }
            log_lines_by_file.insert(file, log_lines(&source));
        }

        Self {
            root: root.to_owned(),
            module_path,
            tests_by_package,
            log_lines_by_file,
        }
    }

    pub fn selected_names(&self) -> Vec<&str> {
        self.tests_by_package
            .values()
            .flatten()
            .filter(|test| test.is_selected)
            .map(|test| test.name.as_str())
            .collect()
    }
}

/// Returns the module's test files, without those of the modules nested inside it.
fn find_test_files(root: &str) -> Vec<String> {
    let nested_manifests = repo::find(root, &["*/**/go.mod"]);
    let is_in_nested_module = |file: &str| {
        nested_manifests.iter().any(|manifest| {
            let (nested_root, _) = path::split(manifest);
            path::relative(nested_root, file).is_some()
        })
    };

    let mut files = repo::find(root, &["**/*_test.go"]);
    files.retain(|file| !is_in_nested_module(file));
    files
}

fn test_names(source: &str) -> impl Iterator<Item = &str> {
    source
        .lines()
        .filter_map(|line| line.strip_prefix("func ")?.split('(').next())
        .filter(|function_name| is_test_name(function_name))
}

fn is_test_name(name: &str) -> bool {
    name != "TestMain"
        && TEST_NAME_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

fn log_lines(source: &str) -> BTreeSet<usize> {
    let calls_any = |line: &str, calls: &[&str]| calls.iter().any(|call| line.contains(call));
    (1..)
        .zip(source.lines())
        .filter(|(_, line)| calls_any(line, &[".Log(", ".Logf("]))
        .filter(|(_, line)| !calls_any(line, &["t.Error", "t.Fatal"]))
        .map(|(number, _)| number)
        .collect()
}

/// Returns a path and a name for each selected test. An empty name selects all below the path.
fn selected_paths_and_names(selection: &Selection) -> BTreeSet<(&str, &str)> {
    match selection {
        Selection::All => [("", "")].into(),
        Selection::Files(paths) => paths.iter().map(|path| (&**path, "")).collect(),
        Selection::Named(tests) => tests
            .iter()
            .map(|test| (&*test.file, &*test.name))
            .collect(),
    }
}

fn is_selected(selected: &BTreeSet<(&str, &str)>, file: &str, name: &str) -> bool {
    selected.contains(&(file, name))
        || path::upwards(file).any(|path| selected.contains(&(path, "")))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn a_test_is_in_the_file_that_the_tags_allow() {
        repository(&[
            ("go.mod", "module m"),
            ("a/fast_test.go", "func TestA(t *testing.T) {}"),
            ("a/slow_test.go", "func TestA(t *testing.T) {}"),
        ]);
        let files_with = |built_files| {
            let index = TestIndex::read("", &Selection::All, built_files);
            let tests = index.tests_by_package["m/a"].iter();
            tests.map(|test| test.file.clone()).collect::<Vec<_>>()
        };

        assert_eq!(files_with("m/a/fast_test.go\n"), ["a/fast_test.go"]);
        assert_eq!(files_with("").len(), 2);
    }
}
