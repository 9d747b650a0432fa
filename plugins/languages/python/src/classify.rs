//! Tells a patch's tests from its code, and finds where each test is written.

use patchproof_inline_tests::{python, text_of};
use patchproof_sdk::runner::{Change, Definition, Halves, Project, Role, Split};
use patchproof_sdk::{outline, path, repo, roles};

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
const TEST_CONFIG_FILES: &[&str] = &[
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "tox.ini",
];
/// These files configure both the package and pytest.
const SHARED_CONFIG_FILES: &[&str] = &["pyproject.toml", "setup.cfg"];

const TESTS_QUERY: &str = r#"
    (class_definition name: (identifier) @name) @group
    (function_definition name: (identifier) @name (#match? @name "^test")) @test
    (decorated_definition) @wrapper"#;

/// The text of a shared configuration file, divided by what each section configures.
struct ConfigSections {
    package: String,
    pytest: String,
}

/// Returns the role of each changed file, with its tests before and after the change.
pub fn classify(project: &Project, changes: &[Change]) -> Vec<Split> {
    changes
        .iter()
        .map(|change| classify_change(&project.root, change))
        .collect()
}

fn classify_change(root: &str, change: &Change) -> Split {
    let (_, file_name) = path::split(&change.path);
    if SHARED_CONFIG_FILES.contains(&file_name) {
        return roles::split(change, role_of_shared_config(change), find_tests);
    }

    let is_python = file_name.ends_with(".py");
    let is_in_test_folder = is_in_test_folder(root, &change.path);
    if is_python && (is_in_test_folder || is_named_as_test(file_name, change)) {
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
        || TEST_CONFIG_FILES.contains(&file_name)
        || roles::is_expectation(root, &change.path);
    let role = if is_support {
        Role::Support
    } else {
        python::role(root, change)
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
    let mentions_test_case = |side| text_of(side).contains("TestCase");
    file_name.starts_with("test")
        && (mentions_test_case(&change.base) || mentions_test_case(&change.patched))
}

/// Treats pytest's sections as test support and the rest as code. Otherwise, registering a marker
/// for a new test would look like a fix.
fn role_of_shared_config(change: &Change) -> Role {
    let old = split_config(&text_of(&change.base));
    let new = split_config(&text_of(&change.patched));

    if old.pytest == new.pytest {
        Role::Code
    } else if old.package == new.package {
        Role::Support
    } else {
        Role::Mixed(Halves {
            old_code_new_tests: (old.package + &new.pytest).into(),
            new_code_old_tests: (new.package + &old.pytest).into(),
        })
    }
}

fn split_config(text: &str) -> ConfigSections {
    let mut package_lines = Vec::new();
    let mut pytest_lines = Vec::new();
    let mut is_pytest_section = false;
    for line in text.lines() {
        if line.starts_with('[') {
            is_pytest_section =
                line.starts_with("[tool.pytest") || line.starts_with("[tool:pytest");
        }
        if is_pytest_section {
            pytest_lines.push(line);
        } else {
            package_lines.push(line);
        }
    }

    // Adding a section adds a blank line to the one before it, which must not count as a change.
    let join = |lines: Vec<&str>| format!("{}\n", lines.join("\n").trim_end());
    ConfigSections {
        package: join(package_lines),
        pytest: join(pytest_lines),
    }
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
