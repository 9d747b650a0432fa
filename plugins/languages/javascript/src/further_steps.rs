//! Chooses the steps of a package's `test` script that run tests which its main step does not.

use patchproof_sdk::{path, roles};

use crate::command::Words;
use crate::earlier_steps::wanted_commands;
use crate::names::{TEST_WORDS, has_word, is_check_or_chore};
use crate::shell::{self, program_name};
use crate::step::{Kind, Step};
use crate::step_kind::{file_run_by, without_launchers};
use crate::step_purpose::has_check_option;
use crate::steps::Scripts;

/// A program in a script with one of these words is unlikely to work in the sandbox, or to end.
const UNRUNNABLE_WORDS: &str = "browser cypress docker karma playwright watch";
const UNKNOWN_PROGRAM: &str = "it is unclear whether it is a suite that can run here";

/// Returns the further steps. One that is only to be named has the kind [`Kind::Unrunnable`].
pub fn further_steps(scripts: &Scripts, main_step: Option<&Step>) -> Vec<Step> {
    let script = TestScript::read(scripts, main_step);
    let mut further: Vec<Step> = Vec::new();
    for (index, step) in script.steps.iter().enumerate() {
        let kind = match step.kind {
            Kind::Framework(_) | Kind::Unrunnable(_) => step.kind,
            // If no step starts the framework, the script's own program probably does.
            Kind::Tests if main_step.is_some() || step.script_name() != "test" => step.kind,
            Kind::Program => script.judge_program(index),
            Kind::Tests | Kind::OtherPackages | Kind::Other => Kind::Other,
        };
        let mut taken_steps = main_step.into_iter().chain(&further);
        if kind != Kind::Other && !taken_steps.any(|taken| runs_same_tests(scripts, taken, step)) {
            further.push(Step {
                kind,
                ..step.clone()
            });
        }
    }
    further
}

struct TestScript<'a> {
    scripts: &'a Scripts,
    main_step: Option<&'a Step>,
    /// These are the steps of `test`, and then those of the main step's script if that is another.
    steps: Vec<Step>,
    /// This says whether `test` itself leads to a framework.
    starts_framework: bool,
}

impl<'a> TestScript<'a> {
    fn read(scripts: &'a Scripts, main_step: Option<&'a Step>) -> Self {
        let mut steps = scripts.steps_of_script("test");
        let starts_framework = steps.iter().any(is_framework);
        if let Some(main_script) = main_step.and_then(|step| step.script_names.first())
            && !steps
                .iter()
                .any(|step| step.script_names.contains(main_script))
        {
            steps.extend(scripts.steps_of_script(main_script));
        }
        Self {
            scripts,
            main_step,
            steps,
            starts_framework,
        }
    }

    /// Returns [`Kind::Program`] if the program at `index` is a suite, [`Kind::Unrunnable`] if it is
    /// to be named, and otherwise [`Kind::Other`].
    fn judge_program(&self, index: usize) -> Kind {
        let step = &self.steps[index];
        let last_framework = self.steps.iter().rposition(is_framework);
        if last_framework.is_some_and(|last| index > last) {
            Kind::Program
        } else if is_check_or_part_of_chore(step)
            || self.may_start_framework(step)
            || self.prepares_unrunnable_step(index)
            || self.runs_before_a_framework(step)
        {
            Kind::Other
        } else if self.starts_framework && is_runnable_test_program(step) {
            Kind::Program
        } else {
            // If `test` starts no framework, this may only run the main suite in another way.
            Kind::Unrunnable(UNKNOWN_PROGRAM)
        }
    }

    /// If no step starts the framework, the script's own program or its only one probably does.
    fn may_start_framework(&self, step: &Step) -> bool {
        let steps = self.steps.iter();
        let program_count = steps.filter(|other| other.kind == Kind::Program).count();
        self.main_step.is_none() && (step.script_name() == "test" || program_count == 1)
    }

    /// Recognises the first step in a script such as `node seed.js && karma start`.
    fn prepares_unrunnable_step(&self, index: usize) -> bool {
        let step = &self.steps[index];
        let name = step.script_name();
        let owner = name.strip_prefix("pre").unwrap_or(name);
        let is_prepared = |later: &Step| {
            matches!(later.kind, Kind::Unrunnable(_)) && later.script_name() == owner
        };
        !runs_test_file(step) && self.steps[index..].iter().any(is_prepared)
    }

