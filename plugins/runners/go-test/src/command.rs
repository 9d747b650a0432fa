//! Builds the commands that build and run a module's tests.

use patchproof_sdk::runner::Selection;
use patchproof_sdk::script::{filter_if_it_fits, quote, quote_all, selected_files};
use patchproof_sdk::{path, repo};

use crate::test_index::TestIndex;

/// In this file of the exchange folder, Go lists the test files that it builds.
pub const BUILT_FILES: &str = "built-files.txt";
const BUILT_FILES_TEMPLATE: &str = concat!(
    "{{range .TestGoFiles}}{{$.ImportPath}}/{{println .}}{{end}}",
    "{{range .XTestGoFiles}}{{$.ImportPath}}/{{println .}}{{end}}",
);
/// This prints a package unless build constraints exclude all of its files.
const BUILT_PACKAGE_TEMPLATE: &str = concat!(
    "{{if or (not .IgnoredGoFiles) .GoFiles .CgoFiles .TestGoFiles .XTestGoFiles}}",
    "{{.ImportPath}}{{end}}",
);
/// These flags decide which files are built and how, and take a value.
const BUILD_VALUE_FLAGS: &[&str] = &["tags", "mod", "modfile"];
const BUILD_SWITCHES: &[&str] = &["race", "msan", "asan", "trimpath"];

/// Returns the line that fetches exactly the modules that the tests need, and fills the build cache.
pub fn install(arguments: &[String]) -> String {
    let build_flags = build_flags(arguments);
    // `-exec true` builds the tests without running them.
    format!("go test -vet=off {build_flags} -exec true ./... >/dev/null || go mod download")
}

/// Returns the script that runs the selected tests and writes [`BUILT_FILES`].
pub fn test(root: &str, arguments: &[String], selection: &Selection, exchange: &str) -> String {
    let patterns = package_patterns(root, selection);
    if patterns.is_empty() {
        // This tree has none of the selected files, so there is nothing to run.
        return "true".into();
    }
    let patterns = quote_all(&patterns);
    let list = format!("go list -e -find {}", build_flags(arguments));
    let built_files = quote(&path::join(exchange, BUILT_FILES));

    let mut lines = vec![
        format!("set -f -- {patterns}"),
        format!(r#"{list} -f '{BUILT_FILES_TEMPLATE}' ./... "$@" >{built_files} 2>/dev/null"#),
    ];
    if *selection != Selection::All {
        // `./...` skips a package whose files all need other tags, but naming that one is an error.
        lines.push(format!(
            r#"if built=$({list} -f '{BUILT_PACKAGE_TEMPLATE}' "$@" 2>/dev/null); then
                set -- $built; [ $# != 0 ] || exit 0
            fi"#
        ));
    }

    let (go_arguments, program_arguments) = split_at_args(arguments);
    let go_arguments = quote_all(
        go_arguments
            .iter()
            .filter(|word| flag_name(word) != "failfast"),
    );
    let program_arguments = quote_all(program_arguments);
    let name_filter = name_filter(root, selection);
    // `-count=1` turns off Go's cache of results, and the host has a deadline already.
    let go_test = "go test -json -vet=off -count=1 -timeout=0";
    lines.push(format!(
        r#"exec {go_test} {name_filter} {go_arguments} "$@" {program_arguments}"#
    ));
    lines.join("\n")
}

/// Everything from `-args` on is for the test program, so the packages must come before it.
fn split_at_args(arguments: &[String]) -> (&[String], &[String]) {
    let index = arguments.iter().position(|word| flag_name(word) == "args");
    arguments.split_at(index.unwrap_or(arguments.len()))
}

/// Returns `tags` for `-tags`, `--tags` and `-tags=a`, and nothing for a word that is no flag.
fn flag_name(word: &str) -> &str {
    let flag = word.strip_prefix('-').unwrap_or_default();
    flag.trim_start_matches('-')
        .split('=')
        .next()
        .unwrap_or_default()
}

/// Returns those of the arguments for `go test` that other commands need to see the same files.
fn build_flags(arguments: &[String]) -> String {
    let mut flags = Vec::new();
    let mut words = split_at_args(arguments).0.iter();
    while let Some(word) = words.next() {
        let takes_value = BUILD_VALUE_FLAGS.contains(&flag_name(word));
        if takes_value || BUILD_SWITCHES.contains(&flag_name(word)) {
            flags.push(word);
        }
        if takes_value && !word.contains('=') {
            flags.extend(words.next());
        }
    }
    quote_all(flags)
}

/// Returns the package arguments for `go test` that cover the selection.
fn package_patterns(root: &str, selection: &Selection) -> Vec<String> {
    let Some(selected_paths) = selected_files(root, selection) else {
        return vec!["./...".into()];
    };

    let mut patterns = Vec::new();
    for selected_path in &selected_paths {
        if repo::has(&path::join(root, selected_path), "**/*.go") {
            patterns.push(format!("./{selected_path}/..."));
        } else if selected_path.ends_with(".go") && repo::has(root, selected_path) {
            let (folder, _) = path::split(selected_path);
            patterns.push(format!("./{folder}"));
        }
    }
    patterns.sort();
    patterns.dedup();
    patterns
}

/// Returns the `-run` option that picks the selected tests, or nothing if all are selected.
fn name_filter(root: &str, selection: &Selection) -> String {
    if matches!(selection, Selection::All) {
        return String::new();
    }
    let index = TestIndex::read(root, selection, "");
    let pattern = format!("^({})$", index.selected_names().join("|"));
    filter_if_it_fits(format!("-run {}", quote(&pattern)))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    fn arguments() -> Vec<String> {
        let words = [
            "-v",
            "-tags",
            "a b",
            "--race",
            "-failfast",
            "-args",
            "-mod=x",
        ];
        words.map(String::from).into()
    }

    #[test]
    fn set_up_builds_with_the_flags_that_choose_files() {
        assert!(install(&arguments()).contains("-vet=off '-tags' 'a b' '--race' -exec"));
    }

    #[test]
    fn the_packages_come_before_the_arguments_of_the_test_program() {
        let script = test("", &arguments(), &Selection::All, "/x");

        assert!(
            script.ends_with(r#"'--race' "$@" '-args' '-mod=x'"#),
            "{script}"
        );
    }

    #[test]
    fn files_and_folders_that_the_tree_lacks_are_skipped() {
        repository(&[("a/a_test.go", ""), ("b/c/c_test.go", "")]);
        let paths = ["a/a_test.go", "b", "gone", "gone/gone_test.go"];

        let patterns = package_patterns("", &Selection::Files(paths.map(String::from).into()));

        assert_eq!(patterns, ["./a", "./b/..."]);
    }
}
