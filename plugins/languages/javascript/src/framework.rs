//! Describes the test frameworks, and recognises the commands that start them.

use patchproof_sdk::roles;

use crate::shell::{self, is_among, program_name};

/// What the shared code needs to know about one test framework.
#[derive(Debug, PartialEq)]
pub struct Framework {
    /// This is the name of its runner, and of its npm package if it has one.
    pub name: &'static str,
    /// A script may start the framework with any of these commands. The first is the default.
    pub(crate) commands: &'static [&'static str],
    /// This glob matches the framework's configuration files.
    pub(crate) config_glob: &'static str,
    /// These flags are removed from the project's command, beside those of every framework.
    pub(crate) removed_flags: &'static str,
}

pub const AVA: Framework = Framework {
    name: "ava",
    commands: &["ava"],
    config_glob: "ava.config.*",
    removed_flags: "-u --update-snapshots --fail-fast",
};
pub const JEST: Framework = Framework {
    name: "jest",
    commands: &["jest", "craco test", "react-scripts test"],
    config_glob: "jest.config.*",
    removed_flags: "-u -o",
};
pub const MOCHA: Framework = Framework {
    name: "mocha",
    commands: &["mocha", "_mocha", "ts-mocha"],
    config_glob: "{.mocharc*,test/mocha.opts}",
    removed_flags: "-p --fail-zero",
};
pub const NODE_TEST: Framework = Framework {
    name: "node-test",
    commands: &["node --test", "tsx --test"],
    config_glob: "",
    removed_flags: "--test-update-snapshots",
};
pub const TAP: Framework = Framework {
    name: "tap",
    commands: &["tap"],
    config_glob: ".taprc*",
    removed_flags: "--snapshot --100 --cov --check-coverage --branches --functions --lines \
        --statements",
};
pub const TAPE: Framework = Framework {
    name: "tape",
    commands: &["tape", "babel-tape-runner", "blue-tape", "ts-tape"],
    config_glob: "",
    removed_flags: "",
};
pub const VITEST: Framework = Framework {
    name: "vitest",
    commands: &["vitest"],
    config_glob: "vitest.{config,workspace}.*",
    removed_flags: "-u",
};
pub(crate) const ALL: [&Framework; 7] = [&AVA, &JEST, &MOCHA, &NODE_TEST, &TAP, &TAPE, &VITEST];

/// After one of these options, a word such as `tap` or `mocha` is a value and not a program.
const NAMING_OPTIONS: &str = "-R -r --env --framework --reporter --test-reporter --types";

/// Where a command starts a framework. Both numbers count the command's words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Start {
    pub framework: &'static Framework,
    /// This word names the program.
    pub program: usize,
    /// The framework's arguments begin with this word.
    pub arguments: usize,
}

/// Returns the framework of the runner with this name.
pub(crate) fn named(runner: &str) -> Option<&'static Framework> {
    ALL.into_iter().find(|framework| framework.name == runner)
}

/// Finds the first framework that a command starts, behind any programs that launch it, as in
/// `dotenv -e .env -- ./bin/mocha.js --exit`.
pub(crate) fn find_start(words: &[&str]) -> Option<Start> {
    let mut candidates = (0..words.len()).filter(|index| may_be_program(words, *index));
    candidates.find_map(|program| {
        ALL.into_iter().find_map(|framework| {
            let mut commands = framework.commands.iter();
            let length = commands.find_map(|command| match_length(&words[program..], command))?;
            Some(Start {
                framework,
                program,
                arguments: program + length,
            })
        })
    })
}

fn may_be_program(words: &[&str], index: usize) -> bool {
    let word = words[index];
    let is_value = words[..index]
        .last()
        .is_some_and(|previous| is_among(NAMING_OPTIONS, previous));
    !is_value && !word.contains('=') && !roles::in_test_folder("", word)
}

/// Returns how many of `words` it takes to spell `command`. Options may come between the two words
/// of a command, as in `node --import tsx --test`.
fn match_length(words: &[&str], command: &str) -> Option<usize> {
    let (program, second_word) = command.split_once(' ').unwrap_or((command, ""));
    if program_name(words.first()?) != program {
        return None;
    }
    if second_word.is_empty() {
        return Some(1);
    }
    let mut arguments = words.iter().take_while(|word| !shell::is_operator(word));
    Some(arguments.position(|word| *word == second_word)? + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_starts_a_framework() {
        for (command, expected) in [
            ("cross-env CI=1 ./bin/mocha.js -R tap", Some(("mocha", 3))),
            ("node --test-reporter tap --test", Some(("node-test", 4))),
            ("node -r esm node_modules/.bin/tape a", Some(("tape", 4))),
            ("npx ava@6 --tap", Some(("ava", 2))),
            ("lab -r tap", None),
            ("node test/tap.js", None),
            ("RUNNER=bin/jest make", None),
        ] {
            let start = find_start(&shell::words(command));
            let found = start.map(|start| (start.framework.name, start.arguments));
            assert_eq!(found, expected, "{command}");
        }
    }
}
