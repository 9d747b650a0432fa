//! Finds the repository's Python projects, and the clues to which test framework each one uses.

use patchproof_sdk::runner::{Confidence, Project};
use patchproof_sdk::{path, repo};

const MANIFESTS: &str = "{pyproject.toml,setup.py,setup.cfg,requirements.txt,manage.py}";
const TEST_MODULES: &[&str] = &["**/test*.py", "**/*_test.py"];
const MAX_SAMPLED_TEST_MODULES: usize = 200;

/// These files exist only for pytest.
const PYTEST_FILES: &[&str] = &[
    "{pytest.ini,.pytest.ini,pytest.toml}",
    "{conftest.py,*/conftest.py}",
];
/// These files may configure or install pytest, among other things.
const GENERAL_CONFIG_FILES: &[&str] = &[
    "{pyproject.toml,setup.py,setup.cfg,tox.ini,*requirements*.txt}",
    "requirements/*.txt",
];
/// unittest cannot run a module that has an unindented line with one of these prefixes.
const PYTEST_ONLY_PREFIXES: &[&str] = &[
    "import pytest",
    "from pytest",
    "def test_",
    "async def test_",
];

/// What one project's files say about its tests. Each runner decides from this whether the project
/// is one that it can test.
pub struct Survey {
    pub root: String,
    /// This is the first file that configures or installs pytest.
    pub pytest_config_file: Option<String>,
    /// This is the first test module that only pytest can run.
    pub pytest_module: Option<String>,
    /// This is the first test module that uses unittest.
    pub unittest_module: Option<String>,
    has_tests: bool,
    is_package: bool,
}

impl Survey {
    /// Describes this project to the host.
    pub fn to_project(&self, confidence: Confidence, reason: &str) -> Project {
        repo::project(&self.root, MANIFESTS, confidence, reason)
    }

    /// Describes this project to the host when nothing points at the runner's framework.
    ///
    /// Returns `None` if there are no tests and no package. A lone requirements.txt, for example,
    /// may only be for building the documentation.
    pub fn to_guessed_project(&self) -> Option<Project> {
        if !self.has_tests && !self.is_package {
            return None;
        }
        Some(self.to_project(Confidence::Guess, "the project is in Python"))
    }
}

/// Surveys every Python project in the repository.
pub fn survey_projects() -> Vec<Survey> {
    project_roots().into_iter().map(survey_project).collect()
}

/// Returns the folders that have a manifest. The repository's root is a project even without one,
/// if there are tests that lie in no other project.
fn project_roots() -> Vec<String> {
    let mut roots = repo::outermost_project_folders(MANIFESTS);
    let is_in_a_project = |file: &str| {
        roots
            .iter()
            .any(|root| path::relative(root, file).is_some())
    };

    let test_modules = repo::find("", TEST_MODULES);
    if test_modules.iter().any(|file| !is_in_a_project(file)) {
        roots.insert(0, String::new());
    }
    roots
}

fn survey_project(root: String) -> Survey {
    let pytest_config_file = find_pytest_config_file(&root);

    let mut module_paths = repo::find(&root, TEST_MODULES);
    module_paths.truncate(MAX_SAMPLED_TEST_MODULES);
    let modules = repo::texts(module_paths);

    let is_package =
        repo::has(&root, "{pyproject.toml,setup.py}") && repo::has(&root, "{*,*/*,src/*/*}.py");

    Survey {
        root,
        pytest_config_file,
        pytest_module: first_matching_path(&modules, needs_pytest),
        unittest_module: first_matching_path(&modules, uses_unittest),
        has_tests: !modules.is_empty(),
        is_package,
    }
}

fn find_pytest_config_file(root: &str) -> Option<String> {
    if let Some(file) = repo::find(root, PYTEST_FILES).into_iter().next() {
        return Some(file);
    }
    let config_files = repo::texts(repo::find(root, GENERAL_CONFIG_FILES));
    first_matching_path(&config_files, mentions_pytest)
}

/// Returns the path of the first file whose text satisfies `predicate`.
fn first_matching_path(files: &[(String, String)], predicate: fn(&str) -> bool) -> Option<String> {
    let (path, _) = files.iter().find(|(_, text)| predicate(text))?;
    Some(path.clone())
}

/// Comments do not count, and nor does `.pytest_cache`, which many lists of ignored folders have.
fn mentions_pytest(config: &str) -> bool {
    config
        .lines()
        .filter_map(|line| line.split('#').next())
        .any(|code| code.contains("pytest") && !code.contains(".pytest_cache"))
}

fn uses_unittest(module: &str) -> bool {
    module.contains("unittest") && module.contains("TestCase")
}

fn needs_pytest(module: &str) -> bool {
    module.lines().any(|line| {
        is_test_class_without_base(line)
            || PYTEST_ONLY_PREFIXES
                .iter()
                .any(|prefix| line.starts_with(prefix))
    })
}

/// Only pytest collects a class that does not extend `TestCase`, but a mixin is not collected.
fn is_test_class_without_base(line: &str) -> bool {
    let has_base = line.contains('(') && !line.contains("(object)") && !line.contains("()");
    line.starts_with("class Test") && !has_base && !line.contains("Mixin")
}
