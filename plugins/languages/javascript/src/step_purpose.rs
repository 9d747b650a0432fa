//! Tells the builds before a step from the checks and the other tests, which that step does not need.

use patchproof_sdk::path;

use crate::names::{has_word, is_check, is_linter};
use crate::shell::{self, is_among, program_name, unquoted};
use crate::step_kind::{file_run_by, without_launchers};

const BUILD_COMMANDS: &str = "build compile tsc";
const BUNDLERS: &str = "babel esbuild microbundle rollup swc tsdown tsup unbuild webpack";
/// A name with one of these words makes files, so another word in it only says which or for what.
const MAKING_WORDS: &str = "build bundle compile copy gen generate";
/// A name with one of these words checks the code, needs Docker or never ends, even if it builds.
const ALWAYS_SKIPPED_WORDS: &str = "check docker typecheck watch";
/// A name with one of these words does set-up's work, or undoes it.
const SETUP_WORDS: &str = "ci clean install";
const OTHER_TEST_WORDS: &str = "ava browser c8 cypress e2e jasmine jest karma mocha nyc playwright \
    tap tape tsd vitest";
/// These options make any program only check the code.
const CHECK_OPTIONS: &str = "--check --lint --noEmit";

/// Tells whether the project does not build if this command fails.
pub fn is_build_step(command: &str) -> bool {
    let mut words = command.split_whitespace();
    words.any(|word| is_among(BUILD_COMMANDS, word)) && !has_check_option(command)
}

/// Tells whether the command seems to make files that later steps may read.
pub fn makes_files(command: &str) -> bool {
    let is_maker = |name: &str| is_among(BUNDLERS, name) || has_word(name, MAKING_WORDS);
    is_build_step(command) || names_in(command).into_iter().any(is_maker)
}

/// Tells whether nothing in the script or the program with this name is wanted before the tests.
pub fn is_skipped_name(name: &str) -> bool {
    let is_check_or_setup = is_check(name) || has_word(name, SETUP_WORDS);
    has_word(name, ALWAYS_SKIPPED_WORDS) || (is_check_or_setup && !has_word(name, MAKING_WORDS))
}

/// Tells whether the script or the program with this name runs other tests.
pub fn names_other_tests(name: &str) -> bool {
    has_word(name, OTHER_TEST_WORDS) && !has_word(name, MAKING_WORDS)
}

/// Tells whether a command that calls no script of the package is not wanted before the tests.
pub fn is_skipped_command(command: &str) -> bool {
    let words = shell::words(command);
    let (_, file_name) = path::split(file_run_by(&words).unwrap_or_default());
    let stem = file_name.split('.').next().unwrap_or_default();
    let is_unwanted = |name: &str| is_skipped_name(name) || names_other_tests(name);

    command == "yarn"
        || stem.ends_with("lint")
        || words.contains(&"--watch")
        || has_check_option(command)
        || names_in(command).into_iter().any(is_unwanted)
}

pub fn has_check_option(command: &str) -> bool {
    let mut words = command.split_whitespace();
    words.any(|word| is_among(CHECK_OPTIONS, word))
}

/// Returns the words of a command that may name a program, a subcommand or a script.
fn names_in(command: &str) -> Vec<&str> {
    let words = shell::words(command);
    let file = file_run_by(&words);
    let program = without_launchers(&words).first().copied();
    let mut names = Vec::new();
    let mut is_option_value = false;
    let mut is_for_file = false;
    for word in words.into_iter().map(unquoted) {
        // A file, a variable, the value of an option and the argument of a file may have any name.
        let is_name = !word.starts_with('-') && !word.contains(['.', '/', '=']);
        let is_surely_name = program == Some(word) || is_linter(word);
        if word.contains("node_modules/.bin/") {
            names.push(program_name(word));
        } else if is_name && (is_surely_name || !(is_option_value || is_for_file)) {
            names.extend(word.split_whitespace());
        }
        is_option_value = word.starts_with("--") && word != "--" && !word.contains('=');
        is_for_file |= file == Some(word);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_their_values_do_not_make_a_build_a_check() {
        for (command, is_skipped) in [
            ("tsup src/index.ts --format cjs", false),
            ("tsup --clean", false),
            ("esbuild a.js --platform browser", false),
            ("node make.js ci", false),
            ("lerna run build:ci", false),
            ("lerna run --parallel lint", true),
            ("npx --yes prettier -c .", true),
            ("./node_modules/.bin/standard", true),
            ("dotenv -e .env -- eslint .", true),
            ("vue-tsc --noEmit", true),
            ("rollup -c --watch", true),
            ("docker compose up", true),
            ("nyc report", true),
        ] {
            assert_eq!(is_skipped_command(command), is_skipped, "{command}");
        }
    }
}
