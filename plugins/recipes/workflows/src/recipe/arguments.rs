//! Chooses the arguments of a test command that its runner can pass on, and that matter.

use patchproof_sdk::{path, repo};

use super::options::{Options, options_of};
use crate::call::{Call, REPOSITORY, exists, is_known, is_within, read_file, way};
use crate::commands::{TestRun, pytest_settings};
use crate::names::{is_listed, mentions};
use crate::target::Target;

/// A profile, a property or a CMake option with one of these words serves something else than
/// tests.
const UNRELATED_WORDS: &str = "\
    coverage cov gcov jacoco sonar gpg sign release deploy javadoc doc docs install lint format \
    tidy werror warnings pedantic sanitize sanitizer sanitizers asan ubsan tsan msan valgrind \
    fuzz fuzzing bench benchmark benchmarks examples ccache log slf4j logger color repo wagon \
    http https aether proxy gradle scan daemon parallel threads forkcount rerunfailingtestscount";

/// The words of one argument, such as an option and its value.
pub type Argument = Vec<String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    pub kept: Vec<Argument>,
    pub narrowing: Vec<Argument>,
    /// These paths have tests that the runner would not find by itself.
    pub widening: Vec<Argument>,
}

impl Arguments {
    pub fn of(target: &Target, run: &TestRun, call: &Call) -> Self {
        let runner = run.runner.unwrap_or_default();
        let variable = match runner {
            "pytest" => "PYTEST_ADDOPTS",
            "go-test" => "GOFLAGS",
            "junit" => "MAVEN_ARGS",
            _ => "",
        };
        let from_variable = call.variables.get(variable).map_or("", String::as_str);
        let mut words: Vec<&str> = from_variable.split_whitespace().collect();
        words.extend(run.words.iter().map(String::as_str));

        let mut arguments = Self::default();
        let operands = arguments.read_options(runner, &words);
        arguments
            .kept
            .retain(|argument| matters(target, runner, argument));
        arguments
            .narrowing
            .retain(|argument| matters(target, runner, argument));
        if runner == "pytest" {
            arguments.add_pytest_paths(target, call, &operands);
        } else if target.toolchain == Some("node") {
            let paths = operands.iter().filter(|word| !is_listed("run watch", word));
            arguments
                .narrowing
                .extend(paths.map(|word| vec![word.to_string()]));
        }
        // The paths in options start at the folder of the call.
        if call.folder.as_ref() != Some(&target.root) && is_listed("pytest rspec phpunit", runner) {
            let is_path = |argument: &Argument| {
                argument[0].starts_with('-') && argument.concat().contains(['/', '.'])
            };
            arguments.kept.retain(|argument| !is_path(argument));
            arguments.narrowing.retain(|argument| !is_path(argument));
        }
        arguments
    }

    pub fn all_words(&self) -> Vec<String> {
        [&self.kept[..], &self.widening, &self.narrowing]
            .concat()
            .concat()
    }

    /// Sorts the options into their lists, and returns the other words.
    fn read_options<'a>(&mut self, runner: &str, words: &[&'a str]) -> Vec<&'a str> {
        let options = options_of(runner);
        let mut operands = Vec::new();
        // Cargo and Go hand the words after these to the test programs.
        let mut words = words
            .iter()
            .copied()
            .take_while(|word| !is_listed("-- -args", word))
            .peekable();
        while let Some(mut word) = words.next() {
            if !word.starts_with('-') {
                operands.extend(is_known(word).then_some(word));
                continue;
            }
            if runner == "go-test" && word.starts_with("--") {
                word = &word[1..];
            }
            let (name, mut value) = split_option(&options, word);
            let key = if takes_value(&options, name) {
                let may_start_with_dash = runner == "go-test";
                value = value.or_else(|| {
                    words.next_if(|next| may_start_with_dash || !next.starts_with('-'))
                });
                format!("{name}=")
            } else {
                name.to_owned()
            };
            let is_usable = match value {
                Some(value) => key.ends_with('=') && is_known(value) && !value.trim().is_empty(),
                None => !key.ends_with('='),
            };
            let list = if is_usable && is_listed(options.kept, &key) {
                &mut self.kept
            } else if is_usable && is_listed(options.narrowing, &key) {
                &mut self.narrowing
            } else {
                continue;
            };
            for argument in write(name, value) {
                if !list.contains(&argument) {
                    list.push(argument);
                }
            }
        }
        operands
    }

    fn add_pytest_paths(&mut self, target: &Target, call: &Call, operands: &[&str]) {
        let mut paths: Vec<String> = operands
            .iter()
            .filter_map(|word| call.resolve(word))
            .collect();
        paths.retain(|path| is_within(&target.root, path) && exists(path));
        let settings = pytest_settings(&target.root);
        let usual_paths = usual_pytest_paths(&target.root, &settings);
        let test_files = repo::find(&target.root, &["**/{test_*,*_test}.py"]);
        let collects_doctests =
            settings.contains("--doctest-") || self.kept.concat().concat().contains("--doctest-");

        let is_under =
            |folders: &[String], file: &str| folders.iter().any(|folder| is_within(folder, file));
        let is_odd_file = |path: &String| read_file(path).is_some() && !test_files.contains(path);
        let widens = paths
            .iter()
            .any(|path| !is_under(&usual_paths, path) || is_odd_file(path));
        let leaves_out = |file: &String| is_under(&usual_paths, file) && !is_under(&paths, file);
        let narrows = test_files.iter().any(leaves_out)
            || (collects_doctests && usual_paths.iter().any(leaves_out));

        let words = paths.iter().map(|path| vec![way(&target.root, path)]);
        if widens {
            self.widening.extend(words);
        } else if narrows {
            self.narrowing.extend(words);
        }
    }
}

