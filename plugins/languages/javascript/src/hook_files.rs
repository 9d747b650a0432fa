//! Finds the files that a framework's settings load around the tests, whatever their names are.
//! The plain test programs of the `test` script count among them.

use patchproof_sdk::{path, repo};

use crate::steps::Scripts;
use crate::suites::test_programs;
use crate::test_script::find_main_step;

const SETTINGS_FILES: &str = "{package.json,.mocharc*,ava.config.*,jest*.config.*,vite*.config.*}";
/// Each of these settings names one file or a list of them.
const HOOK_KEYS: &[&str] = &[
    "setupFiles",
    "globalSetup",
    "globalTeardown",
    "snapshotSerializers",
    "testEnvironment",
];
/// In the own files of mocha and AVA these do too. Elsewhere they have other meanings.
const OWN_FILE_HOOK_KEYS: &[&str] = &["require", "file"];
/// These settings put one module in the place of another, which may be a stub or the product.
const ALIAS_KEYS: &[&str] = &["moduleNameMapper", "alias"];
const STUB_WORDS: &[&str] = &["stub", "mock", "fake"];
const HOOK_OPTIONS: &[&str] = &[
    "--require",
    "-r",
    "--import",
    "--file",
    "--before",
    "--after",
];

/// The paths of a project's hook files, without their extensions.
pub struct HookFiles(Vec<String>);

impl HookFiles {
    pub fn read(root: &str) -> Self {
        let mut paths = files_named_in_settings(root);
        // The framework reads the settings of the folder in which the script starts it.
        let main_step = find_main_step(&Scripts::read(root), None);
        if let Some(folder) = main_step.and_then(|step| step.folder) {
            paths.extend(files_named_in_settings(&folder));
        }
        let paths = paths.into_iter().chain(test_programs(root));
        Self(paths.map(|path| without_extension(&path).into()).collect())
    }

    pub fn includes(&self, file: &str) -> bool {
        self.0.iter().any(|path| path == without_extension(file))
    }
}

fn files_named_in_settings(folder: &str) -> Vec<String> {
    let mut names = Vec::new();
    let settings = repo::texts(repo::find(folder, &[SETTINGS_FILES]));
    for (file, text) in &settings {
        let mut keys = HOOK_KEYS.to_vec();
        if file.contains(".mocharc") || file.contains("ava.config") {
            keys.extend(OWN_FILE_HOOK_KEYS);
        }
        for key in keys {
            names.extend(text.split(key).skip(1).flat_map(names_in_value));
        }
        if let Some((_, ava_settings)) = text.split_once(r#""ava": {"#) {
            names.extend(
                ava_settings
                    .split(r#""require""#)
                    .skip(1)
                    .take(1)
                    .flat_map(names_in_value),
            );
        }
        names.extend(stubs(text));
        names.extend(text.lines().flat_map(names_after_options));
    }

    names
        .into_iter()
        .filter_map(|name| path::resolve(folder, name.trim_start_matches("<rootDir>")))
        .collect()
}

/// Returns the words that may be paths in the value at the start of `text`, which follows a key.
fn names_in_value(text: &str) -> impl Iterator<Item = &str> {
    let (_, value) = text.split_once(':').unwrap_or_default();
    let value = value.trim_start();
    let is_list = value.starts_with('[');
    let value_ends: &[char] = if is_list { &[']'] } else { &['\n', ',', '}'] };
    let value = value.split(value_ends).next().unwrap_or_default();
    words(value).filter(|word| word.contains(['.', '/']))
}

fn stubs(settings: &str) -> impl Iterator<Item = &str> {
    let values = ALIAS_KEYS
        .iter()
        .flat_map(|key| settings.split(key).skip(1));
    let tables = values.filter_map(|value| value.split('}').next());
    tables.flat_map(words).filter(|name| {
        let name = name.to_lowercase();
        STUB_WORDS.iter().any(|word| name.contains(word))
    })
}

/// Returns the files that a line such as `"test": "mocha -r ./hooks"` loads.
fn names_after_options(line: &str) -> Vec<&str> {
    if !["mocha", "--test", "tap ", "tape "]
        .iter()
        .any(|word| line.contains(word))
    {
        return Vec::new();
    }
    let words: Vec<&str> = words(line).collect();
    let options = words
        .windows(2)
        .filter(|pair| HOOK_OPTIONS.contains(&pair[0]) && pair[1].contains(['.', '/']));
    options.map(|pair| pair[1]).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`[](),=".contains(c))
        .filter(|word| !word.is_empty())
}

fn without_extension(file: &str) -> &str {
    match file.rsplit_once('.') {
        Some((stem, "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx")) => stem,
        _ => file,
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn of_the_modules_that_replace_others_only_a_stub_is_a_hook_file() {
        let settings = "moduleNameMapper: { a: '<rootDir>/stubs/a.js', b: '<rootDir>/src/b.js' }";
        repository(&[("jest.config.js", settings)]);

        assert_eq!(HookFiles::read("").0, ["stubs/a"]);
    }

    #[test]
    fn a_plain_test_program_counts_unless_it_may_be_the_product() {
        let manifest =
            r#"{"scripts": {"test": "node make.js && mocha && node try.js && node cli.js 2"}}"#;
        repository(&[("package.json", manifest)]);

        assert_eq!(HookFiles::read("").0, ["try"]);
    }

    #[test]
    fn a_file_that_the_settings_load_is_a_hook_file() {
        for settings in [
            ("package.json", r#""test": "mocha -r ./a/hooks calc.js""#),
            (
                "package.json",
                r#"{"setupFilesAfterEnv": ["x", "<rootDir>/a/hooks.js"], "main": "calc.js"}"#,
            ),
            ("package.json", r#""test": "tape -r ./a/hooks calc.js""#),
            (
                "package.json",
                r#"{"ava": {"require": ["./a/hooks.js"]}, "main": "calc.js"}"#,
            ),
            (".mocharc.yml", "require:\n  - a/hooks.js\nspec: calc.js"),
            (
                "vite.config.ts",
                "{ globalSetup: './a/hooks', b: './calc' }",
            ),
        ] {
            repository(&[settings]);
            let hook_files = HookFiles::read("");

            assert!(hook_files.includes("a/hooks.js"), "{settings:?}");
            assert!(!hook_files.includes("calc.js"), "{settings:?}");
        }
    }
}
