//! Estimates which test files a step's framework collects, from its arguments and its settings.

use std::collections::BTreeSet;

use patchproof_sdk::{path, repo};

use crate::flags;
use crate::framework::{Framework, JEST, MOCHA, NODE_TEST, TAPE, VITEST};
use crate::framework_settings::FrameworkSettings;
use crate::step::Step;

/// These match the files that hold tests under some framework's conventions.
pub const TEST_GLOBS: &[&str] = &[
    "**/{test,tests,spec,specs,__tests__}/**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,coffee}",
    "**/{test,spec,test-*,*[._-]test,*[._-]spec}.{js,cjs,mjs,jsx,ts,cts,mts,tsx,coffee}",
];
const JEST_DEFAULTS: &[&str] = &["**/__tests__", "**/{test,spec,*.test,*.spec}.*"];
const VITEST_DEFAULTS: &[&str] = &["**/*.{test,spec}.*"];
const NODE_DEFAULTS: &[&str] = &["**/test", "**/{test,test-*,*[._-]test}.*"];
/// These marks belong to a regular expression, an extended glob or a computed string.
const UNREADABLE_MARKS: [char; 5] = ['(', '|', '\\', '$', '^'];

/// The test files that a step runs.
pub struct Collection {
    /// A package's manifest stands for the tests that are compiled into its folder.
    pub files: BTreeSet<String>,
    /// If this is false, the step may run further files.
    pub is_complete: bool,
}

/// Returns what a step of the package at `root` collects, or `None` if it starts no framework.
pub fn collected_by(root: &str, step: &Step) -> Option<Collection> {
    let framework = step.kind.framework()?;
    let folder = step.folder.as_deref().unwrap_or(root);
    let settings = FrameworkSettings::read(root, step);
    let paths = path_arguments(folder, &settings.arguments);

    let mut collection = if [JEST, VITEST].contains(framework) {
        // Create React App looks for tests only in `src`.
        let is_react_app = ["react-scripts test", "craco test"]
            .iter()
            .any(|command| step.command.contains(command));
        let folder = path::join(folder, if is_react_app { "src" } else { "" });
        search(framework, &folder, &settings, &paths)
    } else {
        list(framework, folder, &settings, paths)
    };

    for pattern in settings.strings("exclude ignore").unwrap_or_default() {
        let excluded_files = matching(folder, pattern);
        collection.files = &collection.files - &excluded_files;
    }
    // Another program may name the files.
    collection.is_complete &= !step.command.contains(['$', '`']) && !step.command.contains("xargs");
    Some(collection)
}

/// Returns the arguments that say which files to run.
fn path_arguments<'a>(folder: &str, arguments: &'a [String]) -> Vec<&'a str> {
    if let Some(positions) = flags::path_positions(arguments) {
        let words = positions.into_iter().map(|index| &*arguments[index]);
        return words.collect();
    }
    let mut words = flags::possible_paths(arguments);
    words.retain(|word| word.contains('*') || !matching(folder, word).is_empty());
    words
}

/// jest and vitest search a whole folder, and each setting and argument narrows that search.
fn search(
    framework: &Framework,
    folder: &str,
    settings: &FrameworkSettings,
    filters: &[&str],
) -> Collection {
    let mut files = files_of_projects(folder, settings)
        .unwrap_or_else(|| files_of_one_project(framework, folder, settings));
    if !filters.is_empty() {
        files.retain(|file| filters.iter().any(|filter| may_match(filter, file)));
    }
    Collection {
        files,
        // Settings may take more from a preset, or from a file that they import.
        is_complete: settings.text.is_empty(),
    }
}

/// Returns `None` if the settings have no list of projects.
fn files_of_projects(folder: &str, settings: &FrameworkSettings) -> Option<BTreeSet<String>> {
    let mut patterns = settings.strings("projects workspace")?;
    for pattern in &mut patterns {
        let (project_folder, file_name) = path::split(pattern);
        if file_name.contains(".config") && !project_folder.is_empty() {
            *pattern = project_folder;
        }
    }
    let files = tests_matching(folder, &patterns);
    // A list that names no tests is computed, or its projects search the whole folder.
    Some(if files.is_empty() {
        tests_matching(folder, &["**"])
    } else {
        files
    })
}

