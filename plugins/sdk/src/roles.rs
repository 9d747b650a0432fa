//! Tells a patch's tests from its code, for a runner's `classify`.

mod change_text;
mod json_settings;
mod shared_settings;
mod test_support;

use crate::path;
use crate::runner::{Change, Definition, Role, Split};
pub use change_text::{earliest_text, text_of};
use test_support::is_among;
pub use test_support::is_named_as_support;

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

/// A data file holds what a test expects if its name has one of these words.
const EXPECTATION_WORDS: &str = "ambr approved expect expected golden snap snapshot verified want";
/// The same goes for a data file in a folder with one of these names.
const EXPECTATION_FOLDERS: &str = "baselines expected fixtures golden goldens snapshots";
/// Code may have any of those names, as `snapshot.go` has.
const SOURCE_EXTENSIONS: &str = "c cc cjs cpp cs cts cxx ex go groovy h hpp java js jsx kt lua mjs \
    mts php pl pm py pyi pyx rb rs scala sh svelte swift ts tsx vue";

/// Tells whether `file` is named as a snapshot, a golden file or other data that tests compare
/// with. Only the folders below the project's `root` count.
pub fn is_expectation(root: &str, file: &str) -> bool {
    let file_in_project = path::relative(root, file).unwrap_or(file).to_lowercase();
    let (folder, file_name) = path::split(&file_in_project);

    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
    if is_among(SOURCE_EXTENSIONS, extension) {
        // A generator's expected output is source code too, as in `parser.golden.go`.
        return stem.ends_with(".golden") || stem.ends_with(".expected");
    }
    let mut words = file_name.split(['.', '_', '-']);
    let mut folders = folder.split('/');
    words.any(|word| is_among(EXPECTATION_WORDS, word))
        || folders.any(|name| is_among(EXPECTATION_FOLDERS, name))
}

/// Tells whether a file's name marks it as a test in some language, as `sum_test.c`, `SumTest.cs`
/// and `sum.bats` do.
pub fn is_named_as_test(file_name: &str) -> bool {
    file_name.split(['.', '_', '-']).any(|word| {
        matches!(word, "test" | "tests" | "unittest" | "selftest" | "bats")
            || word.ends_with("Test")
            || word.ends_with("Tests")
    })
}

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
///
/// Even if `role` is `Code`, the settings of the tests in a manifest such as `package.json`,
/// `pyproject.toml`, `Cargo.toml` or `pom.xml` count as test support.
pub fn split(change: &Change, role: Role, find_tests: impl Fn(&str) -> Vec<Definition>) -> Split {
    let holds_tests = matches!(role, Role::Tests | Role::Mixed(_));
    let role = match role {
        Role::Code => shared_settings::role(change),
        role => role,
    };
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
/// true, it lies [in a test folder](in_test_folder), it is [an expectation](is_expectation), or it
/// is [named as support](is_named_as_support). Any other file is code.
pub fn role(root: &str, file: &str, is_tests: bool, is_support: bool) -> Role {
    if is_tests {
        Role::Tests
    } else if is_support
        || in_test_folder(root, file)
        || is_expectation(root, file)
        || is_named_as_support(root, file)
    {
        Role::Support
    } else {
        Role::Code
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expectations_are_known_by_their_names_but_code_with_such_a_name_is_not() {
        for file in [
            "sum.golden",
            "src/expected_output.txt",
            "Sum.adds.approved.txt",
            "src/snapshots/sum.json",
            "gen/parser.golden.go",
        ] {
            assert!(is_expectation("", file), "{file}");
        }
        for file in ["snapshot.go", "snapshots/store.rs", "unexpected.json"] {
            assert!(!is_expectation("", file), "{file}");
        }
        assert!(!is_expectation("golden", "golden/rates.json"));
    }
}
