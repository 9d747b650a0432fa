//! Recognises the settings and the helpers of tests by their names, in any language.

use crate::path;

const SETTINGS_FILES: &str = ".mvn/jvm.config .mvn/maven.config .pytest.ini .pytest.toml .rspec \
    .simplecov conftest.py ctestcustom.cmake jest.json junit-platform.properties noxfile.py \
    pytest.ini pytest.toml runtests.py tox.ini";
const SETTINGS_PREFIXES: &str = ".env.test .mocharc .taprc phpunit. vitest.";
/// A file whose name has a word of each of these two lists configures tests.
const TOOL_WORDS: &str = "ava jasmine jest karma mocha spec test tests vitest";
const SETTINGS_WORDS: &str = "conf config preset settings setup tsconfig";
/// These are the names of helpers and their folders, in lower case and without separators.
const HELPER_NAMES: &str = "setupjest setuptest setuptests setupvitest testfixture testhelper \
    testhelpers testsetup testsupport testutil testutils";
/// In one of these folders, a file named `test` holds the settings under which tests run.
const ENVIRONMENT_FOLDERS: &str = "config environments settings";

/// Tells whether `file` is named as a setting of the tests, or as a helper that only tests use.
/// Only the folders below the project's `root` count.
pub fn is_named_as_support(root: &str, file: &str) -> bool {
    let file = path::relative(root, file).unwrap_or(file).to_lowercase();
    is_setting(&file) || file.split('/').any(is_helper_name)
}

fn is_setting(file: &str) -> bool {
    let (folder, file_name) = path::split(file);
    let (_, folder_name) = path::split(folder);
    let has_word_of = |list| {
        let mut words = file_name.split(['.', '_', '-']);
        words.any(|word| is_among(list, word))
    };
    let is_environment =
        is_among(ENVIRONMENT_FOLDERS, folder_name) && matches!(stem(file_name), "test" | "testing");
    let mut prefixes = SETTINGS_PREFIXES.split(' ');

    is_among(SETTINGS_FILES, file)
        || is_among(SETTINGS_FILES, file_name)
        || prefixes.any(|prefix| file_name.starts_with(prefix))
        || (has_word_of(TOOL_WORDS) && has_word_of(SETTINGS_WORDS))
        || is_environment
}

fn is_helper_name(name: &str) -> bool {
    is_among(HELPER_NAMES, &stem(name).replace(['_', '-'], ""))
}

fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}

pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_and_helpers_are_known_by_their_names() {
        for file in [
            ".env.test",
            ".mvn/maven.config",
            "app/settings/test.py",
            "internal/testutil/compare.go",
            "jest-setup.js",
            "jest.unit.config.mjs",
            "settings_test.py",
            "src/setupTests.ts",
            "src/test-utils.tsx",
            "tsconfig.spec.json",
        ] {
            assert!(is_named_as_support("", file), "{file}");
        }
        for file in ["config.js", "jest-matchers.js", "setup.py", "src/test.py"] {
            assert!(!is_named_as_support("", file), "{file}");
        }
        assert!(!is_named_as_support("test-utils", "test-utils/index.js"));
    }
}
