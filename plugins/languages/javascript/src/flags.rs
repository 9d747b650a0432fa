//! Knows the arguments of the frameworks: which to remove, and which are paths.

use crate::framework::Framework;
use crate::shell::is_among;

/// These arguments are removed from the project's script. They would make the run watch for
/// changes, stop early, rewrite snapshots, measure coverage or leave out the unchanged tests, or
/// they clash with a runner's flags.
const REMOVED_FLAGS: &[&str] = &[
    "-w",
    "--watch",
    "--watchAll",
    "--coverage",
    "--no-coverage",
    "--collectCoverage",
    "--bail",
    "-b",
    "--update",
    "--updateSnapshot",
    "--parallel",
    "--run",
    "--ci",
    "--passWithNoTests",
    "--experimental-test-coverage",
    "--onlyChanged",
    "--onlyFailures",
    "--lastCommit",
    "--changed",
];
/// As the first argument, these make vitest watch for changes.
const WATCH_COMMANDS: &[&str] = &["watch", "dev"];
/// These options would send the results elsewhere, or run only some tests. They are removed together
/// with their values.
const REMOVED_OPTIONS: &[&str] = &[
    "-R",
    "--reporter",
    "--reporters",
    "--outputFile",
    "--changedSince",
    "--shard",
    "--testFailureExitCode",
    "--cacheDirectory",
    "--coverage-report",
    "--test-reporter",
    "--test-reporter-destination",
];
/// The word after one of these options is its value, and so not the path of a test.
const VALUE_OPTIONS: &str = "-C -c -r -t --conditions --config --dir --env --env-file --environment \
    --exclude --experimental-loader --import --loader --maxWorkers --mode --pool --project --require \
    --root --rootDir --test-name-pattern --testNamePattern";
/// The word after one of these options names files that do not run.
const IGNORING_OPTIONS: &str = "--ignore --modulePathIgnorePatterns --testPathIgnorePatterns";
/// These take no value.
const PLAIN_FLAGS: &str = "-i --detectOpenHandles --enable-source-maps --experimental-strip-types \
    --expose-gc --forceExit --globals --no-warnings --runInBand --silent --test-force-exit --verbose";

/// Returns the arguments that a runner keeps.
pub fn without_unwanted<'a>(framework: &Framework, arguments: &[&'a str]) -> Vec<&'a str> {
    let mut kept_arguments = Vec::new();
    let mut remaining = arguments.iter().peekable();
    remaining.next_if(|first| WATCH_COMMANDS.contains(first));
    while let Some(argument) = remaining.next() {
        let flag = argument.split('=').next().unwrap_or_default();
        let is_removed_option = REMOVED_OPTIONS.contains(&flag);
        let is_removed_flag = REMOVED_FLAGS.contains(&flag)
            || (!flag.is_empty() && is_among(framework.removed_flags, flag));

        if is_removed_option && !argument.contains('=') {
            // The option's value is the next word.
            remaining.next();
        } else if flag.starts_with("--coverage.") {
            // vitest's settings for coverage clash with turning it off. Most of them take a value.
            let is_complete = argument.contains('=') || flag == "--coverage.enabled";
            remaining.next_if(|value| !is_complete && !value.starts_with('-'));
        } else if is_removed_option || is_removed_flag {
            // A flag may take a number, as in `--bail 1`. If that stayed, it would select files.
            remaining.next_if(|value| is_number_or_percentage(value));
        } else {
            kept_arguments.push(*argument);
        }
    }
    kept_arguments
}

fn is_number_or_percentage(word: &str) -> bool {
    word.trim_end_matches('%').parse::<u32>().is_ok()
}

/// Returns the positions of the arguments that say which test files to run, or `None` if that is
/// not certain. The word after an unknown option may be its value, for example.
pub fn path_positions(arguments: &[String]) -> Option<Vec<usize>> {
    let mut positions = Vec::new();
    let mut previous = "";
    for (position, word) in arguments.iter().enumerate() {
        let may_be_value = previous.starts_with('-')
            && !previous.contains('=')
            && !is_among(PLAIN_FLAGS, previous);
        let is_value =
            is_among(VALUE_OPTIONS, previous) || (may_be_value && is_number_or_percentage(word));
        let is_subcommand = position == 0 && word == "run";

        if word.contains("--testPathPattern") || word.contains(['$', '`', '<', '>']) {
            return None;
        }
        if !word.starts_with('-') && !is_value && !is_subcommand {
            if may_be_value {
                return None;
            }
            positions.push(position);
        }
        previous = word;
    }
    Some(positions)
}

/// Returns the arguments that may be paths, for a command whose paths are not certain.
pub fn possible_paths(arguments: &[String]) -> Vec<&str> {
    let mut paths = Vec::new();
    let mut previous = "";
    for word in arguments {
        match word.split_once('=') {
            Some((option, value)) if option.starts_with("--testPathPattern") => paths.push(value),
            _ if word.starts_with('-') || word.contains(['$', '`']) => {}
            _ if is_among(VALUE_OPTIONS, previous) || is_among(IGNORING_OPTIONS, previous) => {}
            _ => paths.push(word.as_str()),
        }
        previous = word;
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::framework::VITEST;

    #[test]
    fn settings_for_coverage_are_removed_with_their_values() {
        let arguments = "--coverage.enabled src --coverage.thresholds.lines 90 --coverage.all -t x";
        let words: Vec<&str> = arguments.split(' ').collect();
        assert_eq!(without_unwanted(&VITEST, &words), ["src", "-t", "x"]);
    }

    #[test]
    fn a_path_is_told_from_the_value_of_an_option() {
        for (arguments, expected) in [
            ("run -c a.json src --silent lib --retry 2", Some(vec![3, 5])),
            ("--mode=test", Some(vec![])),
            ("--unknown src", None),
            ("$FILES", None),
        ] {
            let words: Vec<String> = arguments.split(' ').map(Into::into).collect();
            assert_eq!(path_positions(&words), expected, "{arguments}");
        }
    }
}
