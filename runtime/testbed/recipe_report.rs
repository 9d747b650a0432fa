//! Tells which recipe each project uses, and where that falls short of what the repository asks for.

use std::collections::BTreeSet;

use anyhow::Result;

use super::project::Project;
use super::state::Testbed;
use crate::plugin::types::recipes::Recipe;
use crate::skills::{CiLines, ProjectRunner};
use crate::text;
use crate::toolchains::{Fetching, Toolchain};
use crate::workspace::{Tree, glob_set};

const MAX_COMMAND_BYTES: usize = 120;
const MAX_PROBLEM_BYTES: usize = 200;

/// What is done to set one project up and to test it.
pub struct ProjectRecipe {
    /// This is the project's main suite.
    pub runner: ProjectRunner,
    /// These are the lines that are in use.
    pub recipe: Recipe,
    pub toolchains: Vec<Toolchain>,
    /// The runner's own installation reads these files.
    pub manifests: Vec<String>,
    /// These further suites were found, and do not run on the base. Each is a name and a problem.
    pub unusable_suites: Vec<(String, String)>,
}

/// Returns the recipe of each project.
pub fn project_recipes(testbed: &Testbed) -> Vec<ProjectRecipe> {
    let describe = |project: &Project| {
        let inputs = glob_set(&project.setup.inputs);
        let manifests = testbed.base.paths().filter(|path| inputs.is_match(path));
        let suites = testbed.projects.iter();
        let unusable_suites = suites
            .filter(|suite| suite.shares_setup_with(project))
            .filter_map(|suite| {
                let problem = text::first_line(suite.found_suite_problem()?, MAX_PROBLEM_BYTES);
                Some((suite.project_runner.suite_name()?.to_owned(), problem))
            });

        let runner = project.project_runner.clone();
        ProjectRecipe {
            recipe: runner.recipe.with_ci_lines(testbed.choice.ci_lines),
            runner,
            toolchains: project.toolchains.clone(),
            manifests: manifests.map(String::from).collect(),
            unusable_suites: unusable_suites.collect(),
        }
    };
    testbed.main_suites().map(describe).collect()
}

/// Returns a sentence for each way in which set-up departs from what the repository asks for.
pub(super) fn setup_notes(testbed: &Testbed) -> Vec<String> {
    let toolchains = testbed
        .main_suites()
        .flat_map(|project| &project.toolchains);
    let substitutes = toolchains.filter(|toolchain| toolchain.is_substitute());
    let mismatches: BTreeSet<String> = substitutes.filter_map(Toolchain::mismatch).collect();

    let mut notes = Vec::from_iter(mismatches);
    notes.extend(recipe_note(testbed).map(String::from));
    for project in testbed.main_suites() {
        for line in project
            .active_recipe
            .arguments
            .iter()
            .filter(|line| line.narrows)
        {
            let words = text::first_line(&line.words.join(" "), MAX_COMMAND_BYTES);
            let label = project.label();
            notes.push(format!(
                "In {label}, only the tests that CI selects ran: {words}."
            ));
        }
    }
    notes
}

/// If some of the recipe from CI is not used, returns a sentence that says why.
pub fn recipe_note(testbed: &Testbed) -> Option<&'static str> {
    match testbed.choice.ci_lines {
        CiLines::All => None,
        CiLines::WithoutNarrowing => Some(
            "CI selects only some of the tests. More pass without that selection, so it is not used.",
        ),
        CiLines::None => Some(
            "The recipe from CI does worse on the base than the plain one, so the plain one is used.",
        ),
    }
}

/// Names each suite that `project` runs elsewhere and that no runner takes up, with the reason.
pub(super) fn omitted_suites(project: &Project) -> impl Iterator<Item = String> {
    let omissions = project.active_recipe.omissions.iter();
    omissions
        .filter(|omission| omission.is_suite)
        .map(|omission| {
            let what = text::first_line(&omission.what, MAX_COMMAND_BYTES);
            format!("{what} ({}): {}", omission.source.place, omission.reason)
        })
}

/// Returns the places where `patched`, the same project on after, asks for another set-up than the
/// one that `project` has.
pub(super) fn changed_recipe_places(
    testbed: &Testbed,
    project: &Project,
    patched: &ProjectRunner,
    after: &Tree,
) -> Result<BTreeSet<String>> {
    let ci_lines = testbed.choice.ci_lines;
    let old = project.project_runner.recipe.with_ci_lines(ci_lines);
    let new = patched.recipe.with_ci_lines(ci_lines);

    let mut places = BTreeSet::new();
    if old.toolchains != new.toolchains && !project.toolchains.is_empty() {
        let provider = &testbed.options.toolchain_provider;
        for wanted in provider.provide(&testbed.sandbox, patched, &new, after, Fetching::Later)? {
            let is_served = project
                .toolchains
                .iter()
                .any(|used| used.serves_for(&wanted));
            if !is_served && let Some(request) = wanted.request {
                places.insert(request.source.place);
            }
        }
    }

    // A line that only one side has is a change, whether the patch adds or removes it.
    for (recipe, other) in [(&old, &new), (&new, &old)] {
        for step in &recipe.steps {
            if other
                .steps
                .iter()
                .all(|other| other.command != step.command)
            {
                places.insert(step.source.place.clone());
            }
        }
        for line in &recipe.arguments {
            if other
                .arguments
                .iter()
                .all(|other| other.words != line.words)
            {
                places.insert(line.source.place.clone());
            }
        }
        let other_values = other.variable_values();
        for variable in recipe.effective_variables() {
            if other_values.get(&variable.name) != Some(&variable.value) {
                places.insert(variable.source.place.clone());
            }
        }
    }
    Ok(places)
}
