//! Finds the repository's Python projects, and the clues to which test framework each one uses.

use patchproof_sdk::runner::{Confidence, Project};
use patchproof_sdk::{path, repo};

use crate::globs::{MANIFESTS, TEST_MODULES};
use crate::workspace::{Packages, Relations};
use crate::{pyproject, pytest_settings};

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
    /// The tests depend on these folders and files elsewhere in the repository.
    uses: Vec<String>,
}

impl Survey {
    /// Describes this project to the host.
    pub fn to_project(&self, confidence: Confidence, reason: &str) -> Project {
        let mut project = repo::project(&self.root, MANIFESTS, confidence, reason);
        project.uses.extend(self.uses.clone());
        project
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
    let packages = Packages::read();
    let mut surveys = Vec::new();
    for root in project_roots() {
        let relations = packages.relations(&root);
        let survey = survey_project(root, &relations);
        if relations.nested_projects.is_empty() || survey.has_tests || is_built(&survey.root) {
            surveys.push(survey);
        }
        for member in relations.nested_projects {
            let relations = packages.relations(&member);
            surveys.push(survey_project(member, &relations));
        }
    }
    surveys
}

/// The root of a workspace may do no more than list the members.
fn is_built(root: &str) -> bool {
    pyproject::read(root)["build-system"].is_object() || repo::has(root, "setup.py")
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

fn survey_project(root: String, relations: &Relations) -> Survey {
    // pytest also looks for its settings in the folders above.
    let workspace_root = relations.workspace_root.as_deref();
    let pytest_config_file =
        find_pytest_config_file(&root).or_else(|| find_pytest_config_file(workspace_root?));
    let mut uses = Vec::from_iter(relations.dependencies.clone());
    if workspace_root.is_some() {
        uses.extend(pytest_files_above(&root));
    }

    let mut module_paths = repo::find(&root, TEST_MODULES);
    let nested_projects = || relations.nested_projects.iter();
    module_paths.retain(|file| nested_projects().all(|it| path::relative(it, file).is_none()));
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
        uses,
    }
}

/// Returns the paths above `root` from which pytest would take settings or fixtures.
fn pytest_files_above(root: &str) -> Vec<String> {
    let mut files = Vec::new();
    for folder in path::upwards(root).skip(1) {
        let names = pytest_settings::CONFIG_FILES.iter().chain(&["conftest.py"]);
        files.extend(names.map(|name| path::join(folder, name)));
    }
    files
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

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn a_root_that_only_lists_members_is_no_project_but_lends_them_its_settings() {
        repository(&[
            (
                "pyproject.toml",
                "tool.uv.workspace.members = ['*']\n[tool.pytest]",
            ),
            ("shop/pyproject.toml", "project.dependencies = ['money']"),
            ("shop/test_shop.py", "def test_it(): pass"),
            ("money/pyproject.toml", "project.name = 'money'"),
        ]);

        let surveys = survey_projects();

        assert_eq!(surveys.len(), 1);
        assert_eq!(surveys[0].root, "shop");
        assert_eq!(
            surveys[0].pytest_config_file.as_deref(),
            Some("pyproject.toml")
        );
        for used in ["money", "conftest.py"] {
            assert!(surveys[0].uses.contains(&used.into()), "{used}");
        }
    }
}
