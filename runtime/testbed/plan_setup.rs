//! Works out what set-up will do for each project, without doing any of it.

use anyhow::Result;

use super::command::{project_grant, shell_command};
use super::installation::DependencyDate;
use super::project::Project;
use super::state::Testbed;
use crate::digest;
use crate::plugin::types::runner::{Places, Settings, Setup};
use crate::skills::{CiLines, with_repository_root};
use crate::toolchains::{Fetching, Toolchain};
use crate::workspace::Scratch;

/// Gives each project the lines of its recipe that `ci_lines` allows, and the toolchains for them.
pub(super) fn use_recipes(
    testbed: &mut Testbed,
    ci_lines: CiLines,
    fetching: Fetching,
) -> Result<()> {
    for project in &mut testbed.projects {
        let mut recipe = project.project_runner.recipe.with_ci_lines(ci_lines);
        if testbed.options.user_environment.is_some() {
            // The user's environment is complete, and was made with a toolchain of their choice.
            recipe.steps.clear();
        } else {
            project.toolchains = testbed.options.toolchain_provider.provide(
                &testbed.sandbox,
                &project.project_runner,
                &recipe,
                &testbed.base,
                fetching,
            )?;
        }
        project.active_recipe = recipe.with_repository_root(&project.repository_root);
        project.runner_settings.arguments = project.active_recipe.argument_words();
        if let Some(suite) = &project.project_runner.suite {
            let command = suite.command.as_deref();
            project.runner_settings.command =
                command.map(|command| with_repository_root(command, &project.repository_root));
        }
    }
    Ok(())
}

/// Asks each project's runner how to make the selected installation, and stores the answers there
/// and in the projects. Returns a cache key for everything that decides what would be installed.
pub(super) fn plan_setup(
    testbed: &mut Testbed,
    date: DependencyDate,
    scratch: &Scratch,
) -> Result<String> {
    let tree = testbed.installation().tree.clone();
    let mut plans = Vec::new();
    let mut key_parts = Vec::new();
    for index in 0..testbed.projects.len() {
        let project = &testbed.projects[index];
        let places = testbed.places(project, scratch);
        let settings = Settings {
            as_of: testbed.as_of(date),
            ..project.runner_settings.clone()
        };

        let runner = &project.project_runner.setup_runner;
        let mut setup = ask_runner(testbed, project, settings, &places)?;
        let details = runner.describe_setup(&tree, &testbed.tree_project(project))?;
        if let Some(user_command) = &project.user_settings().setup {
            setup.install = vec![shell_command(user_command)];
        } else if testbed.has_patched_manifests() {
            let fetch_commands = details.fetch.iter().map(|line| shell_command(line));
            setup.install.extend(fetch_commands);
        }

        plans.push((setup.clone(), details.clone()));
        testbed.projects[index].setup = setup;
        testbed.projects[index].details = details;

        // The exchange folder has a new path in every run, so it must stay out of the key.
        let description = describe_setup(
            testbed,
            &testbed.projects[index],
            date == DependencyDate::BaseDay,
        );
        key_parts.push(description.replace(&places.exchange, ""));
    }

    testbed.installation_mut().plans = plans;
    Ok(digest::sha256_hex(key_parts))
}

/// Asks how to set `project` up. The steps of a recipe call the package manager themselves, as the
/// user's `setup` command does, so they need the environment that the runner makes for that.
fn ask_runner(
    testbed: &Testbed,
    project: &Project,
    settings: Settings,
    places: &Places,
) -> Result<Setup> {
    let tree = &testbed.installation().tree;
    let runner = &project.project_runner.setup_runner;
    let description = &project.project_runner.project;
    let setup = runner.prepare(tree, description, &settings, places)?;
    let has_steps = testbed
        .main_suites()
        .any(|main| main.shares_setup_with(project) && !main.active_recipe.steps.is_empty());
    if !has_steps {
        return Ok(setup);
    }

    let custom_settings = Settings {
        custom_install: true,
        ..settings
    };
    Ok(Setup {
        install: setup.install,
        datable: setup.datable,
        ..runner.prepare(tree, description, &custom_settings, places)?
    })
}

/// Describes everything that decides what one project's set-up installs, for use in a cache key.
fn describe_setup(testbed: &Testbed, project: &Project, is_dated: bool) -> String {
    let grant = project_grant(testbed, project);
    // What a set-up made without a sandbox may depend on anything on the host.
    let is_unconfined = testbed.sandbox.name() == "none";
    let toolchains = project.toolchains.iter();
    let steps = project.active_recipe.steps.iter();

    let facts = (
        project.label(),
        Vec::from_iter(toolchains.clone().map(Toolchain::identity)),
        // Only an install as of a past day has any other choice of toolchain.
        Vec::from_iter(
            toolchains.filter_map(|toolchain| toolchain.pin_variable().filter(|_| is_dated)),
        ),
        Vec::from_iter(steps.map(|step| (&step.command, step.is_install))),
        (&project.setup, &project.details),
        &project.project_runner.setup_runner.digest,
        project.user_settings().prepare.is_some(),
        project.describe_setup_inputs(&testbed.installation().tree),
        grant.path,
        grant.variables,
        (is_unconfined, testbed.sandbox.image_id()),
        &testbed.options.user_environment_digest,
    );
    format!("{facts:?}")
}
