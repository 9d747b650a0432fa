//! Tells a patch's tests from its code, for a runner's `classify`.

use crate::path;
use crate::runner::{Change, Definition, Role, Split};

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "spec",
    "specs",
    "testdata",
    "test-data",
    "test_data",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "__fixtures__",
];

/// Tells whether `file` lies in a conventional test folder, such as `tests` or `__mocks__`. Only
/// the folders below the project's `root` count.
pub fn in_test_folder(root: &str, file: &str) -> bool {
    let file_in_project = path::relative(root, file).unwrap_or(file);
    let (folder, _) = path::split(file_in_project);
    folder.split('/').any(is_test_folder_name)
}

fn is_test_folder_name(name: &str) -> bool {
    TEST_FOLDERS
        .iter()
        .any(|test_folder| name.eq_ignore_ascii_case(test_folder))
}

/// Builds the answer to `classify` for one changed file that has the given `role`.
///
/// If the role says that the file holds tests, `find_tests` is called with the file's text before
/// and after the change. A side that is missing or is not UTF-8 has no tests.
pub fn split(change: &Change, role: Role, find_tests: impl Fn(&str) -> Vec<Definition>) -> Split {
    let holds_tests = matches!(role, Role::Tests | Role::Mixed(_));
    let tests_in = |contents: &Option<Vec<u8>>| match contents {
        Some(bytes) if holds_tests => str::from_utf8(bytes).map(&find_tests).unwrap_or_default(),
        _ => Vec::new(),
    };

    Split {
        base_tests: tests_in(&change.base),
        patched_tests: tests_in(&change.patched),
        role,
    }
}

/// Chooses the role of a file from what the runner knows about it.
///
/// The file holds tests if `is_tests` is true. Otherwise it is test support if `is_support` is
/// true or it lies [in a test folder](in_test_folder). Any other file is code.
pub fn role(root: &str, file: &str, is_tests: bool, is_support: bool) -> Role {
    if is_tests {
        Role::Tests
    } else if is_support || in_test_folder(root, file) {
        Role::Support
    } else {
        Role::Code
    }
}
