//! Finds the packages of a workspace that a project's tests import.

use std::collections::{BTreeMap, BTreeSet};

use patchproof_sdk::{path, repo};

const TEST_SOURCES: &[&str] = &["**/{test*,*_test,conftest}.py"];
const MAX_READ_SOURCES: usize = 500;
const TOP_LEVEL_MODULES: &[&str] = &["*.py", "*/__init__.py", "src/*.py", "src/*/*.py"];
/// Any package may have these for its own use.
const PRIVATE_MODULES: &[&str] = &["conftest", "setup", "test", "tests"];

/// Returns those of `packages` whose modules the tests in the folder `project` import.
pub fn imported_by_tests(project: &str, packages: &[&str]) -> Vec<String> {
    if packages.len() < 2 {
        return Vec::new();
    }
    let mut files = repo::find(project, TEST_SOURCES);
    files.truncate(MAX_READ_SOURCES);
    let sources = repo::texts(files);
    let lines = sources.iter().flat_map(|(_, source)| source.lines());
    let imported_modules: BTreeSet<&str> = lines.filter_map(imported_module).collect();

    let mut imported = Vec::new();
    for (module, providers) in providers_by_module(packages) {
        // A namespace that several packages share does not say which of them is meant.
        if providers.len() == 1 && imported_modules.contains(module.as_str()) {
            imported.extend(providers.into_iter().map(String::from));
        }
    }
    imported
}

/// Returns the top-level module in a line such as `from shop.cart import add`.
fn imported_module(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    words.next().filter(|it| matches!(*it, "import" | "from"))?;
    let module = words.next()?.split(['.', ',', ';']).next()?;
    (!PRIVATE_MODULES.contains(&module)).then_some(module)
}

fn providers_by_module<'a>(packages: &[&'a str]) -> BTreeMap<String, BTreeSet<&'a str>> {
    let mut providers: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for file in repo::find_in_each(packages, TOP_LEVEL_MODULES) {
        let owners = packages.iter();
        let owners = owners.filter_map(|it| Some((*it, path::relative(it, &file)?)));
        let Some((package, rest)) = owners.max_by_key(|(package, _)| package.len()) else {
            continue;
        };
        let module = rest.trim_start_matches("src/").split(['/', '.']).next();
        let entry = providers.entry(module.unwrap_or_default().into());
        entry.or_default().insert(package);
    }
    providers
}