fn files_of_one_project(
    framework: &Framework,
    folder: &str,
    settings: &FrameworkSettings,
) -> BTreeSet<String> {
    let named_folders = settings.strings("rootDir root dir").unwrap_or_default();
    // A way upwards starts at a settings file in a subfolder, and leads back to the package.
    let named_folder = named_folders.first().filter(|name| !name.starts_with(".."));
    let named_folder = named_folder.and_then(|name| path::resolve(folder, name));
    let folder = named_folder.as_deref().unwrap_or(folder);

    let expressions = settings.strings("testRegex");
    let globs = match settings.strings("include testMatch") {
        Some(globs) => globs,
        None if expressions.is_some() => vec!["**"],
        None if *framework == JEST => JEST_DEFAULTS.to_vec(),
        None => VITEST_DEFAULTS.to_vec(),
    };
    let mut files = tests_matching(folder, &globs);
    if let Some(expressions) = expressions {
        files.retain(|file| expressions.iter().any(|regex| may_match(regex, file)));
    }
    if let Some(roots) = settings.strings("roots") {
        files = &files & &tests_matching(folder, &roots);
    }

    let ignored = settings.strings("testPathIgnorePatterns modulePathIgnorePatterns");
    for regex in ignored.unwrap_or_default() {
        let text = regex.trim_end_matches(".*");
        if text.starts_with("<rootDir>") {
            files = &files - &matching(folder, text);
        } else if !text.is_empty() {
            files.retain(|file| !format!("/{file}").contains(text.trim_start_matches('.')));
        }
    }
    files
}

/// The other frameworks run the files that their arguments and their settings list.
fn list<'a>(
    framework: &Framework,
    folder: &str,
    settings: &'a FrameworkSettings,
    mut patterns: Vec<&'a str>,
) -> Collection {
    let listed = settings.strings("spec files include");
    let is_complete = listed.as_ref().is_none_or(|strings| !strings.is_empty());
    patterns.extend(listed.unwrap_or_default());
    if patterns.is_empty() {
        patterns = match framework {
            _ if [MOCHA, TAPE].contains(framework) => vec!["test"],
            _ if *framework == NODE_TEST => NODE_DEFAULTS.to_vec(),
            _ => vec!["**"],
        };
    }

    let mut files = BTreeSet::new();
    for pattern in patterns {
        let tracked_files = matching(folder, &readable_part(pattern));
        if tracked_files.is_empty() {
            files.extend(manifests_on_the_way(folder, pattern));
        }
        files.extend(tracked_files);
    }
    Collection { files, is_complete }
}

/// Returns the manifests of the packages that a pattern such as `packages/*/dist/*.js` leads into.
fn manifests_on_the_way(folder: &str, pattern: &str) -> Vec<String> {
    let folders = path::upwards(pattern.trim_start_matches("./")).skip(1);
    let globs: Vec<String> = folders
        .map(|glob| path::join(glob, "package.json"))
        .collect();
    let globs: Vec<&str> = globs.iter().map(String::as_str).collect();
    repo::find(folder, &globs)
}

/// Returns the test files in `folder` that may match any of `patterns`.
fn tests_matching(folder: &str, patterns: &[&str]) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    for pattern in patterns {
        files.extend(matching(folder, &readable_part(pattern)));
    }
    &files & &BTreeSet::from_iter(repo::find(folder, TEST_GLOBS))
}

/// Returns the files that `glob` names, or that lie in a folder which it names.
fn matching(folder: &str, glob: &str) -> BTreeSet<String> {
    let Some(glob) = path::resolve("", glob.trim_start_matches("<rootDir>")) else {
        return BTreeSet::new();
    };
    let contents = path::join(glob.trim_end_matches("**").trim_end_matches('/'), "**");
    BTreeSet::from_iter(repo::find(folder, &[&glob, &contents]))
}

