//! Builds the shell line that runs the tests.
//!
//! It starts the framework the way the project's test script does, since that script often has
//! options that the tests need.

use patchproof_sdk::repo;
use patchproof_sdk::runner::{Project, Settings};
use patchproof_sdk::script::{quote, quote_all};

use crate::earlier_steps::with_earlier_steps;
use crate::framework::{Framework, program_name};
use crate::package::Package;
use crate::test_script::{TestStep, find_test_step, hook_steps};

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
    "-o",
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
    "--test-reporter",
    "--test-reporter-destination",
];
const COVERAGE_TOOLS: &[&str] = &["nyc", "c8"];

/// Returns a shell line that builds the project if it needs that, and then runs `framework`.
///
/// `options` are the runner's arguments for the framework, already quoted. Node's test runner needs
/// its files after all options, so that runner passes them as `files`. The others leave it empty.
pub fn test_command(
    framework: &Framework,
    project: &Project,
    settings: &Settings,
    options: &str,
    files: &str,
) -> String {
    let package = Package::read(&project.root);
    let test_step = find_test_step(&package, framework);
    let command = match &test_step {
        Some(step) => step.command,
        None => framework.commands[0],
    };

    let words: Vec<&str> = command.split_whitespace().collect();
    let program_length = framework.command_length(command).unwrap_or(words.len());
    let (program_words, argument_words) = words.split_at(program_length);

    let mut argument_words = argument_words.to_vec();
    argument_words.extend(test_step.iter().flat_map(|step| &step.passed_arguments));
    // For mocha, `-u` chooses the interface. For the others, it rewrites snapshots.
    argument_words.retain(|word| *word != "-u" || framework.package == "mocha");

    let mut script_arguments = remove_unwanted_arguments(&argument_words);
    if framework.package == "mocha" && test_step.is_none() && settings.arguments.is_empty() {
        script_arguments.extend(default_mocha_arguments(framework, &project.root));
    }

    let program = remove_coverage_tool(framework, program_words).join(" ");
    let script_arguments = script_arguments.join(" ");
    let user_arguments = quote_all(&settings.arguments);
    let run_tests = match framework.package {
        "node:test" => format!("{program} {options} {user_arguments} {script_arguments} {files}"),
        _ => format!("{program} {script_arguments} {user_arguments} {options}"),
    };

    let Some(test_step) = test_step else {
        let steps = hook_steps(&package, "test");
        return with_earlier_steps(&package, &project.root, &steps, &run_tests);
    };
    let variables = test_step.variables.iter();
    let exports: String = variables
        .map(|assignment| format!("export {assignment}; "))
        .collect();
    let steps = &test_step.earlier_steps;
    export_npm_variables(&package, &test_step)
        + &with_earlier_steps(&package, &project.root, steps, &(exports + &run_tests))
}

/// Returns a command that sets the variables which npm gives to a script.
fn export_npm_variables(package: &Package, test_step: &TestStep) -> String {
    let mut line = format!(
        r#"export INIT_CWD="$PWD" npm_package_json="$PWD/package.json" npm_lifecycle_event={}"#,
        quote(test_step.script_name)
    );
    for (name, value) in package.script_variables() {
        line += &format!(" {name}={}", quote(&value));
    }
    line + "; "
}

/// Removes a coverage tool and its options, so `nyc --all mocha` becomes `mocha`.
fn remove_coverage_tool<'a>(framework: &Framework, program_words: &[&'a str]) -> Vec<&'a str> {
    let is_tool = |word: &&str| COVERAGE_TOOLS.contains(&program_name(word));
    let starts_framework = |word: &&str| {
        let mut commands = framework.commands.iter();
        commands.any(|command| command.split(' ').next() == Some(program_name(word)))
    };
    match (
        program_words.iter().position(is_tool),
        program_words.iter().rposition(starts_framework),
    ) {
        (Some(tool), Some(start)) if tool < start => {
            [&program_words[..tool], &program_words[start..]].concat()
        }
        _ => program_words.to_vec(),
    }
}

fn remove_unwanted_arguments<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let mut kept_arguments = Vec::new();
    let mut remaining = arguments.iter().peekable();
    remaining.next_if(|first| WATCH_COMMANDS.contains(first));
    while let Some(argument) = remaining.next() {
        let flag = argument.split('=').next().unwrap_or_default();
        let is_removed_option = REMOVED_OPTIONS.contains(&flag);

        if is_removed_option && !argument.contains('=') {
            // The option's value is the next word.
            remaining.next();
        } else if flag.starts_with("--coverage.") {
            // vitest's settings for coverage clash with turning it off. Most of them take a value.
            let is_complete = argument.contains('=') || flag == "--coverage.enabled";
            remaining.next_if(|value| !is_complete && !value.starts_with('-'));
        } else if is_removed_option || REMOVED_FLAGS.contains(&flag) {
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

/// Without a configuration, mocha would miss the tests in the subfolders of `test`.
fn default_mocha_arguments(mocha: &Framework, root: &str) -> Vec<&'static str> {
    if repo::has(root, mocha.config_glob) {
        Vec::new()
    } else if repo::has(root, "test/unit/**") {
        vec!["--recursive", "test/unit"]
    } else {
        vec!["--recursive", "test"]
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{project, repository, settings};

    use super::*;

    #[test]
    fn the_framework_gets_the_variables_and_arguments_that_the_scripts_give_it() {
        let manifest = r#"{"version": "1.2.0", "config": {"port": 80}, "scripts": {
            "test": "export A=1 && cross-env TZ=UTC npm run unit -- --exit --bail",
            "unit": "mocha -u tdd --env dev"}}"#;
        repository(&[("package.json", manifest)]);
        let mocha = Framework {
            package: "mocha",
            commands: &["mocha"],
            config_glob: "",
        };

        let line = test_command(&mocha, &project(), &settings(), "", "");

        for part in [
            "npm_lifecycle_event='unit' npm_package_version='1.2.0' npm_package_config_port='80';",
            "eval 'export A=1'",
            "export TZ=UTC; mocha -u tdd --env dev --exit ",
        ] {
            assert!(line.contains(part), "{line}");
        }
    }

    #[test]
    fn settings_for_coverage_are_removed_with_their_values() {
        let arguments = "--coverage.enabled src --coverage.thresholds.lines 90 --coverage.all -t x";
        let words: Vec<&str> = arguments.split(' ').collect();
        assert_eq!(remove_unwanted_arguments(&words), ["src", "-t", "x"]);
    }

    #[test]
    fn a_coverage_tool_is_removed_with_its_threshold() {
        let framework = Framework {
            package: "",
            commands: &["node --test", "mocha"],
            config_glob: "",
        };
        for (command, expected) in [
            (
                "c8 --100 node --import tsx --test",
                "node --import tsx --test",
            ),
            ("A=1 ./node_modules/.bin/nyc --lines 90 mocha", "A=1 mocha"),
            ("node --test", "node --test"),
        ] {
            let words: Vec<&str> = command.split(' ').collect();
            assert_eq!(remove_coverage_tool(&framework, &words).join(" "), expected);
        }
    }
}
