//! Records the trees, toolchains and commands behind a measurement.

use anyhow::Result;

use super::project::Project;
use super::split_patch::SplitPatch;
use super::state::Testbed;
use crate::evidence::{Observations, ProjectProvenance, Provenance, TreeIds};
use crate::plugin::types::recipes::shell_line;

/// `observed` has the suites that ran.
pub(super) fn provenance_of(
    testbed: &Testbed,
    patch: &SplitPatch,
    observed: &[Observations],
) -> Result<Provenance> {
    let has_run = |suite: &&Project| observed.iter().any(|seen| seen.project == suite.id());
    let mut projects = Vec::new();
    for main in testbed.main_suites() {
        let all_suites = testbed.projects.iter();
        let suites: Vec<&Project> = all_suites
            .filter(|suite| suite.shares_setup_with(main))
            .filter(has_run)
            .collect();
        if !suites.is_empty() {
            projects.push(describe_project(testbed, main, &suites)?);
        }
    }

    Ok(Provenance {
        version: env!("CARGO_PKG_VERSION").into(),
        base_commit: testbed.options.base_commit.to_string(),
        trees: TreeIds {
            base: testbed.base.id().to_string(),
            before: patch.before.id().to_string(),
            after: patch.after.id().to_string(),
        },
        projects,
        flags: testbed.options.setup_flags.clone(),
    })
}

fn describe_project(
    testbed: &Testbed,
    main: &Project,
    suites: &[&Project],
) -> Result<ProjectProvenance> {
    let provider = &testbed.options.toolchain_provider;
    let mut toolchains = Vec::new();
    for toolchain in &main.toolchains {
        let exact = provider.with_version(toolchain, &testbed.sandbox, main.skill())?;
        toolchains.push(exact.describe());
    }

    let settings = main.user_settings();
    let steps = main
        .project_runner
        .recipe
        .with_ci_lines(testbed.choice.ci_lines)
        .steps;
    let mut commands = Vec::new();
    let has_user_environment = testbed.options.user_environment.is_some();
    if !has_user_environment {
        commands.extend(settings.setup.clone());
        commands.extend(steps.into_iter().map(|step| step.command));
    }
    commands.extend(settings.prepare.clone());
    commands.extend(suites.iter().map(|suite| test_line(testbed, suite)));

    Ok(ProjectProvenance {
        project: main.label(),
        runner: main.skill().name.clone(),
        toolchains,
        commands,
        has_user_environment,
    })
}

/// The line is written as the recipe has it, so it has no path of this machine.
fn test_line(testbed: &Testbed, suite: &Project) -> String {
    if let Some(further_suite) = &suite.project_runner.suite {
        return further_suite.command_line();
    }
    let program = suite.user_settings().test.as_ref();
    let program = program.unwrap_or(&suite.skill().name);
    let recipe = &suite.project_runner.recipe;
    let arguments = recipe
        .with_ci_lines(testbed.choice.ci_lines)
        .argument_words();
    format!("{program} {}", shell_line(&arguments))
        .trim_end()
        .into()
}
