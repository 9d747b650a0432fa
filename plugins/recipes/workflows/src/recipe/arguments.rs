//! Chooses the arguments of a test command that its runner can pass on, and that matter.

use std::collections::BTreeSet;

use patchproof_sdk::path;

use super::options::{Options, options_of};
use super::selection::{Selection, cargo, groups, pytest, switches};
use crate::call::{Call, REPOSITORY, exists, is_known, is_within, read_file, way};
use crate::commands::TestRun;
use crate::names::{is_listed, mentions};
use crate::target::Target;

/// A profile, a property or a CMake option with one of these words serves something else than
/// tests.
const UNRELATED_WORDS: &str = "\
    coverage cov gcov jacoco sonar gpg sign release deploy javadoc doc docs install lint format \
    tidy werror warnings pedantic sanitize sanitizer sanitizers asan ubsan tsan msan valgrind \
    fuzz fuzzing bench benchmark benchmarks examples ccache log slf4j logger color repo wagon \
    http https aether proxy gradle scan daemon parallel threads forkcount rerunfailingtestscount";

/// These options choose which code is built, or which settings the tests have.
const VARIANT_OPTIONS: &str = "\
    --features --all-features --no-default-features -tags -c --configuration --settings --ds --dc";

/// The words of one argument, such as an option and its value.
pub type Argument = Vec<String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    pub kept: Vec<Argument>,
    pub narrowing: Vec<Argument>,
    /// These select tests that the runner would not run by itself.
    pub widening: Vec<Argument>,
    /// This tells whether those tests run in place of the usual ones.
    pub replaces_usual_tests: bool,
    /// This tells whether an option may turn on tests that no suite with these arguments runs.
    pub may_miss_tests: bool,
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
        arguments.may_miss_tests = switches::may_turn_on_tests(runner, &words);
        arguments.sort_filters(&target.root, runner);
        if runner == "pytest" {
            arguments.add_pytest_paths(target, call, &operands);
        } else if runner == "cargo-test" {
            arguments.sort_cargo_targets(target, call);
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

    /// Returns the arguments that make a variant of the tests. No variant includes another.
    pub fn variant(&self) -> BTreeSet<&Argument> {
        let all = self.kept.iter().chain(&self.narrowing);
        all.filter(|argument| is_variant(argument)).collect()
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
            let key = if options.takes_value(name) {
                let may_start_with_dash = runner == "go-test";
                value = value.or_else(|| {
                    words.next_if(|next| may_start_with_dash || !next.starts_with('-'))
                });
                format!("{name}=")
            } else {
                name.to_owned()
            };
            let is_usable = match value {
                // An empty filter cancels the one in pytest's settings.
                Some("") if runner == "pytest" => is_listed("-m -k", name),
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

    fn add(&mut self, selection: Selection, arguments: Vec<Argument>) {
        self.replaces_usual_tests |= selection == Selection::Other;
        match selection {
            Selection::Usual => {}
            Selection::Part => self.narrowing.extend(arguments),
            Selection::More | Selection::Other => self.widening.extend(arguments),
        }
    }

    /// A filter widens the tests if it asks for some that the project's settings turn off.
    fn sort_filters(&mut self, root: &str, runner: &str) {
        for argument in std::mem::take(&mut self.narrowing) {
            let value = value_of(&argument);
            let selection = match (runner, name_of(&argument)) {
                ("pytest", option @ ("-m" | "-k")) => pytest::of_filter(root, option, value),
                ("rspec", "-t" | "--tag") => groups::of_rspec_tag(root, value),
                ("phpunit", "--group") => groups::of_phpunit_groups(root, value),
                ("phpunit", "--testsuite") => groups::of_phpunit_suites(root, value),
                _ => Selection::Part,
            };
            self.add(selection, vec![argument]);
        }
    }

    fn add_pytest_paths(&mut self, target: &Target, call: &Call, operands: &[&str]) {
        let mut paths: Vec<String> = operands
            .iter()
            .filter_map(|word| call.resolve(word))
            .collect();
        paths.retain(|path| is_within(&target.root, path) && exists(path));
        let asks_for_doctests = self.kept.concat().concat().contains("--doctest-");
        let selection = pytest::of_paths(&target.root, &paths, asks_for_doctests);
        let words = paths.iter().map(|path| vec![way(&target.root, path)]);
        self.add(selection, words.collect());
    }

    /// Finds the packages and the test targets that Cargo tests only on request.
    fn sort_cargo_targets(&mut self, target: &Target, call: &Call) {
        let workspace = target.cargo_workspace();
        self.may_miss_tests |= call.values_of(&["--test"]).iter().any(|name| {
            let mut packages = workspace.packages.iter();
            packages.any(|package| package.has_optional_test(name))
        });

        let is_package = |argument: &&Argument| is_listed("-p --package", name_of(argument));
        let mut packages: Vec<Argument> =
            self.narrowing.iter().filter(is_package).cloned().collect();
        // In a package's folder, Cargo tests that package.
        if packages.is_empty()
            && !self.kept.iter().any(|words| *words == ["--workspace"])
            && let Some(package) = call
                .folder
                .as_ref()
                .and_then(|it| workspace.inner_package(it))
        {
            packages.push(vec!["-p".into(), package.name.clone()]);
        }
        let names: Vec<&str> = packages.iter().map(value_of).collect();
        let selection = cargo::of_packages(workspace, &names);
        if selection != Selection::Part {
            self.narrowing
                .retain(|argument| !packages.contains(argument));
            self.add(selection, packages);
        }
    }
}

/// Returns the name of an option, or the start of any other argument.
pub fn name_of(argument: &Argument) -> &str {
    let first_word = argument.first().map_or("", String::as_str);
    first_word.split('=').next().unwrap_or_default()
}

/// Returns the value of an option, or the whole of any other argument.
pub fn value_of(argument: &Argument) -> &str {
    match argument.as_slice() {
        [word] => word.split_once('=').map_or(word, |(_, value)| value),
        [.., value] => value,
        [] => "",
    }
}

pub fn is_variant(argument: &Argument) -> bool {
    let is_maven_profile = |word: &String| word.starts_with("-P") && !word.contains('=');
    is_listed(VARIANT_OPTIONS, name_of(argument)) || argument.first().is_some_and(is_maven_profile)
}

/// Splits `--name=value` and `-Dvalue`.
fn split_option<'a>(options: &Options, word: &'a str) -> (&'a str, Option<&'a str>) {
    let (name, value) = word
        .split_once('=')
        .map_or((word, None), |(name, value)| (name, Some(value)));
    match word.split_at_checked(2) {
        Some((short, rest)) if !options.takes_value(name) && options.takes_value(short) => {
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
