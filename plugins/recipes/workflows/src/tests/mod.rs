//! Reads the recipes of small repositories, and compares them with lines of text.

mod checks;
mod further_suites;
mod github;
mod languages;
mod python;
mod scripts;

use patchproof_sdk::recipes::{Guest, Project, Recipe};
use patchproof_sdk::testing::repository;

use crate::Workflows;

fn read(root: &str, runner: &str, files: &[(&str, &str)]) -> Recipe {
    let language = match runner {
        "pytest" | "unittest" | "django" => Some("python"),
        "jest" | "vitest" | "mocha" | "node-test" | "ava" | "tap" | "tape" => Some("javascript"),
        "go-test" => Some("go"),
        "cargo-test" => Some("rust"),
        "junit" => Some("java"),
        "rspec" | "minitest" => Some("ruby"),
        "phpunit" => Some("php"),
        "ctest" => Some("c"),
        _ => None,
    };
    repository(files);
    Workflows::read(Project {
        root: root.into(),
        runner: runner.into(),
        language: language.map(String::from),
        arguments: Vec::new(),
    })
}

/// Writes one line for each part of a recipe.
fn lines(recipe: &Recipe) -> Vec<String> {
    let mut lines = Vec::new();
    for toolchain in &recipe.toolchains {
        lines.push(format!(
            "{}: {}",
            toolchain.name,
            toolchain.versions.join(" ")
        ));
    }
    for variable in &recipe.variables {
        lines.push(format!("{}={}", variable.name, variable.value));
    }
    for step in &recipe.steps {
        let kind = if step.is_install { "install" } else { "run" };
        lines.push(format!("{kind}: {}", step.command));
    }
    for arguments in &recipe.arguments {
        let kind = if arguments.narrows {
            "narrowing"
        } else {
            "arguments"
        };
        lines.push(format!("{kind}: {}", arguments.words.join(" ")));
    }
    for suite in &recipe.suites {
        let mut words: Vec<String> = suite
            .variables
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        words.extend(suite.command.iter().chain(&suite.arguments).cloned());
        lines.push(format!(
            "suite {} ({}): {}",
            suite.name,
            suite.runner,
            words.join(" ")
        ));
    }
    for omission in &recipe.omissions {
        let kind = if omission.is_suite {
            "omitted suite"
        } else {
            "omitted"
        };
        lines.push(format!("{kind}: {} ({})", omission.what, omission.reason));
    }
    lines
}

const WORKFLOW: &str = ".github/workflows/ci.yml";

/// Returns a workflow with one job, which has one step for each script.
fn workflow_running(scripts: &[&str]) -> String {
    let mut text = String::from("on: push\njobs:\n test:\n  runs-on: ubuntu-latest\n  steps:\n");
    for script in scripts {
        text += &format!("  - run: |\n      {}\n", script.replace('\n', "\n      "));
    }
    text
}

/// Checks the recipe of a project in the root, whose one job runs `scripts`.
#[track_caller]
fn check(runner: &str, files: &[(&str, &str)], scripts: &[&str], expected: &[&str]) {
    check_workflow(runner, files, &workflow_running(scripts), expected);
}

#[track_caller]
fn check_workflow(runner: &str, files: &[(&str, &str)], workflow: &str, expected: &[&str]) {
    let recipe = read("", runner, &[files, &[(WORKFLOW, workflow)]].concat());
    assert_eq!(lines(&recipe), expected);
}
