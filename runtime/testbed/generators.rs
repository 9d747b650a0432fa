//! Gives each tree its own version of the files that set-up generated.
//!
//! Set-up both downloads and generates, and only the base's set-up may use the network. So right
//! after it, the generated files are taken away and set-up's steps are tried without the network.
//! The steps that work are later run for each tree whose inputs differ.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::idle_steps::mark_idle_steps;
use super::installation::{GeneratorPlan, MadeFiles, Step, StepOrigin};
use super::state::{Testbed, is_lock_file};
use super::steps::run_steps;
use crate::digest;
use crate::workspace::{Overlay, Tree, glob_set};

/// Finds out which steps make the base's generated files. `added_files` are all that set-up added,
/// and `runner_files` are those that were there before the recipe's steps ran.
pub(super) fn plan_base_generators(
    testbed: &mut Testbed,
    added_files: Vec<PathBuf>,
    runner_files: &HashSet<PathBuf>,
) -> Result<GeneratorPlan> {
    let mut plan = GeneratorPlan {
        steps: candidate_steps(testbed),
        ..GeneratorPlan::default()
    };
    if added_files.is_empty() || plan.steps.is_empty() {
        return Ok(GeneratorPlan::default());
    }

    let generated_files = without_installed_files(testbed, added_files);
    let without_generated_files = Overlay::hiding(&generated_files);
    let mut unrepeatable_recipe_inputs = Vec::new();
    loop {
        let overlays = [&without_generated_files];
        testbed.copy.reset(&testbed.base, &overlays, &[])?;
        let Some(failure) = run_steps(testbed, &plan.steps)? else {
            break;
        };
        tracing::debug!("without the network, {}", failure.message);

        let step = plan.steps.remove(failure.index);
        let parts = split_step(&step);
        let settings = testbed.projects[step.project_index].user_settings();
        if parts.len() > 1 {
            plan.steps.splice(failure.index..failure.index, parts);
        } else if step.origin == StepOrigin::Recipe && settings.prepare.is_none() {
            unrepeatable_recipe_inputs.extend(step.inputs);
        } else if settings.prepare.is_none() {
            // A user who gives `prepare` has said that it makes all that depends on the tree.
            plan.unrepeatable_inputs.extend(step.inputs);
        }
    }

    let files = testbed.copy.files();
    (plan.other_files, plan.outputs) = generated_files
        .into_iter()
        .partition(|path| files.is_absent(path));
    if !plan.outputs.is_empty() {
        plan.step_inputs_digest = step_inputs_digest(&plan, &testbed.base);
    } else if !has_written_among_installed_files(testbed)? {
        plan.steps.clear();
    }
    mark_idle_steps(testbed, &mut plan.steps, &without_generated_files)?;

    // A step that needs the network leaves nothing stale if it made none of the missing files.
    let mut missing_files = plan.other_files.iter();
    if missing_files.any(|path| !runner_files.contains(path)) {
        plan.unrepeatable_inputs.extend(unrepeatable_recipe_inputs);
    }
    if plan.other_files.is_empty() {
        plan.unrepeatable_inputs.clear();
    }
    plan.unrepeatable_inputs_digest = digest_files(&testbed.base, &plan.unrepeatable_inputs);
    Ok(plan)
}

/// Returns whether the steps that have just run wrote into the installed packages. Such files
/// cannot be told from downloaded ones and taken away, so the steps run over them for every tree.
fn has_written_among_installed_files(testbed: &Testbed) -> Result<bool> {
    let written_files = testbed.copy.written_by_products(&testbed.base)?;
    // A package manager that finds nothing to do may still write its lock file again.
    let mut paths = written_files.iter();
    Ok(paths.any(|path| !is_lock_file(&path.to_string_lossy())))
}

/// Adapts the base's plan to a set-up of a patch's manifests. Trying the steps there would show
/// nothing, because the base's sources need not build with the patch's dependencies.
pub(super) fn plan_patched_generators(
    testbed: &Testbed,
    added_files: Vec<PathBuf>,
) -> GeneratorPlan {
    let base = testbed.base_installation();
    let base_plan = &base.generators;
    let mut outputs = without_installed_files(testbed, added_files);
    outputs.retain(|path| !base_plan.other_files.contains(path));

    // A generator that made nothing on the base may make something with the patch's manifests.
    let starts_generating = base_plan.outputs.is_empty() && !outputs.is_empty();
    let is_new_or_works = |step: &Step| {
        let mut base_generators = base
            .plans
            .iter()
            .flat_map(|(_, details)| &details.generators);
        base_generators.all(|generator| generator.command != step.command)
            || base_plan
                .steps
                .iter()
                .any(|kept| kept.command == step.command)
    };

    let mut steps = candidate_steps(testbed);
    let is_from_runner = |step: &Step| step.origin == StepOrigin::Runner;
    steps.retain(|step| is_from_runner(step) && (starts_generating || is_new_or_works(step)));
    let other_steps = base_plan.steps.iter().filter(|step| !is_from_runner(step));
    steps.extend(other_steps.cloned());
    steps.sort_by_key(|step| step.project_index);

    GeneratorPlan {
        steps,
        outputs,
        other_files: base_plan.other_files.clone(),
        unrepeatable_inputs: base_plan.unrepeatable_inputs.clone(),
        // This matches no tree, so the steps always run.
        step_inputs_digest: String::new(),
        unrepeatable_inputs_digest: base_plan.unrepeatable_inputs_digest.clone(),
    }
}