/// Returns the paths in which a bare `pytest` looks for tests.
fn usual_pytest_paths(root: &str, settings: &str) -> Vec<String> {
    let Some((_, rest)) = settings.split_once("\ntestpaths") else {
        return vec![root.to_owned()];
    };
    let lines = rest.split('\n').enumerate();
    let lines = lines.take_while(|(index, line)| *index == 0 || line.starts_with([' ', '\t']));
    let words =
        lines.flat_map(|(_, line)| line.split([' ', '\t', '\r', '=', '[', ']', ',', '"', '\'']));
    words
        .filter(|word| !word.is_empty())
        .filter_map(|word| path::resolve(root, word))
        .collect()
}

fn takes_value(options: &Options, name: &str) -> bool {
    let key = format!("{name}=");
    [options.kept, options.narrowing, options.dropped]
        .iter()
        .any(|list| is_listed(list, &key))
}

/// Splits `--name=value` and `-Dvalue`.
fn split_option<'a>(options: &Options, word: &'a str) -> (&'a str, Option<&'a str>) {
    let (name, value) = word
        .split_once('=')
        .map_or((word, None), |(name, value)| (name, Some(value)));
    match word.split_at_checked(2) {
        Some((short, rest)) if !takes_value(options, name) && takes_value(options, short) => {
            (short, Some(rest))
        }
        _ => (name, value),
    }
}

/// Writes an option in one spelling. Each Cargo feature and Maven profile is an argument of its
/// own.
fn write(name: &str, value: Option<&str>) -> Vec<Argument> {
    let Some(value) = value else {
        return vec![vec![
            if name == "--all" { "--workspace" } else { name }.to_owned(),
        ]];
    };
    let each = |start: &str| {
        let names = value.split([',', ' ']).filter(|name| !name.is_empty());
        names.map(|name| vec![format!("{start}{name}")]).collect()
    };
    match name {
        "--features" | "-F" => each("--features="),
        "-P" | "--activate-profiles" if !value.contains('=') => each("-P"),
        "-D" | "--define" => vec![vec![format!("-D{value}")]],
        "-P" => vec![vec![format!("-P{value}")]],
        _ if name.starts_with("--") => vec![vec![format!("{name}={value}")]],
        _ => vec![vec![name.to_owned(), value.to_owned()]],
    }
}

fn matters(target: &Target, runner: &str, argument: &Argument) -> bool {
    let text = argument.join("=");
    let (name, value) = text.split_once('=').unwrap_or((&text, ""));
    let setting = name.get(2..).unwrap_or_default();
    let is_unrelated = mentions(setting, UNRELATED_WORDS) || value.starts_with(['/', '~']);
    match (runner, name) {
        // The runner tests the whole workspace unless its manifest chooses members.
        ("cargo-test", "--workspace") => read_file(&path::join(&target.root, "Cargo.toml"))
            .is_some_and(|text| text.contains("\ndefault-members")),
        ("go-test", "-run") => !value.starts_with('.'),
        ("go-test", "-ldflags") => value.contains("-X") || value.contains("checklinkname"),
        ("pytest", "-p") => !mentions(value, "cacheprovider xdist cov sugar"),
        ("phpunit", "-c" | "--configuration") => {
            !value.trim_start_matches("./").starts_with("phpunit.xml")
        }
        (
            "junit",
            "-Dtest" | "-Dmaven.test.failure.ignore" | "-Dsurefire.skipAfterFailureCount",
        ) => false,
        ("junit", _) if name.starts_with("-D") || name.starts_with("-P") => !is_unrelated,
        ("ctest", _) if setting.starts_with("CMAKE_") => setting.ends_with("_STANDARD"),
        ("ctest", _) => {
            !is_unrelated
                && !value.is_empty()
                && !value.contains(REPOSITORY)
                && !value.contains('/')
        }
        _ => true,
    }
}
