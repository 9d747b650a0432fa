//! Builds the shell line that runs the tests.
//!
//! It starts the framework the way the project's test script does, since that script often has
//! options that the tests need.

use patchproof_sdk::repo;
use patchproof_sdk::runner::{Project, Settings};
use patchproof_sdk::script::{filter_if_it_fits, quote, quote_all};

use crate::build_output::tests_need_no_build;
use crate::earlier_steps::with_earlier_steps;
use crate::flags;
use crate::framework::{Framework, MOCHA, NODE_TEST};
use crate::shell::{self, program_name};
use crate::step::{Kind, Step};
use crate::steps::Scripts;
use crate::test_script::{find_main_step, find_suite_step};

const COVERAGE_TOOLS: &[&str] = &["nyc", "c8"];

/// The command with which a project starts its framework, for a runner to add to.
pub struct TestCommand {
    framework: &'static Framework,
    scripts: Scripts,
    step: Step,
    words: Words,
    /// These commands of the runner come last before the framework, in its folder.
    preparation: String,
}

/// The shell words of a command that starts a framework, without those that a runner removes.
#[derive(PartialEq)]
pub(crate) struct Words {
    /// These end with the framework's program, as in `cross-env A=1 mocha`.
    program: Vec<String>,
    arguments: Vec<String>,
}

impl TestCommand {
    /// Finds the command of the project's main suite, or of the suite that `settings.command` names.
    /// Returns `None` if this tree has no such suite.
    pub fn find(
        framework: &'static Framework,
        project: &Project,
        settings: &Settings,
    ) -> Option<Self> {
        let scripts = Scripts::read(&project.root);
        let step = match &settings.command {
            Some(command) => find_suite_step(&scripts, framework, command)?,
            None => find_main_step(&scripts, Some(framework))
                .map(|step| without_needless_builds(&scripts, step))
                .or_else(|| default_step(&scripts, framework, settings))?,
        };

        let mut words = Words::of(&step)?;
        let user_arguments: Vec<&str> = settings.arguments.iter().map(String::as_str).collect();
        let user_arguments = flags::without_unwanted(framework, &user_arguments);
        let user_words = user_arguments.into_iter().map(quote_unless_plain);
        if *framework == NODE_TEST {
            // Node.js takes no option after the first path.
            words.arguments.splice(..0, user_words);
        } else {
            words.arguments.extend(user_words);
        }

        Some(Self {
            framework,
            scripts,
            step,
            words,
            preparation: String::new(),
        })
    }

    /// Returns the folder of the repository in which the framework starts.
    pub fn folder(&self) -> &str {
        self.step.folder.as_deref().unwrap_or(&self.scripts.root)
    }

    /// Makes `command` run in that folder just before the framework.
    pub fn prepare_with(&mut self, command: &str) {
        self.preparation += &format!("{command}; ");
    }

    /// Returns the shell words that say which test files to run, or `None` if they are not certain.
    pub fn paths(&self) -> Option<Vec<&str>> {
        // A selection's paths start at the package's folder, so they cannot stand in for these.
        if self.step.folder.is_some() {
            return None;
        }
        let arguments = &self.words.arguments;
        let positions = flags::path_positions(arguments)?.into_iter();
        Some(positions.map(|position| &*arguments[position]).collect())
    }

    /// Removes [those words](Self::paths), and returns `paths` as shell words to use in their place.
    /// If `paths` would not fit on a command line, nothing changes and the result is empty.
    pub fn replace_paths(&mut self, paths: &[String]) -> String {
        let quoted_paths = filter_if_it_fits(quote_all(paths));
        if !quoted_paths.is_empty() {
            let positions = flags::path_positions(&self.words.arguments).unwrap_or_default();
            for position in positions.into_iter().rev() {
                self.words.arguments.remove(position);
            }
        }
        quoted_paths
    }

    /// Makes `launcher` start the framework. It comes after the variables that the command sets, so
    /// that it can add to them.
    pub(crate) fn launch_with(&mut self, launcher: String) {
        let program: Vec<&str> = self.words.program.iter().map(String::as_str).collect();
        let operator = program.iter().rposition(|word| shell::is_operator(word));
        let start = operator.map_or(0, |position| position + 1);
        let position = start + shell::variables_length(&program[start..]);
        self.words.program.insert(position, launcher);
    }

    /// Returns a shell line that builds the project if it needs that, and then runs the framework.
    ///
    /// `options` are the runner's arguments for the framework, already quoted. Node's test runner
    /// needs its files after all options, so that runner passes them as `files`.
    pub fn line(&self, options: &str, files: &str) -> String {
        let program = self.words.program.join(" ");
        let arguments = self.words.arguments.join(" ");
        let mut run_tests = String::new();
        if let Some(folder) = &self.step.folder {
            let change_folder = shell::cd_command(&self.scripts.root, folder);
            run_tests += &format!("{change_folder} || exit; ");
        }
        run_tests += &self.preparation;
        for assignment in &self.step.variables {
            run_tests += &format!("export {assignment}; ");
        }
        run_tests += &if *self.framework == NODE_TEST {
            format!("{program} {options} {arguments} {files}")
        } else {
            format!("{program} {arguments} {options}")
        };

        self.export_npm_variables() + &with_earlier_steps(&self.scripts, &self.step, &run_tests)
    }

    /// Returns a command that sets the variables which npm gives to a script.
    fn export_npm_variables(&self) -> String {
        if self.step.script_names.is_empty() {
            return String::new();
        }
        let mut line = format!(
            r#"export INIT_CWD="$PWD" npm_package_json="$PWD/package.json" npm_lifecycle_event={}"#,
            quote(self.step.script_name())
        );
        for (name, value) in self.scripts.package.script_variables() {
            line += &format!(" {name}={}", quote(&value));
        }
        line + "; "
    }
}

