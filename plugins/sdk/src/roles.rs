//! Telling tests from code by where a file lies.

use crate::path;
use crate::runner::{Change, Definition, Role, Split};

const TEST_FOLDERS: &str = "test tests spec specs testdata test-data test_data __tests__ __mocks__ __snapshots__ __fixtures__";

/// Whether `file` lies in a customary test folder of the project at `root`.
pub fn in_test_folder(root: &str, file: &str) -> bool {
    let folder = path::split(path::relative(root, file).unwrap_or(file)).0;
    folder.split('/').any(|part| {
        TEST_FOLDERS
            .split(' ')
            .any(|name| part.eq_ignore_ascii_case(name))
    })
}

/// A split with `role`. For a file of tests, `find` gives the tests in a source.
pub fn split(change: &Change, role: Role, find: impl Fn(&str) -> Vec<Definition>) -> Split {
    let holds_tests = matches!(role, Role::Tests | Role::Mixed(_));
    let tests = |side: &Option<Vec<u8>>| {
        side.as_deref()
            .filter(|_| holds_tests)
            .and_then(|bytes| str::from_utf8(bytes).ok())
            .map(&find)
            .unwrap_or_default()
    };
    Split {
        base_tests: tests(&change.base),
        patched_tests: tests(&change.patched),
        role,
    }
}

/// Tests if `is_tests`; otherwise support in a test folder or if `is_support`; otherwise code.
pub fn role(root: &str, file: &str, is_tests: bool, is_support: bool) -> Role {
    match is_tests {
        true => Role::Tests,
        false if is_support || in_test_folder(root, file) => Role::Support,
        false => Role::Code,
    }
}
