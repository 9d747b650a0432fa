//! Tells a patch's tests from its code, and finds where each test is written.

use patchproof_inline_tests::javascript::{self, grammar_for};
use patchproof_sdk::npm::Package;
use patchproof_sdk::roles::{earliest_text, text_of};
use patchproof_sdk::runner::{Change, Project, Role, Split};
use patchproof_sdk::{outline, path, roles};

use crate::hook_files::HookFiles;
use crate::steps::Scripts;

/// This query finds suites and tests. The wrapper makes a test's range include its semicolon.
const TESTS_QUERY: &str = r#"
    (call_expression function: (_) @_call
        arguments: (arguments . [(string) (template_string)] @name)
        (#match? @_call "^(describe|context|suite)(\\.(only|skip|concurrent))?$")) @group
    (call_expression function: (_) @_call
        arguments: (arguments . [(string) (template_string)] @name)
        (#match? @_call
            "^(it|test|specify|tape|t\\.test|tap\\.test)(\\.(only|skip|concurrent|failing|fails|serial))*$")) @test
    (expression_statement (call_expression)) @wrapper"#;

const TEST_NAME_MARKERS: &[&str] = &[".test.", ".spec.", "_test.", "-test.", ".test-d."];
const TEST_LIBRARIES: &[&str] = &[
    "@jest/globals",
    "ava",
    "chai",
    "node:test",
    "sinon",
    "tap",
    "tape",
    "vitest",
];
/// A file with a line that starts like this holds tests, whatever its name is.
const TOP_LEVEL_CALLS: &[&str] = &[
    "describe(",
    "suite(",
    "it(",
    "test(",
    "test.serial(",
    "t.test(",
    "tap.test(",
    "tape(",
];
const TEST_CALL_PREFIXES: &[&str] = &[
    "describe",
    "it(",
    "it.",
    "test(",
    "test.",
    "t.test(",
    "tap.test(",
    "tape(",
];
/// tap gives the files in this folder the names of tests, but they hold what those expect.
const TAP_SNAPSHOT_FOLDER: &str = "tap-snapshots";

/// Returns the role of each changed file, with its tests before and after the change.
pub fn classify(project: &Project, changes: &[Change]) -> Vec<Split> {
    let hook_files = HookFiles::read(&project.root);
    changes
        .iter()
        .map(|change| classify_change(&project.root, change, &hook_files))
        .collect()
}

fn classify_change(root: &str, change: &Change, hook_files: &HookFiles) -> Split {
    let (folder, file_name) = path::split(&change.path);
    let grammar = grammar_for(file_name);
    let is_snapshot = folder.split('/').any(|name| name == TAP_SNAPSHOT_FOLDER);

    let has_tests_in_test_folder =
        roles::in_test_folder(root, &change.path) && has_test_calls(change);
    let is_tests = grammar.is_some()
        && !is_snapshot
        && (is_named_as_test(file_name) || has_tests_in_test_folder || has_top_level_tests(change));
    let is_support = is_snapshot
        || is_named_as_test(file_name)
        || hook_files.includes(&change.path)
        || (grammar.is_some() && imports_test_library(change));

    let role = match roles::role(root, &change.path, is_tests, is_support) {
        Role::Code => javascript::role(change),
        role => role,
    };
    let mut split = roles::split(change, role, |source| {
        outline::tests(grammar.unwrap_or_default(), source, TESTS_QUERY, " > ")
    });
    if file_name == "package.json" && does_fix_change_test_steps(change, &split.role) {
        split.role = Role::Support;
    }
    split
}

/// The SDK knows a script for tests by its name, but `test` may start a framework in any script.
fn does_fix_change_test_steps(change: &Change, role: &Role) -> bool {
    let with_fix = match role {
        Role::Code => text_of(&change.patched),
        Role::Mixed(halves) => String::from_utf8_lossy(&halves.new_code_old_tests),
        Role::Tests | Role::Support => return false,
    };
    let framework_commands = |manifest: &str| -> Vec<String> {
        let (root, _) = path::split(&change.path);
        let scripts = Scripts {
            package: Package::parse(manifest),
            ..Scripts::read(root)
        };
        let steps = scripts.steps_of_script("test").into_iter();
        let framework_steps = steps.filter(|step| step.kind.framework().is_some());
        framework_steps.map(|step| step.command).collect()
    };
    let is_edit = change.base.is_some() && change.patched.is_some();
    is_edit && framework_commands(&text_of(&change.base)) != framework_commands(&with_fix)
}

fn is_named_as_test(file_name: &str) -> bool {
    file_name.starts_with("test.")
        || TEST_NAME_MARKERS
            .iter()
            .any(|marker| file_name.contains(marker))
}

/// Tells whether the file imports a library for tests that its package's users do not get.
fn imports_test_library(change: &Change) -> bool {
    let source = earliest_text(change);
    let imports = |library: &&str| {
        source.lines().any(|line| {
            let is_import = line.starts_with("import ")
                || line.starts_with("} from ")
                || (!line.starts_with([' ', '\t', '/']) && line.contains("require("));
            is_import && line.split(['"', '\'']).nth(1) == Some(library)
        })
    };
    let is_for_users = |library: &str| {
        let (folder, _) = path::split(&change.path);
        path::upwards(folder).any(|folder| Package::read(folder).needs_at_run_time(library))
    };
    let mut libraries = TEST_LIBRARIES.iter().copied().filter(imports);
    !source.contains("import.meta.vitest") && libraries.any(|library| !is_for_users(library))
}

/// Tells whether the file declares a suite or a test, either before or after the change.
fn has_test_calls(change: &Change) -> bool {
    let mut sides = [&change.base, &change.patched].into_iter().flatten();
    sides.any(|bytes| String::from_utf8_lossy(bytes).lines().any(is_test_call))
}

/// A project's settings can make the framework run files of any name.
fn has_top_level_tests(change: &Change) -> bool {
    let is_top_level_test = |line: &str| {
        let mut arguments = TOP_LEVEL_CALLS
            .iter()
            .filter_map(|call| line.strip_prefix(call));
        arguments.any(|rest| rest.starts_with(['"', '\'', '`']))
    };
    [&change.base, &change.patched]
        .into_iter()
        .any(|side| text_of(side).lines().any(is_top_level_test))
}

fn is_test_call(line: &str) -> bool {
    let code = line.trim_start();
    TEST_CALL_PREFIXES
        .iter()
        .any(|prefix| code.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn loosening_a_suite_is_no_fix_whatever_its_script_is_called() {
        let manifest = |e2e: &str, main: &str| {
            let scripts = format!(r#"{{"test": "jest && npm run e2e", "e2e": "{e2e}"}}"#);
            Some(format!(r#"{{"main": "{main}", "scripts": {scripts}}}"#).into_bytes())
        };
        for (patched, is_support) in [
            (manifest("mocha --timeout 0", "a.js"), true),
            (manifest("mocha", "b.js"), false),
        ] {
            let change = Change {
                path: "package.json".into(),
                base: manifest("mocha", "a.js"),
                patched,
            };
            let split = classify_change("", &change, &HookFiles::read(""));
            assert_eq!(matches!(split.role, Role::Support), is_support);
        }
    }

    #[test]
    fn a_file_that_imports_a_test_library_is_a_helper_unless_it_is_the_product() {
        for (section, source, expected) in [
            ("devDependencies", "import { expect } from 'chai';", true),
            ("devDependencies", "const name = 'chai';", false),
            ("peerDependencies", "import { expect } from 'chai';", false),
        ] {
            repository(&[(
                "package.json",
                &format!(r#"{{"{section}": {{"chai": "5"}}}}"#),
            )]);
            let change = Change {
                path: "src/close.js".into(),
                base: None,
                patched: Some(source.into()),
            };
            assert_eq!(imports_test_library(&change), expected, "{source}");
        }
    }
}