    /// Tells whether a framework's runner runs `step` first. It then reports the step's failure.
    fn runs_before_a_framework(&self, step: &Step) -> bool {
        let mut commands = self.scripts.commands_of("pretest");
        let framework_steps = self.steps.iter().filter(|other| is_framework(other));
        for other in framework_steps.chain(self.main_step) {
            commands.extend(other.earlier_commands.iter().cloned());
        }
        commands.sort_unstable();
        commands.dedup();

        let wanted = wanted_commands(self.scripts, &commands).into_iter();
        let mut steps_run = wanted.flat_map(|command| self.scripts.steps_of_line(&command));
        steps_run.any(|other| other.command == step.command)
    }
}

fn is_framework(step: &Step) -> bool {
    step.kind.framework().is_some()
}

fn is_check_or_part_of_chore(step: &Step) -> bool {
    let words = shell::words(&step.command);
    let program = program_name(without_launchers(&words).first().unwrap_or(&""));
    let is_checker = file_run_by(&words).is_none() && has_word(program, "check");
    let is_for_chore = |name: &String| {
        let is_chore = is_check_or_chore(name) || has_word(name, "docker watch");
        has_word(name, "typecheck") || (is_chore && !has_word(name, TEST_WORDS))
    };
    is_checker || has_check_option(&step.command) || step.script_names.iter().any(is_for_chore)
}

fn runs_test_file(step: &Step) -> bool {
    file_run_by(&shell::words(&step.command)).is_some_and(|file| {
        roles::in_test_folder("", file) || has_word(path::split(file).1, TEST_WORDS)
    })
}

/// Tells whether the step runs a file of the repository, which is named or called as a test.
fn is_runnable_test_program(step: &Step) -> bool {
    let file = file_run_by(&shell::words(&step.command));
    let script_name = step.script_name();
    let is_in_test_script = script_name != "test" && has_word(script_name, TEST_WORDS);
    let mut names = step.script_names.iter().map(String::as_str).chain(file);

    (runs_test_file(step) || (file.is_some() && is_in_test_script))
        && !names.any(|name| has_word(name, UNRUNNABLE_WORDS))
}

/// A script often runs its tests once more, only to measure their coverage.
fn runs_same_tests(scripts: &Scripts, left: &Step, right: &Step) -> bool {
    let preparation = |step: &Step| wanted_commands(scripts, &step.earlier_commands);
    left.is_same(right)
        || (Words::of(left).is_some_and(|words| Some(words) == Words::of(right))
            && left.variables == right.variables
            && left.folder == right.folder
            && preparation(left) == preparation(right))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::steps::scripts_with;
    use crate::test_script::find_main_step;

    /// Lists the further steps, with a `?` before each that is only named.
    fn describe(scripts: &Value) -> String {
        let scripts = scripts_with(scripts, &[]);
        let steps = further_steps(&scripts, find_main_step(&scripts, None).as_ref());
        let describe = |step: Step| match step.kind {
            Kind::Unrunnable(_) => format!("?{}", step.command),
            _ => step.command,
        };
        Vec::from_iter(steps.into_iter().map(describe)).join(", ")
    }

    #[test]
    fn an_earlier_program_that_no_runner_runs_is_a_suite_or_is_named() {
        for (name, line, expected) in [
            ("test:e2e", "bash run-e2e.sh", "bash run-e2e.sh"),
            ("test:ci", "./scripts/all.sh", "./scripts/all.sh"),
            ("test:check", "node exports.js", "node exports.js"),
            ("test:format", "node test/format.js", "node test/format.js"),
            ("test:docker", "./all.sh", "?./all.sh"),
            ("test:e2e", "make all", "?make all"),
            ("check", "node exports.js", "?node exports.js"),
            ("e2e", "node seed.js && karma start", "?karma start"),
            ("e2e", "node seed.js && mocha", "mocha"),
            ("test:cli", "./cli.sh", ""),
            ("test:check", "svelte-check", ""),
            ("test:typecheck", "tsc -p test", ""),
            ("docker:up", "./up.sh", ""),
        ] {
            let scripts = json!({"test": format!("npm run {name} && jest"), name: line});
            assert_eq!(describe(&scripts), expected, "{name}: {line}");
        }
    }

    #[test]
    fn a_later_test_program_may_be_named_after_what_it_tests() {
        for (command, is_suite) in [
            ("node test/server.js", true),
            ("./test/format.sh", true),
            ("make test", true),
            ("node test/teardown.js", false),
            ("node scripts/format.js", false),
        ] {
            let found = describe(&json!({"test": format!("mocha && {command}")}));
            assert_eq!(found == command, is_suite, "{command}");
        }
    }

    #[test]
    fn a_program_that_may_only_start_the_framework_is_no_suite() {
        let beside_main = json!({"test": "./run-tests.sh", "test:unit": "jest"});
        let alone = json!({"test": "npm run unit", "unit": "./run.sh"});

        assert_eq!(describe(&beside_main), "?./run-tests.sh");
        assert_eq!(describe(&alone), "");
    }
}
