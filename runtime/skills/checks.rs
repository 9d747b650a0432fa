//! Joins the checks in a project's settings with those that plugins find.

use super::project_runner::ProjectRunner;
use crate::plugin::RecipeReader;
use crate::plugin::types::checks::{Check, ProjectCommands};
use crate::text;
use crate::workspace::Tree;

const MAX_PROBLEM_BYTES: usize = 200;

/// Asks `readers`, and then the project's runner. The configured checks come first in the result.
pub(super) fn read_commands(
    readers: &[RecipeReader],
    tree: &Tree,
    project: &ProjectRunner,
) -> ProjectCommands {
    let mut commands = ProjectCommands {
        checks: configured_checks(project),
        ..ProjectCommands::default()
    };
    for reader in readers.iter().chain(&project.setup_runner.recipe_reader) {
        match reader.find_commands(tree, &project.describe_for_checks(&commands.checks)) {
            Ok(found) => add_found(&mut commands, found, project),
            // Checks that were found only inform, so the tests go on without them.
            Err(error) => {
                let problem = text::first_line(&format!("{error:#}"), MAX_PROBLEM_BYTES);
                commands.problems.push((reader.name.clone(), problem));
            }
        }
    }
    commands
}

fn configured_checks(project: &ProjectRunner) -> Vec<Check> {
    let settings = project.settings.checks.iter();
    let checks = settings.filter_map(|(name, setting)| {
        Some(Check {
            name: name.clone(),
            command: setting.command()?.into(),
            folder: project.project.root.clone(),
            probe: None,
            place: "patchproof.toml".into(),
            is_configured: true,
        })
    });
    checks.collect()
}

fn add_found(commands: &mut ProjectCommands, found: ProjectCommands, project: &ProjectRunner) {
    commands.tests.extend(found.tests);
    commands.variables.extend(found.variables);

    let settings = &project.settings;
    if settings.find_checks == Some(false) {
        return;
    }
    for check in found.checks {
        let is_same = |other: &Check| other.name == check.name || other.command == check.command;
        if !settings.checks.contains_key(&check.name) && !commands.checks.iter().any(is_same) {
            commands.checks.push(check);
        }
    }
}
