//! Compares a JavaScript test command with a run that the project's runner makes by itself.

use crate::commands::TestRun;
use crate::names::{COVERAGE_WORDS, is_for_special_tests, is_listed, mentions, mentions_only};
use crate::recipe::arguments::{Argument, Arguments, name_of, value_of};
use crate::recipe::test_command::TestCommand;
use crate::target::Target;

/// These options say where the tests are, or name a file that does.
const PLACE_OPTIONS: &str =
    "-c --config --dir --root --rootDir --roots --projects --spec --testMatch --testRegex";
/// A path with only these words is for the usual tests.
const USUAL_PATH_WORDS: &str = "\
    test tests spec specs unit src lib ci cov cover coverage config configs conf jest vite vitest \
    mocha mocharc ava js cjs mjs jsx ts cts mts tsx json yml yaml";

pub fn covers(target: &Target, usual: &TestRun, command: &TestCommand) -> bool {
    let Some(runner) = usual.runner.filter(|_| usual.runner == command.run.runner) else {
        return usual.is_same(command.run);
    };
    let usual = Arguments::of(target, usual, command.call);
    let given = &command.arguments;
    if usual == Arguments::default() && is_for_unit_tests(runner, command) {
        return true;
    }

    // If the usual run selects one kind of tests, a run that selects nothing has the others too.
    let selects_kind = |argument: &Argument| {
        let value = value_of(argument);
        (is_place(argument) || usual.narrowing.contains(argument))
            && (mentions(value, "unit") || is_for_special_tests(value))
    };
    let selects_nothing = given.narrowing.is_empty() && !given.kept.iter().any(is_place);
    if selects_nothing && usual.kept.iter().chain(&usual.narrowing).any(selects_kind) {
        return false;
    }

    let has_option = |option: &Argument| usual.kept.contains(option) || *option == ["--exit"];
    let has_selection = |argument: &Argument| {
        usual.narrowing.contains(argument)
            || (usual.narrowing.is_empty() && is_found_anyway(runner, argument))
    };
    given.kept.iter().all(has_option) && given.narrowing.iter().all(has_selection)
}

/// A framework that is started without arguments runs the unit tests, whatever else it runs.
fn is_for_unit_tests(runner: &str, command: &TestCommand) -> bool {
    let script = command.run.script.as_deref().unwrap_or_default();
    let is_usual = |argument: &Argument| {
        !is_place(argument)
            || mentions_only(value_of(argument), USUAL_PATH_WORDS)
            || (is_path(argument) && is_found_anyway(runner, argument))
    };
    let arguments = &command.arguments;
    (mentions(script, "unit ci") || mentions(script, COVERAGE_WORDS))
        && !is_for_special_tests(script)
        && arguments
            .kept
            .iter()
            .chain(&arguments.narrowing)
            .all(is_usual)
}

/// Tells whether the framework finds the tests that `argument` selects when it has no arguments.
fn is_found_anyway(runner: &str, argument: &Argument) -> bool {
    let path = value_of(argument);
    match runner {
        "mocha" => false,
        // These take a path only as a filter.
        "jest" | "vitest" => true,
        _ => {
            !is_path(argument) || (mentions(path, "test tests spec") && !is_for_special_tests(path))
        }
    }
}

fn is_place(argument: &Argument) -> bool {
    is_path(argument) || is_listed(PLACE_OPTIONS, name_of(argument))
}

fn is_path(argument: &Argument) -> bool {
    !name_of(argument).starts_with('-')
}
