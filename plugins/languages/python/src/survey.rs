//! Finds Python projects and the signs of which framework they use.

use patchproof_sdk::runner::{Confidence, Project};
use patchproof_sdk::{path, repo};

const MANIFESTS: &str = "{pyproject.toml,setup.py,setup.cfg,requirements.txt,manage.py}";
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
    pub has_tests: bool,
    pub is_package: bool,
}

/// Every Python project in the repository.
pub fn survey() -> Vec<Survey> {
    roots().into_iter().map(survey_project).collect()
}

/// Without a manifest, the root is still a project if it has tests that are no other's.
fn roots() -> Vec<String> {
    let mut roots = repo::outermost_project_folders(MANIFESTS);
    let is_stray = |file: &String| {
        roots
            .iter()
            .all(|root| path::relative(root, file).is_none())
    };
    if repo::find("", TEST_MODULES).iter().any(is_stray) {
        roots.insert(0, String::new());
    }
    roots
}

impl Survey {
    pub fn claim(&self, confidence: Confidence, reason: &str) -> Project {
        repo::project(&self.root, MANIFESTS, confidence, reason)
    }
}

fn survey_project(root: String) -> Survey {
    let dedicated = [
        "{pytest.ini,.pytest.ini,pytest.toml}",
        "{conftest.py,*/conftest.py}",
    ];
    let shared = [
        "{pyproject.toml,setup.py,setup.cfg,tox.ini,*requirements*.txt}",
        "requirements/*.txt",
    ];
    let names_pytest = repo::find(&root, &dedicated)
        .into_iter()
        .next()
        .or_else(|| first(&repo::texts(repo::find(&root, &shared)), mentions_pytest));

    let mut modules = repo::find(&root, TEST_MODULES);
    modules.truncate(TEST_MODULES_SAMPLED);
    let modules = repo::texts(modules);
    Survey {
        is_package: repo::has(&root, "{pyproject.toml,setup.py}")
            && repo::has(&root, "{*,*/*,src/*/*}.py"),
        root,
        names_pytest,
        has_tests: !modules.is_empty(),
        pytest_style: first(&modules, needs_pytest),
        unittest_style: first(&modules, |text| {
            text.contains("unittest") && text.contains("TestCase")
        }),
    }
}

fn first(files: &[(String, String)], matches: fn(&str) -> bool) -> Option<String> {
    files
        .iter()
        .find(|(_, text)| matches(text))
        .map(|(path, _)| path.clone())
}

fn mentions_pytest(manifest: &str) -> bool {
    let code = manifest.lines().filter_map(|line| line.split('#').next());
    code.into_iter()
        .any(|line| line.contains("pytest") && !line.contains(".pytest_cache"))
}

fn needs_pytest(module: &str) -> bool {
    let openings = [
        "import pytest",
        "from pytest",
        "def test_",
        "async def test_",
    ];
    let is_plain_class = |line: &str| {
        line.starts_with("class Test") && !line.contains('(') && !line.contains("Mixin")
    };
    module.lines().any(|line| {
        is_plain_class(line) || openings.iter().any(|opening| line.starts_with(opening))
    })
}
