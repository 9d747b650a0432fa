//! Tells a patch's tests from its code, and finds where each test is written.

use patchproof_inline_tests::{ProjectFacts, python};
use patchproof_sdk::runner::{Change, Definition, Project, Role, Split};
use patchproof_sdk::{outline, path, repo, roles};

use crate::pytest_settings::configured_test_files;

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "testing",
    "testdata",
    "test_data",
    "unit_tests",
    "__snapshots__",
];
/// A package may ship a module with one of these names for its users, as Django and NumPy do.
const AMBIGUOUS_TEST_FOLDERS: &[&str] = &["test", "testing"];
const FRAMEWORK_LINES: &[&str] = &["import pytest", "from pytest ", "def pytest_"];

const TESTS_QUERY: &str = r#"
    (class_definition name: (identifier) @name) @group
    (function_definition name: (identifier) @name (#match? @name "^test")) @test
    (decorated_definition) @wrapper"#;

/// Returns the role of each changed file, with its tests before and after the change.
pub fn classify(project: &Project, changes: &[Change]) -> Vec<Split> {
    let facts = ProjectFacts::new(&project.root);
    let configured_files = configured_test_files(&project.root);
    changes
        .iter()
        .map(|change| classify_change(&facts, change, &configured_files))
        .collect()
}

fn classify_change(project: &ProjectFacts, change: &Change, configured_files: &[String]) -> Split {
    let root = project.root;
    let (_, file_name) = path::split(&change.path);
    let is_python = file_name.ends_with(".py");
    let is_in_test_folder = is_in_test_folder(root, &change.path);
    let is_configured = configured_files.binary_search(&change.path).is_ok();
    if is_python && (is_in_test_folder || is_configured || is_named_as_test(file_name, change)) {
        let split = roles::split(change, Role::Tests, find_tests);
        if !split.base_tests.is_empty() || !split.patched_tests.is_empty() {
            return split;
        }
    }

    // The file defines no tests, but tests may still depend on it.
    let is_test_helper =
        is_python && (file_name.starts_with("test_") || file_name.starts_with("snap_test"));
    let is_support = is_in_test_folder
        || is_test_helper
        || roles::is_named_as_support(root, &change.path)
        || roles::is_expectation(root, &change.path);
    let role = if is_support {
        Role::Support
    } else {
        match python::role(project, change) {
            Role::Code if is_python && is_written_for_tests(root, change) => Role::Support,
            role => role,
        }
    };
    // The names of doctests depend on how they are loaded, so none is given.
    roles::split(change, role, |_| Vec::new())
}

fn find_tests(source: &str) -> Vec<Definition> {
    outline::tests("python", source, TESTS_QUERY, "::")
}

fn is_named_as_test(file_name: &str, change: &Change) -> bool {
    let has_test_affix = file_name.starts_with("test_")
        || file_name.ends_with("_test.py")
        || file_name.ends_with("_tests.py");
    if has_test_affix {
        return true;
    }

    // A package may ship a tests.py whose functions are not test cases, as Jinja does. So a name
    // like that counts only if the file uses unittest.
    let mentions_test_case = |side| roles::text_of(side).contains("TestCase");
    file_name.starts_with("test")
        && (mentions_test_case(&change.base) || mentions_test_case(&change.patched))
}

/// Recognises a module of fixtures, hooks or base classes for tests, whatever its name is.
fn is_written_for_tests(root: &str, change: &Change) -> bool {
    let source = roles::earliest_text(change);
    let extends_framework = |line: &str| {
        FRAMEWORK_LINES.iter().any(|start| line.starts_with(start))
            || (line.starts_with("class ") && line.contains("TestCase)"))
    };
    // A module with tests of its own may hold code too, and a package may ship helpers for users.
    let has_tests = source.contains("def test");
    let mut names = change.path.trim_end_matches(".py").split('/');
    let is_shipped = names.any(|name| AMBIGUOUS_TEST_FOLDERS.contains(&name));
    source.lines().any(extends_framework) && !has_tests && !is_shipped && !is_pytest_plugin(root)
}

fn is_pytest_plugin(root: &str) -> bool {
    let manifests = repo::texts(repo::find(root, &["{pyproject.toml,setup.cfg,setup.py}"]));
    repo::has(root, "src/_pytest/*") || manifests.iter().any(|(_, text)| text.contains("pytest11"))
}

/// Tells whether `file` lies in a test folder of the project at `root`. Below the top level, a
/// folder with an ambiguous name counts only if it holds test modules.
fn is_in_test_folder(root: &str, file: &str) -> bool {
    let file_in_project = path::relative(root, file).unwrap_or_default();
    let (parent_folders, _) = path::split(file_in_project);

    let mut folder = root.to_owned();
    for (depth, name) in parent_folders.split('/').enumerate() {
        folder = path::join(&folder, name);
        if !TEST_FOLDERS.contains(&name) {
            continue;
        }
        let is_ambiguous = depth > 0 && AMBIGUOUS_TEST_FOLDERS.contains(&name);
        if !is_ambiguous || has_test_modules(&folder) {
            return true;
        }
    }
    false
}

fn has_test_modules(folder: &str) -> bool {
    !repo::find(folder, &["**/test_*.py", "**/*_test.py"]).is_empty()
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn a_module_of_fixtures_supports_the_tests_unless_it_is_the_product() {
        for (manifest, source, expected) in [
            ("", "import pytest", true),
            ("", "class Base(unittest.TestCase):", true),
            (
                "",
                "import pytest\ndef add(): pass\ndef test_add(): pass",
                false,
            ),
            ("[project.entry-points.pytest11]", "import pytest", false),
        ] {
            repository(&[("pyproject.toml", manifest)]);
            let change = Change {
                path: "shop/fixtures.py".into(),
                base: Some(source.into()),
                patched: None,
            };
            assert_eq!(is_written_for_tests("", &change), expected, "{source}");
        }
    }
}
