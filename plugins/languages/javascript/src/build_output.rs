//! Looks for signs that a package's tests read what its build makes.

use std::collections::BTreeSet;

use patchproof_sdk::{path, repo, roles};

use crate::framework_settings::FrameworkSettings;
use crate::names::{TEST_WORDS, has_word};
use crate::step::Step;
use crate::steps::Scripts;

const OUTPUT_FOLDERS: &[&str] = &["dist", "lib", "build"];
const RARER_OUTPUT_FOLDERS: &[&str] = &["cjs", "es", "esm", "generated", "out"];
const SOURCE_GLOBS: &[&str] = &["**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx}", "bin/*"];
const MAX_SAMPLED_TEST_FILES: usize = 20;
/// A package with more sources than this is not read, and gets its build.
const MAX_SOURCE_FILES: usize = 1000;
/// The name of a module follows each of these.
const IMPORT_MARKERS: &[&str] = &["require(", "import(", "import ", "from "];
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Tells whether the tests import from a folder such as `dist` that is not in the repository.
pub fn tests_import_build_output(root: &str) -> bool {
    let mut test_paths = repo::find(root, &["{test,tests,__tests__}/*.{js,cjs,mjs,ts}"]);
    test_paths.truncate(MAX_SAMPLED_TEST_FILES);
    let test_files = repo::texts(test_paths);

    OUTPUT_FOLDERS.iter().any(|folder| {
        let import_path = format!("../{folder}/");
        !is_tracked(root, folder)
            && test_files
                .iter()
                .any(|(_, text)| text.contains(&import_path))
    })
}

/// Tells whether the tests of `step` visibly use nothing but the files in the repository.
pub fn tests_need_no_build(scripts: &Scripts, step: &Step) -> bool {
    let root = &scripts.root;
    let paths = repo::find(root, SOURCE_GLOBS);
    let has_members = scripts.package.has_workspaces() || repo::has(root, "pnpm-workspace.yaml");
    if has_members || paths.len() > MAX_SOURCE_FILES {
        return false;
    }

    let mut missing_folders = [OUTPUT_FOLDERS, RARER_OUTPUT_FOLDERS].concat();
    missing_folders.retain(|folder| !is_tracked(root, folder));
    let names_output = |text: &str| {
        let mut parts = text.split(|c| QUOTES.contains(&c) || c == '/');
        parts.any(|part| missing_folders.contains(&part))
    };
    let settings = FrameworkSettings::read(root, step);
    let mut arguments = settings.arguments.iter();
    if names_output(&settings.text) || arguments.any(|word| names_output(word)) {
        return false;
    }

    let modules = tracked_modules();
    let may_be_built = |file: &str, module: &str| {
        if !module.starts_with('.') {
            return is_own_name(scripts, module);
        }
        // The package's own folder stands for its entry point, which is usually built.
        let target = path::resolve(path::split(file).0, module);
        target.is_none_or(|target| target == *root || !is_among_modules(&modules, &target))
    };
    let is_test =
        |file: &str| roles::in_test_folder(root, file) || has_word(path::split(file).1, TEST_WORDS);
    let uses_build = |(file, text): &(String, String)| {
        (is_test(file) && names_output(text))
            || imports(text).any(|module| may_be_built(file, module))
    };
    !repo::texts(paths).iter().any(uses_build)
}

fn is_tracked(root: &str, folder: &str) -> bool {
    repo::has(root, &format!("{folder}/**"))
}

fn is_own_name(scripts: &Scripts, module: &str) -> bool {
    let name = scripts.package.name();
    name.is_some_and(|name| path::upwards(module).any(|prefix| prefix == name))
}

/// Returns the repository's paths without their extensions.
fn tracked_modules() -> BTreeSet<String> {
    let files = repo::find("", &["**"]);
    let stems = files.iter().map(|file| without_extension(file));
    stems.map(str::to_owned).collect()
}

/// An import may leave the extension out, or say `.js` for a TypeScript file.
fn is_among_modules(modules: &BTreeSet<String>, target: &str) -> bool {
    modules.contains(target)
        || modules.contains(without_extension(target))
        || modules.contains(&path::join(target, "index"))
}

fn without_extension(file: &str) -> &str {
    match file.rsplit_once('.') {
        Some((stem, extension)) if !extension.contains('/') => stem,
        _ => file,
    }
}

fn imports(source: &str) -> impl Iterator<Item = &str> {
    let texts = IMPORT_MARKERS
        .iter()
        .flat_map(|marker| source.split(marker).skip(1));
    texts.filter_map(|text| text.strip_prefix(QUOTES)?.split(QUOTES).next())
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn tests_need_no_build_only_if_all_that_they_use_is_tracked() {
        for (command, file, text, expected) in [
            ("mocha", "test/a.js", "require('../src/calc')", true),
            ("mocha", "test/a.ts", "import a from '../src/calc.js'", true),
            ("mocha", "test/a.js", "require('..')", false),
            ("mocha", "test/a.js", "import 'calc/sum'", false),
            ("mocha", "test/a.js", "spawn(join(root, 'dist'))", false),
            ("mocha", "src/index.js", "require('./parser')", false),
            ("mocha", ".mocharc.json", r#"{"spec": "out/test"}"#, false),
            ("mocha dist/test", "test/a.ts", "", false),
        ] {
            let manifest = r#"{"name": "calc"}"#;
            repository(&[
                ("package.json", manifest),
                ("src/calc.ts", ""),
                (file, text),
            ]);
            let scripts = Scripts::read("");

            let step = &scripts.steps_of_line(command)[0];

            assert_eq!(tests_need_no_build(&scripts, step), expected, "{text}");
        }
    }
}