fn without_installed_files(testbed: &Testbed, mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let projects = testbed.projects.iter();
    let patterns: Vec<&String> = projects
        .flat_map(|project| &project.details.installed)
        .collect();
    let installed = glob_set(&patterns);

    files.retain(|path| !installed.is_match(path));
    files.sort();
    files
}

/// Returns the runners' generators, the user's `setup` commands and the recipes' steps, in the order
/// of the projects.
fn candidate_steps(testbed: &Testbed) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for (project_index, project) in testbed.projects.iter().enumerate() {
        if project.setup_failure.is_some() {
            continue;
        }
        for generator in &project.details.generators {
            if steps.iter().all(|step| step.command != generator.command) {
                steps.push(Step {
                    project_index,
                    command: generator.command.clone(),
                    inputs: generator.inputs.clone(),
                    origin: StepOrigin::Runner,
                    is_idle: false,
                });
            }
        }

        let settings = project.user_settings();
        if let Some(command) = &settings.setup
            && settings.prepare.is_none()
            && project.is_main_suite()
        {
            steps.push(Step {
                project_index,
                command: command.clone(),
                inputs: vec!["**".into()],
                origin: StepOrigin::UserSetup,
                is_idle: false,
            });
        }

        for step in project
            .active_recipe
            .steps
            .iter()
            .filter(|step| !step.is_install)
        {
            steps.push(Step {
                project_index,
                command: step.command.clone(),
                inputs: vec!["**".into()],
                origin: StepOrigin::Recipe,
                is_idle: false,
            });
        }
    }
    steps
}

/// Splits the user's `setup` command at each line end, `&&` and `;`. This does not parse the
/// shell's language: a part that was cut in the wrong place fails, and is then left out.
fn split_step(step: &Step) -> Vec<Step> {
    if step.origin != StepOrigin::UserSetup {
        return Vec::new();
    }
    let command = step.command.replace("\\\n", " ").replace("&&", "\n");
    command
        .split(['\n', ';'])
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(|part| Step {
            command: part.to_owned(),
            ..step.clone()
        })
        .collect()
}

/// Returns the steps that must run for `tree`. There are none if set-up's own files fit it.
pub(super) fn generator_steps<'a>(testbed: &'a Testbed, tree: &Tree) -> &'a [Step] {
    let plan = &testbed.installation().generators;
    if plan.steps.is_empty() || step_inputs_digest(plan, tree) == plan.step_inputs_digest {
        return &[];
    }
    &plan.steps
}

/// Returns the generated files of `tree`, and makes them if this is the first call for it.
pub(super) fn generate(testbed: &mut Testbed, tree: &Tree) -> Result<MadeFiles> {
    if let Some(files) = testbed.installation().generated.get(&tree.id()) {
        return Ok(files.clone());
    }
    let files = run_generators(testbed, tree)?;
    let installation = testbed.installation_mut();
    installation.generated.insert(tree.id(), files.clone());
    Ok(files)
}

fn run_generators(testbed: &mut Testbed, tree: &Tree) -> Result<MadeFiles> {
    let steps = generator_steps(testbed, tree).to_vec();
    if steps.is_empty() {
        return Ok(Ok(Vec::new()));
    }

    let caches = testbed.cache_folders();
    let without_outputs = Overlay::hiding(&testbed.installation().generators.outputs);
    testbed.copy.reset(tree, &[&without_outputs], &caches)?;
    if let Some(failure) = run_steps(testbed, &steps)? {
        return Ok(Err(failure));
    }

    let name = format!("{}-{}", testbed.installation_index, tree.id());
    let outputs = testbed.copy.save_overlay(&name, tree, &caches)?;
    Ok(Ok(vec![without_outputs, outputs]))
}

/// Returns the files that set-up made, that may be different for `tree`, and that cannot be made
/// again without the network.
pub(super) fn stale_generated_files<'a>(testbed: &'a Testbed, tree: &Tree) -> &'a [PathBuf] {
    let plan = &testbed.base_installation().generators;
    let inputs = &plan.unrepeatable_inputs;
    if inputs.is_empty() || digest_files(tree, inputs) == plan.unrepeatable_inputs_digest {
        return &[];
    }
    &plan.other_files
}

fn step_inputs_digest(plan: &GeneratorPlan, tree: &Tree) -> String {
    let inputs: Vec<&String> = plan.steps.iter().flat_map(|step| &step.inputs).collect();
    digest_files(tree, &inputs)
}

fn digest_files(tree: &Tree, patterns: &[impl AsRef<str>]) -> String {
    let globs = glob_set(patterns);
    let files = tree.files().iter().filter(|(path, _)| globs.is_match(path));
    digest::sha256_hex(files.map(|file| format!("{file:?}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts_of(command: &str, origin: StepOrigin) -> Vec<String> {
        let step = Step {
            project_index: 0,
            command: command.into(),
            inputs: Vec::new(),
            origin,
            is_idle: false,
        };
        let parts = split_step(&step).into_iter();
        parts.map(|part| part.command).collect()
    }

    #[test]
    fn only_the_users_command_is_split_and_a_continued_line_stays_whole() {
        let command = "cd web && fetch\\\nall; make || true\n\nlink\n";

        let parts = parts_of(command, StepOrigin::UserSetup);

        assert_eq!(parts, ["cd web", "fetch all", "make || true", "link"]);
        assert!(parts_of(command, StepOrigin::Recipe).is_empty());
    }
}
