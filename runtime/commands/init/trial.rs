//! Tries one version of patchproof.toml, by setting the working tree up and running its tests.

use std::path::PathBuf;

use anyhow::Result;

use crate::commands::explain::explain_testbed;
use crate::commands::test::{TestedProject, set_up_and_test};
use crate::commands::working_copy::WorkingCopy;
use crate::config::TOML_FILE;
use crate::evidence::{is_base_healthy, suite_text};
use crate::failure::Failure;
use crate::testbed::{self, ProjectRecipe};
use crate::workspace::{Tree, TreeEntry};

/// What came of one version of the settings.
#[derive(Default)]
pub(super) struct Trial {
    /// This is empty if the settings are invalid or no runner fits.
    pub recipes: Vec<ProjectRecipe>,
    /// This is true if the recipe from CI did worse than the plain one.
    pub ignores_ci: bool,
    pub projects: Vec<TestedProject>,
    /// If no test could run, this says why.
    pub failure: Option<Failure>,
    /// These are the lines of `test --explain`.
    recipe_text: String,
}

impl Trial {
    /// Runs the tests of `tree`. Only an interruption is an error.
    pub fn run(copy: &WorkingCopy, tree: &Tree) -> Result<Self> {
        let mut trial = Self::default();
        let result = copy.plan_testbed(tree).and_then(|mut testbed| {
            // If every way of setting up fails, the first is the one to start a repair from.
            trial.describe(&testbed);
            trial.projects = set_up_and_test(copy.session, &mut testbed, &[])?;
            trial.describe(&testbed);
            Ok(())
        });
        copy.session.check_interrupt()?;
        trial.failure = result.err().map(|error| Failure::from_error(&error));
        Ok(trial)
    }

    fn describe(&mut self, testbed: &testbed::Testbed) {
        self.recipes = testbed::project_recipes(testbed);
        self.ignores_ci = testbed.ignores_ci();
        self.recipe_text = explain_testbed(testbed).to_string();
    }

    /// Returns whether the results are good enough to measure a patch against.
    pub fn works(&self) -> bool {
        let is_usable = |project: &TestedProject| {
            let counts = project.suite.counts();
            project.suite.unfinished.is_none()
                && is_base_healthy(&project.suite)
                && (counts.failed == 0 || counts.failed < counts.passed)
        };
        let mut needed_suites = self
            .projects
            .iter()
            .filter(|project| !project.is_found_suite);
        self.passed_count() > 0 && needed_suites.all(is_usable)
    }

    pub fn passed_count(&self) -> usize {
        let suites = self.projects.iter().map(|project| &project.suite);
        let finished_suites = suites.filter(|suite| suite.unfinished.is_none());
        finished_suites.map(|suite| suite.counts().passed).sum()
    }

    /// Returns the label of a project that `earlier` gave a runner of its language, and that now
    /// has none. Skipping a project, or running a plain command in its place, repairs nothing.
    pub fn abandoned_project(&self, earlier: &Self) -> Option<String> {
        let has_own_runner = |project: &&ProjectRecipe| {
            project.runner.language().is_some() && project.runner.settings.test.is_none()
        };
        let is_kept = |old: &ProjectRecipe| {
            let mut projects = self.recipes.iter().filter(has_own_runner);
            projects.any(|project| project.runner.is_same_project(&old.runner))
        };
        let mut old_projects = earlier.recipes.iter().filter(has_own_runner);
        old_projects
            .find(|old| !is_kept(old))
            .map(|old| old.runner.label())
    }

    /// Describes the recipe and what came of it, for the model.
    pub fn report(&self) -> String {
        let mut parts = vec![self.recipe_text.clone()];
        parts.extend(self.failure.as_ref().map(|failure| failure.message.clone()));
        for project in &self.projects {
            parts.push(format!(
                "{}: {}",
                project.heading(),
                suite_text(&project.suite)
            ));
        }
        parts.join("\n\n")
    }
}

/// Returns the path of the settings file in `tree`, in the letter case that the repository uses.
pub(super) fn settings_path(tree: &Tree) -> PathBuf {
    tree.find_ignoring_case(TOML_FILE)
        .unwrap_or(TOML_FILE)
        .into()
}

/// Returns `tree` with `text` as its settings file.
pub(super) fn with_settings(tree: &Tree, text: &str) -> Result<Tree> {
    let entry = tree.write_blob(text.as_bytes(), TreeEntry::FILE)?;
    tree.with_changes([(settings_path(tree), Some(entry))])
}