impl Words {
    /// Returns `None` if the step starts no framework.
    pub fn of(step: &Step) -> Option<Self> {
        let Kind::Framework(start) = step.kind else {
            return None;
        };
        let words = shell::words(&step.command);
        let (program, rest) = words.split_at_checked(start.arguments)?;

        // A coverage tool goes with its options, so `nyc --all mocha` becomes `mocha`.
        let (launchers, framework_words) = program.split_at_checked(start.program)?;
        let launchers = launchers
            .iter()
            .take_while(|word| !COVERAGE_TOOLS.contains(&program_name(word)));

        let mut arguments: Vec<&str> = rest.to_vec();
        arguments.extend(step.passed_arguments.iter().map(String::as_str));
        let length = arguments.iter().position(|word| shell::is_operator(word));
        arguments.truncate(length.unwrap_or(arguments.len()));
        let arguments = flags::without_unwanted(start.framework, &arguments);

        Some(Self {
            program: launchers
                .chain(framework_words)
                .map(|word| word.to_string())
                .collect(),
            arguments: arguments.into_iter().map(Into::into).collect(),
        })
    }
}

/// In a list such as `run-s build unit`, the build is often only for a release.
fn without_needless_builds(scripts: &Scripts, mut step: Step) -> Step {
    if !step.listed_builds.is_empty() && tests_need_no_build(scripts, &step) {
        let listed_builds = &step.listed_builds;
        step.earlier_commands
            .retain(|command| !listed_builds.contains(command));
    }
    step
}

/// Returns the step for a project whose scripts do not start its framework.
fn default_step(scripts: &Scripts, framework: &Framework, settings: &Settings) -> Option<Step> {
    let mut words = vec![*framework.commands.first()?];
    if *framework == MOCHA && settings.arguments.is_empty() {
        words.extend(default_mocha_arguments(&scripts.root));
    }
    let mut step = scripts.steps_of_line(&words.join(" ")).pop()?;
    step.earlier_commands = scripts.commands_and_way_back("pretest");
    Some(step)
}

/// Without a configuration, mocha would miss the tests in the subfolders of `test`.
fn default_mocha_arguments(root: &str) -> Vec<&'static str> {
    if repo::has(root, MOCHA.config_glob) {
        Vec::new()
    } else if repo::has(root, "test/unit/**") {
        vec!["--recursive", "test/unit"]
    } else {
        vec!["--recursive", "test"]
    }
}

/// An option has to stay recognisable, so a word gets quotes only if the shell would change it.
fn quote_unless_plain(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:,".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        quote(word)
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{project, repository, settings};
    use serde_json::json;

    use super::*;
    use crate::framework::{AVA, TAPE};
    use crate::steps::scripts_with;

    #[test]
    fn the_framework_gets_the_variables_and_arguments_that_the_scripts_give_it() {
        let manifest = r#"{"version": "1.2.0", "config": {"port": 80}, "scripts": {
            "test": "export A=1 && cross-env TZ=UTC npm run unit -- --exit --bail",
            "unit": "mocha -u tdd --env dev"}}"#;
        repository(&[("package.json", manifest)]);

        let command = TestCommand::find(&MOCHA, &project(), &settings()).unwrap();

        let line = command.line("", "");
        for part in [
            "npm_lifecycle_event='unit' npm_package_version='1.2.0' npm_package_config_port='80';",
            "eval 'export A=1'",
            "export TZ=UTC; mocha -u tdd --env dev --exit ",
        ] {
            assert!(line.contains(part), "{line}");
        }
    }

    #[test]
    fn the_framework_starts_in_the_folder_that_its_own_script_goes_to() {
        let scripts = json!({"pretest": "cd tools && make", "test": "cd server && mocha"});
        scripts_with(&scripts, &[]);

        let command = TestCommand::find(&MOCHA, &project(), &settings()).unwrap();

        let line = command.line("", "");
        assert!(line.contains(r#"eval 'cd "../"'"#), "{line}");
        assert!(line.contains(r#"cd "server" || exit; mocha"#), "{line}");
        assert_eq!(command.paths(), None);
    }

    #[test]
    fn a_listed_build_runs_unless_the_tests_do_without_it() {
        for (import, is_built) in [("require('../calc')", false), ("require('..')", true)] {
            let scripts = json!({"test": "run-s build unit", "build": "x", "unit": "mocha"});
            scripts_with(&scripts, &[("calc.js", ""), ("test/a.js", import)]);

            let command = TestCommand::find(&MOCHA, &project(), &settings()).unwrap();

            let line = command.line("", "");
            let build = "eval 'npm run build' || failed_steps=";
            assert_eq!(line.contains(build), is_built, "{line}");
        }
    }

    #[test]
    fn a_launcher_follows_the_variables_and_a_coverage_tool_is_removed() {
        for (framework, script, expected) in [
            (
                &NODE_TEST,
                "c8 --100 node --import tsx --test",
                "L node --import tsx --test",
            ),
            (
                &MOCHA,
                "A=1 ./node_modules/.bin/nyc --lines 90 mocha",
                "A=1 L mocha",
            ),
            (
                &AVA,
                "cross-env A='1 2' npx ava -u | spec",
                "cross-env A='1 2' L npx ava",
            ),
            (&TAPE, "ls test/* | xargs tape", "ls test/* | L xargs tape"),
        ] {
            scripts_with(&json!({"test": script}), &[]);
            let mut command = TestCommand::find(framework, &project(), &settings()).unwrap();

            command.launch_with("L".into());

            let line = command.line("", "");
            assert_eq!(line.rsplit("; ").next().unwrap().trim(), expected);
        }
    }
}
