//! Which file each test is in. `go test` gives only a package and a name.

use std::collections::BTreeMap;

use patchproof_sdk::runner::Selection;
use patchproof_sdk::{path, repo};

pub struct Test {
    pub file: String,
    pub name: String,
    pub selected: bool,
}

/// The top-level tests of each package, by import path.
#[derive(Default)]
pub struct Packages {
    pub root: String,
    pub module: String,
    pub tests: BTreeMap<String, Vec<Test>>,
}

impl Packages {
    pub fn read(root: &str, selection: &Selection) -> Self {
        let mut packages = Self {
            root: root.to_owned(),
            module: module_name(root),
            ..Self::default()
        };
        let nested = repo::find(root, &["*/**/go.mod"]);
        let mut files = repo::find(root, &["**/*_test.go"]);
        files.retain(|file| {
            !nested
                .iter()
                .any(|other| path::relative(path::split(other).0, file).is_some())
        });
        for (file, source) in repo::texts(files) {
            let folder = path::split(path::relative(root, &file).unwrap_or(&file)).0;
            let tests = packages
                .tests
                .entry(path::join(&packages.module, folder))
                .or_default();
            tests.extend(test_names(&source).map(|name| {
                let selected = match selection {
                    Selection::All => true,
                    Selection::Files(files) => files
                        .iter()
                        .any(|place| *place == file || path::relative(place, &file).is_some()),
                    Selection::Named(tests) => tests
                        .iter()
                        .any(|test| test.file == file && test.name == name),
                };
                Test {
                    file: file.clone(),
                    name: name.to_owned(),
                    selected,
                }
            }));
        }
        packages
    }
}

fn module_name(root: &str) -> String {
    let manifest = repo::text(root, "go.mod").unwrap_or_default();
    let declared = manifest
        .lines()
        .find_map(|line| line.strip_prefix("module")?.split_whitespace().next());
    declared.unwrap_or_default().trim_matches('"').to_owned()
}

fn test_names(source: &str) -> impl Iterator<Item = &str> {
    let names = source
        .lines()
        .filter_map(|line| line.strip_prefix("func ")?.split('(').next());
    names.filter(|name| {
        *name != "TestMain"
            && ["Test", "Example", "Fuzz"]
                .iter()
                .any(|kind| name.starts_with(kind))
    })
}

/// The names for `-run`, or `None` to run whole packages.
pub fn selected_names(root: &str, selection: &Selection) -> Option<Vec<String>> {
    if matches!(selection, Selection::All) {
        return None;
    }
    let tests = Packages::read(root, selection)
        .tests
        .into_values()
        .flatten();
    Some(
        tests
            .filter(|test| test.selected)
            .map(|test| test.name)
            .collect(),
    )
}

/// The folders of the repository's other modules that this one's go.mod names.
pub fn required_modules(root: &str) -> Vec<String> {
    let manifest = repo::text(root, "go.mod").unwrap_or_default();
    let required = |other: &String| {
        other != root
            && manifest
                .split_whitespace()
                .any(|word| word == module_name(other))
    };
    repo::project_folders("go.mod")
        .into_iter()
        .filter(required)
        .collect()
}
