//! Finds the suites that a package's `test` script runs beside its main one.

use patchproof_sdk::path;
use patchproof_sdk::recipes::{Guest, Omission, Project, Recipe, Source, SourceKind, Suite};

use crate::detect::{inner_packages_not_run, users_without_a_runner};
use crate::earlier_steps::wanted_commands;
use crate::framework;
use crate::further_steps::further_steps;
use crate::shell;
use crate::step::{Kind, Step};
use crate::step_kind::file_run_by;
use crate::step_purpose::is_build_step;
use crate::steps::Scripts;
use crate::test_script::{find_main_step, suite_command};

/// This runner runs any shell line.
const COMMAND_RUNNER: &str = "command";

/// Answers the call about the recipe for every JavaScript runner.
pub struct ScriptSuites;

impl Guest for ScriptSuites {
    fn read(project: Project) -> Recipe {
        let scripts = Scripts::read(&project.root);
        let main_step = find_main_step(&scripts, framework::named(&project.runner));
        let mut recipe = Recipe::default();

        for step in further_steps(&scripts, main_step.as_ref()) {
            let source = source(&project.root, step.script_name());
            if let Kind::Unrunnable(reason) = step.kind {
                recipe.omissions.push(Omission {
                    what: step.command,
                    reason: reason.into(),
                    is_suite: true,
                    source,
                });
            } else {
                let suite = suite(&scripts, &step, &recipe.suites, source);
                recipe.suites.push(suite);
            }
        }

        for root in users_without_a_runner(&project.root) {
            let omission = omitted_package(&root, "no runner fits it");
            recipe.omissions.push(omission);
        }
        for root in inner_packages_not_run(&project.root) {
            let reason = "the package around it does not seem to run its tests";
            recipe.omissions.push(omitted_package(&root, reason));
        }
        recipe
    }
}

fn omitted_package(root: &str, reason: &str) -> Omission {
    Omission {
        what: format!("the `test` script in {root}"),
        reason: reason.into(),
        is_suite: true,
        source: source(root, "test"),
    }
}

fn source(root: &str, script_name: &str) -> Source {
    Source {
        kind: SourceKind::Manifest,
        place: format!("{}, script {script_name}", path::join(root, "package.json")),
    }
}

/// Returns the files that the package at `root` runs as plain test programs. A program that is given
/// arguments may be the product, so it does not count.
pub(crate) fn test_programs(root: &str) -> Vec<String> {
    let scripts = Scripts::read(root);
    let mut files = Vec::new();
    for step in further_steps(&scripts, find_main_step(&scripts, None).as_ref()) {
        let words = shell::words(&step.command);
        if matches!(step.kind, Kind::Tests | Kind::Program)
            && let Some(file) = file_run_by(&words)
            && words
                .last()
                .is_some_and(|last| shell::unquoted(last) == file)
        {
            files.extend(path::resolve(step.folder.as_deref().unwrap_or(root), file));
        }
    }
    files
}

fn suite(scripts: &Scripts, step: &Step, earlier_suites: &[Suite], source: Source) -> Suite {
    let framework = step.kind.framework();
    let command = match framework {
        Some(_) => suite_command(scripts, step),
        None => whole_command(scripts, step),
    };

    // The first step of `test` is the main suite, so the others there are counted from 2.
    let mut name = step.script_name().to_owned();
    let mut number = 1;
    while name == "test" || earlier_suites.iter().any(|suite| suite.name == name) {
        number += 1;
        name = format!("{} {number}", step.script_name());
    }

    Suite {
        name,
        runner: framework
            .map_or(COMMAND_RUNNER, |framework| framework.name)
            .into(),
        command: Some(command),
        arguments: Vec::new(),
        variables: Vec::new(),
        source,
    }
}

/// Returns a shell line that runs `step` after what it needs.
fn whole_command(scripts: &Scripts, step: &Step) -> String {
    let mut line = String::new();
    for command in wanted_commands(scripts, &step.earlier_commands) {
        // A step that is not a build may fail only because it needs the network.
        line += &if is_build_step(&command) {
            format!("{command} && ")
        } else {
            format!("{{ {command} || true; }} && ")
        };
    }

    // An edit to a script of any other name counts as a fix, so it must not change the suite.
    let is_test_script = step
        .script_name()
        .split([':', '-', '_'])
        .any(|word| word == "test");
    if is_test_script && scripts.steps_of_script(step.script_name()).len() == 1 {
        return line + &suite_command(scripts, step);
    }
    for assignment in &step.variables {
        line += &format!("export {assignment} && ");
    }
    line += &step.command;
    for argument in &step.passed_arguments {
        line += &format!(" {argument}");
    }
    line
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{project, settings};
    use serde_json::{Value, json};

    use super::*;
    use crate::TestCommand;
    use crate::framework::MOCHA;
    use crate::steps::scripts_with;

    fn recipe_of(scripts: &Value) -> Recipe {
        scripts_with(scripts, &[]);
        ScriptSuites::read(Project {
            root: String::new(),
            runner: "mocha".into(),
            language: None,
            arguments: Vec::new(),
        })
    }

    fn mocha_line(command: &str) -> Option<String> {
        let mut settings = settings();
        settings.command = Some(command.into());
        Some(TestCommand::find(&MOCHA, &project(), &settings)?.line("", ""))
    }

    #[test]
    fn each_further_step_that_runs_tests_is_a_suite_or_an_omission() {
        let recipe = recipe_of(&json!({
            "test": "eslint . && node gen.js && run-s unit cover && TZ=UTC npm run unit && \
                     npm run build && jest && mocha dist && karma start && node test/exports.js",
            "posttest": "npm run types && prettier -c . && rimraf dist",
            "unit": "mocha", "cover": "nyc mocha", "build": "rollup -c", "types": "tsd",
        }));

        let suites: Vec<String> = recipe
            .suites
            .into_iter()
            .map(|suite| [suite.name, suite.runner, suite.command.unwrap()].join(" | "))
            .collect();
        let earlier = "{ node gen.js || true; } && npm run build &&";
        assert_eq!(
            suites,
            [
                "unit | mocha | TZ=UTC npm run unit",
                "test 2 | jest | npm run test # jest step 1",
                "test 3 | mocha | npm run test # mocha step 1",
                &format!("test 4 | command | {earlier} node test/exports.js"),
                &format!("types | command | {earlier} {{ node test/exports.js || true; }} && tsd"),
            ]
        );
        assert_eq!(recipe.omissions.len(), 1);
        assert_eq!(recipe.omissions[0].what, "karma start");
        assert!(
            mocha_line("npm run test # mocha step 1")
                .unwrap()
                .contains("mocha dist")
        );
    }

    #[test]
    fn a_suite_gets_the_builds_that_come_before_it_in_the_test_script() {
        recipe_of(
            &json!({"test": "run-s unit build e2e", "unit": "mocha", "build": "rollup -c",
                          "e2e": "mocha e2e"}),
        );

        let line = mocha_line("npm run e2e").unwrap();

        assert!(line.contains("eval 'npm run build'"), "{line}");
        assert!(line.contains("; mocha e2e "), "{line}");
    }

    #[test]
    fn a_suite_may_be_any_line_and_has_no_tests_where_its_script_is_gone() {
        recipe_of(&json!({"test": "mocha"}));

        assert_eq!(
            mocha_line("npx mocha x --bail").unwrap().trim(),
            "npx mocha x"
        );
        assert_eq!(mocha_line("npm run e2e"), None);
    }
}
