//! Reads each project's recipe, and gives each of its further suites a runner.

use anyhow::Result;

use super::checks::read_commands;
use super::project_runner::ProjectRunner;
use super::skill::Skill;
use super::test_settings::COMMAND_RUNNER;
use crate::failure::FailureKind;
use crate::plugin::types::recipes::{AddedSuite, Omission, Recipe, Source, SourceKind};
use crate::plugin::{Engine, RecipeReader, Runner};
use crate::text;
use crate::workspace::Tree;

const MAX_PROBLEM_BYTES: usize = 200;

/// Returns `projects` with their recipes, each followed by its further suites.
pub(super) fn with_recipes_and_suites(
    engine: &Engine,
    skills: &[Skill],
    tree: &Tree,
    projects: Vec<ProjectRunner>,
) -> Result<Vec<ProjectRunner>> {
    let mut readers = Vec::new();
    for skill in skills {
        if skill.granted && skill.has_recipes_for(tree) {
            readers.push(RecipeReader::load(engine, &skill.name, &skill.component)?);
        }
    }

    let mut all_suites = Vec::new();
    for mut project in projects {
        project.recipe = read_recipe(&readers, tree, &project)?;
        project.commands = read_commands(&readers, tree, &project);
        for suite in &mut project.recipe.suites {
            if has_unread_command(skills, suite) {
                suite.runner = COMMAND_RUNNER.into();
            }
        }

        let mut further_suites = Vec::new();
        for suite in project.recipe.suites.clone() {
            match find_suite_skill(skills, &project, &suite) {
                Some(skill) => further_suites.push(suite_runner(engine, &project, skill, suite)?),
                None => leave_suite_out(&mut project.recipe, suite)?,
            }
        }
        all_suites.push(project);
        all_suites.extend(further_suites);
    }
    Ok(all_suites)
}

/// Asks `readers`, and then the project's runner, which can so take their arguments into account.
fn read_recipe(readers: &[RecipeReader], tree: &Tree, project: &ProjectRunner) -> Result<Recipe> {
    let mut recipe = Recipe::from_settings(&project.settings, &project.skill.name);
    for reader in readers {
        let description = project.describe_for_recipe(recipe.argument_words());
        let found = reader.read(tree, &description);
        let found = found.unwrap_or_else(|error| unreadable_recipe(reader, &error));
        recipe.add(found, &project.settings);
    }
    if let Some(reader) = &project.setup_runner.recipe_reader {
        let description = project.describe_for_recipe(recipe.argument_words());
        recipe.add(reader.read(tree, &description)?, &project.settings);
    }
    Ok(recipe)
}

/// The project's runner may do without what `reader` failed to read. That could be a suite, though,
/// so the evidence has to tell of it.
fn unreadable_recipe(reader: &RecipeReader, error: &anyhow::Error) -> Recipe {
    let omission = Omission {
        what: "any that the skill would have found".into(),
        reason: text::first_line(&format!("{error:#}"), MAX_PROBLEM_BYTES),
        is_suite: true,
        source: Source {
            kind: SourceKind::Manifest,
            place: reader.name.clone(),
        },
    };
    Recipe {
        omissions: vec![omission],
        ..Recipe::default()
    }
}

/// Returns whether the user gave `suite` a command, and a runner that would run its usual tests instead.
fn has_unread_command(skills: &[Skill], suite: &AddedSuite) -> bool {
    let mut runners = skills.iter().filter(|skill| skill.is_runner());
    let runner = runners.find(|skill| skill.has_name(&suite.runner));
    suite.source.kind == SourceKind::Settings
        && suite.command.is_some()
        && runner.is_some_and(|skill| !skill.runner_table().reads_commands)
}

/// Returns the skill that `suite` names, if it can share the set-up of `project`. A suite's commands
/// get the project's access, so a skill that lacks its own grant is not given them.
fn find_suite_skill<'a>(
    skills: &'a [Skill],
    project: &ProjectRunner,
    suite: &AddedSuite,
) -> Option<&'a Skill> {
    skills.iter().find(|skill| {
        let language = skill.runner_table().language.as_deref();
        skill.is_runner()
            && skill.has_name(&suite.runner)
            && (language.is_none() || language == project.language())
            && (skill.granted || skill.name == project.skill.name)
    })
}

fn suite_runner(
    engine: &Engine,
    project: &ProjectRunner,
    skill: &Skill,
    suite: AddedSuite,
) -> Result<ProjectRunner> {
    let mut suite_runner = project.clone();
    suite_runner.runner = Runner::load(engine, &skill.name, &skill.component)?;
    if skill.runner_table().language.is_some() {
        suite_runner.setup_runner = suite_runner.runner.clone();
    }

    suite_runner.project.reason = format!("{} has the suite {}", suite.source.place, suite.name);
    suite_runner.settings.test = suite.command.clone();
    suite_runner.settings.report = suite.report.clone();
    suite_runner.recipe = project.recipe.for_suite(&suite);
    suite_runner.suite = Some(suite);
    Ok(suite_runner)
}

/// Records that `suite` has no runner. That is an error if the user wrote it.
fn leave_suite_out(recipe: &mut Recipe, suite: AddedSuite) -> Result<()> {
    let reason = format!("this project cannot use a runner named {}", suite.runner);
    if suite.source.kind == SourceKind::Settings {
        return Err(FailureKind::Usage.error(
            format!("cannot run the suite {}: {reason}", suite.name),
            "Name a runner of the project's language that has its grant, or give `test` alone.",
        ));
    }

    recipe.suites.retain(|other| other.name != suite.name);
    recipe.omissions.push(suite.into_omission(reason));
    Ok(())
}
