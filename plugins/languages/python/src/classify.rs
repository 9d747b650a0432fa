//! Tells a patch's tests from its code, and finds where each test is written.

use patchproof_sdk::runner::{Change, Halves, Project, Role, Split};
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
const TEST_SETTINGS: &[&str] = &[
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "tox.ini",
];
const OUTLINE: &str = r#"
    (class_definition name: (identifier) @name) @group
    (function_definition name: (identifier) @name (#match? @name "^test")) @test
    (decorated_definition) @wrapper"#;

/// The role of each changed file, with the tests on each side.
pub fn classify(project: &Project, changes: &[Change]) -> Vec<Split> {
    let split = |change: &Change| {
        let find = |source: &str| outline::tests("python", source, OUTLINE, "::");
        let as_tests = change
            .path
            .ends_with(".py")
            .then(|| roles::split(change, Role::Tests, find));
        let as_tests = as_tests
            .filter(|split| !split.base_tests.is_empty() || !split.patched_tests.is_empty());
        match (role(&project.root, change, as_tests.is_some()), as_tests) {
            (Role::Tests, Some(split)) => split,
            (role, _) => roles::split(change, role, find),
        }
    };
    changes.iter().map(split).collect()
}

fn role(root: &str, change: &Change, has_tests: bool) -> Role {
    let (file, name) = (&change.path, path::split(&change.path).1);
    let [base, patched] = [&change.base, &change.patched]
        .map(|side| String::from_utf8_lossy(side.as_deref().unwrap_or_default()));
    if ["pyproject.toml", "setup.cfg"].contains(&name) {
        return role_of_manifest(&base, &patched);
    }
    // A package may ship a tests.py whose functions are not test cases, as Jinja does.
    let uses_unittest =
        name.starts_with("test") && (base.contains("TestCase") || patched.contains("TestCase"));
    let named_as_tests = name.starts_with("test_")
        || name.ends_with("_test.py")
        || name.ends_with("_tests.py")
        || uses_unittest;
    let in_test_folder = in_test_folder(root, file);
    if has_tests && (named_as_tests || in_test_folder) {
        Role::Tests
    } else if in_test_folder
        || TEST_SETTINGS.contains(&name)
        || (name.starts_with("test_") && name.ends_with(".py"))
    {
        Role::Support
    } else {
        Role::Code
    }
}

/// pytest's sections are test settings. Otherwise registering a marker would look like a fix.
fn role_of_manifest(base: &str, patched: &str) -> Role {
    let separate = |text: &str| {
        let (mut parts, mut for_pytest) = ([String::new(), String::new()], false);
        for line in text.lines() {
            if line.starts_with('[') {
                for_pytest = line.starts_with("[tool.pytest") || line.starts_with("[tool:pytest");
            }
            parts[usize::from(for_pytest)] += &format!("{line}\n");
        }
        parts.map(|part| format!("{}\n", part.trim_end()))
    };
    let ([old_code, old_tests], [new_code, new_tests]) = (separate(base), separate(patched));
    match (old_code == new_code, old_tests == new_tests) {
        (_, true) => Role::Code,
        (true, false) => Role::Support,
        (false, false) => Role::Mixed(Halves {
            old_code_new_tests: (old_code + &new_tests).into(),
            new_code_old_tests: (new_code + &old_tests).into(),
        }),
    }
}

/// A package may ship a `test` or `testing` module for its users, as Django and NumPy do. Below
/// the top level, such a folder counts only if it holds test modules.
fn in_test_folder(root: &str, file: &str) -> bool {
    let mut folder = root.to_owned();
    let parts = path::split(path::relative(root, file).unwrap_or_default())
        .0
        .split('/');
    parts.enumerate().any(|(depth, part)| {
        folder = path::join(&folder, part);
        let may_be_shipped = depth > 0 && ["test", "testing"].contains(&part);
        TEST_FOLDERS.contains(&part)
            && (!may_be_shipped
                || !repo::find(&folder, &["**/test_*.py", "**/*_test.py"]).is_empty())
    })
}