/// Cuts a pattern off before the first name that is no plain glob.
fn readable_part(pattern: &str) -> String {
    let names = pattern.split('/');
    let readable_names = names.take_while(|name| !name.contains(UNREADABLE_MARKS));
    readable_names.collect::<Vec<_>>().join("/")
}

/// Tells whether the path has the literal text with which a filter or a regular expression starts.
fn may_match(pattern: &str, file: &str) -> bool {
    let pattern = pattern.trim_start_matches("<rootDir>");
    let is_literal = |c: char| c.is_alphanumeric() || "/_-".contains(c);
    let mut parts = pattern.trim_start_matches("./").split(|c| !is_literal(c));
    pattern.contains('|') || format!("/{file}").contains(parts.next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::steps::scripts_with;

    const INNER_TEST: &str = "plugins/a/test/sum.test.js";

    /// Says whether `command` runs the tests of an inner package, given one settings file.
    fn answer(command: &str, file: &str, text: &str) -> &'static str {
        let files = [
            ("test/own.test.js", ""),
            ("plugins/a/package.json", "{}"),
            (INNER_TEST, ""),
            (file, text),
        ];
        let step = &scripts_with(&json!({}), &files).steps_of_line(command)[0];
        let collection = collected_by("", step).unwrap();

        let mut files = collection.files.iter();
        match files.any(|file| file.starts_with("plugins/a/")) {
            true => "yes",
            false if collection.is_complete => "no",
            false => "unsure",
        }
    }

    #[test]
    fn the_arguments_decide_where_there_are_no_settings() {
        for (command, expected) in [
            ("mocha", "no"),
            ("mocha --recursive test", "no"),
            ("mocha 'plugins/*/test/*.@(js|ts)'", "yes"),
            ("mocha 'plugins/*/dist/*.js'", "yes"),
            ("mocha '**/*.test.js' --ignore 'plugins/**'", "no"),
            ("mocha $(find . -name '*.test.js')", "unsure"),
            ("node --test", "yes"),
            ("node --test test/*.js", "no"),
            ("ava", "yes"),
            ("jest --coverageProvider v8", "yes"),
            ("jest plugins", "yes"),
            ("jest --rootDir=test", "no"),
            ("react-scripts test", "no"),
            ("vitest run", "yes"),
            ("vitest run own", "no"),
        ] {
            assert_eq!(answer(command, "README", ""), expected, "{command}");
        }
    }

    #[test]
    fn the_settings_of_jest_narrow_its_search() {
        for (settings, expected) in [
            ("// roots: ['test'],\nverbose: true", "yes"),
            ("projects: ['<rootDir>/plugins/*/jest.config.js']", "yes"),
            ("projects: findAll()", "yes"),
            ("testMatch: ['**/?(*.)+(spec|test).js']", "yes"),
            ("testRegex: '\\\\.test\\\\.js$'", "yes"),
            ("testPathIgnorePatterns: ['/node_modules/']", "yes"),
            ("testPathIgnorePatterns: ['<rootDir>/plugins/']", "unsure"),
            (
                "roots: ['<rootDir>/test'], testMatch: ['**/*.js']",
                "unsure",
            ),
        ] {
            let text = format!("module.exports = {{\n{settings}}}");
            assert_eq!(answer("jest", "jest.config.js", &text), expected, "{text}");
        }
    }

    #[test]
    fn the_settings_of_vitest_and_mocha_are_read_too() {
        let coverage = "test: { coverage: { include: ['src'], exclude: ['plugins'] } }";
        for (command, file, text, expected) in [
            ("vitest", "vite.config.ts", coverage, "yes"),
            ("vitest", "vitest.workspace.json", r#"["plugins/*"]"#, "yes"),
            ("vitest -c v.js", "v.js", "include: ['test/**']", "unsure"),
            (
                "mocha",
                ".mocharc.yml",
                "spec:\n - a/*\n - plugins/**",
                "yes",
            ),
            ("mocha", ".mocharc.yml", "exit: true", "no"),
            ("mocha", ".mocharc.js", "{ spec: files }", "unsure"),
        ] {
            assert_eq!(answer(command, file, text), expected, "{text}");
        }
    }
}
