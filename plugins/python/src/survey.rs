//! Finds Python projects and the signs of which framework they use.

use patchproof_sdk::{path, repo};

const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const NOT_PROJECTS: &[&str] = &["docs", "doc", "examples", "example", "tests", "test", "vendor"];
const TEST_MODULES: &[&str] = &["**/test*.py", "**/*_test.py"];
const TEST_MODULES_SAMPLED: usize = 200;

/// What one project's files say about its tests.
pub struct Survey {
    pub root: String,
    /// The first file that configures or installs pytest.
    pub names_pytest: Option<String>,
    /// The first test module that only pytest can run.
    pub pytest_style: Option<String>,
    /// The first test module that uses unittest.
    pub unittest_style: Option<String>,
}

/// Every Python project in the repository.
pub fn survey() -> Vec<Survey> {
    roots().into_iter().map(survey_project).collect()
}

fn roots() -> Vec<String> {
    if !repo::find("", MANIFESTS).is_empty() {
        return vec![String::new()];
    }
    let nested = repo::find("", &["{*,*/*}/{pyproject.toml,setup.py,requirements.txt}"]);
    let mut folders: Vec<&str> = nested.iter().map(|file| path::split(file).0).collect();
    folders.retain(|folder| !folder.split('/').any(|part| NOT_PROJECTS.contains(&part)));
    folders.sort_unstable();
    let mut roots: Vec<String> = Vec::new();
    for folder in folders {
        if !roots.iter().any(|root| root == folder || path::relative(root, folder).is_some()) {
            roots.push(folder.to_owned());
        }
    }
    if roots.is_empty() && !repo::find("", &["**/*.py"]).is_empty() {
        roots.push(String::new());
    }
    roots
}

fn survey_project(root: String) -> Survey {
    let dedicated = ["{pytest.ini,.pytest.ini,pytest.toml}", "{conftest.py,*/conftest.py}"];
    let shared = ["{pyproject.toml,setup.py,setup.cfg,tox.ini,*requirements*.txt}", "requirements/*.txt"];
    let names_pytest = repo::find(&root, &dedicated)
        .into_iter()
        .next()
        .or_else(|| first(&repo::texts(repo::find(&root, &shared)), mentions_pytest));

    let mut modules = repo::find(&root, TEST_MODULES);
    modules.truncate(TEST_MODULES_SAMPLED);
    let modules = repo::texts(modules);
    Survey {
        root,
        names_pytest,
        pytest_style: first(&modules, needs_pytest),
        unittest_style: first(&modules, |text| text.contains("unittest") && text.contains("TestCase")),
    }
}

fn first(files: &[(String, String)], matches: fn(&str) -> bool) -> Option<String> {
    files.iter().find(|(_, text)| matches(text)).map(|(path, _)| path.clone())
}

fn mentions_pytest(manifest: &str) -> bool {
    let code = manifest.lines().filter_map(|line| line.split('#').next());
    code.into_iter().any(|line| line.contains("pytest") && !line.contains(".pytest_cache"))
}

fn needs_pytest(module: &str) -> bool {
    let openings = ["import pytest", "from pytest", "def test_", "async def test_"];
    module.lines().any(|line| openings.iter().any(|opening| line.starts_with(opening)))
}
