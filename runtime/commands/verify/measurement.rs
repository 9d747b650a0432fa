//! Takes the evidence for `verify`, and decides whose settings and skills apply to it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::SETTINGS_FILES;
use crate::evidence::Evidence;
use crate::prepare::{self, Plugins, PreparedTestbed, SetupTrees};
use crate::run::{Run, RunRepository, Stage};
use crate::sandbox::Sandbox;
use crate::skills::PROJECT_SKILLS_FOLDER;
use crate::testbed::{self, EvidenceRequest};
use crate::workspace::Tree;

/// A change whose evidence is to be taken.
pub(super) struct ChangeToMeasure<'a> {
    pub repository: &'a RunRepository,
    pub sandbox: Sandbox,
    pub base: &'a Tree,
    pub after: &'a Tree,
    /// Whether to also revert each hunk of the fix, to see if a test notices.
    pub hunks: bool,
    /// Whether to also alter each line of the fix, to see if a test notices.
    pub mutants: bool,
}

impl ChangeToMeasure<'_> {
    /// Uses the base's settings and skills, so that a change cannot loosen the rules that judge it.
    pub fn measure_by_base_settings(&self, run: &mut Run) -> Result<Evidence> {
        let result = self.measure(run, self.base);
        self.warn_about_unused_settings(run);
        result
    }

    /// Prefers the base's settings and skills too. If the tests do not run with those, it uses the
    /// working tree's, which are the user's own and may be the project's first.
    pub fn measure_working_tree(&self, run: &mut Run) -> Result<Evidence> {
        let files = changed_settings(run);
        match self.measure(run, self.base) {
            Err(error) if !files.is_empty() => {
                run.session().check_interrupt()?;
                run.session().warn(format!(
                    "The change to {} applies to this run, because the tests do not run \
                     with the settings on {}: {error:#}",
                    prepare::name_files(&files),
                    self.repository.base_name
                ));
                self.measure(run, self.after)
            }
            result => {
                self.warn_about_unused_settings(run);
                result
            }
        }
    }

    /// Sets the projects up by the settings and skills in `settings`, and runs their tests, unless an
    /// earlier run has done just that.
    fn measure(&self, run: &mut Run, settings: &Tree) -> Result<Evidence> {
        let trees = SetupTrees {
            base: self.base,
            settings,
            patched: Some(self.after),
        };
        let plugins = Plugins::find(run.session(), settings)?;
        let sandbox = self.sandbox.clone();
        let mut prepared =
            prepare::plan_testbed(run.session(), self.repository, sandbox, &trees, &plugins)?;

        let request = EvidenceRequest {
            after: self.after,
            settings,
            hunks: self.hunks,
            mutants: self.mutants,
        };
        if let Some(evidence) = testbed::recall_evidence(&mut prepared.testbed, &request)? {
            run.enter(Stage::Test)?;
            return Ok(evidence);
        }

        testbed::set_up(&mut prepared.testbed, &run.session().progress())?;
        let evidence = self.run_tests(run, &mut prepared)?;
        // A failure is only logged, as it must not cost the run its verdict.
        if let Err(error) = testbed::store_evidence(&prepared.testbed, &request, &evidence) {
            tracing::warn!("{error:#}");
        }
        Ok(evidence)
    }

    fn run_tests(&self, run: &mut Run, prepared: &mut PreparedTestbed) -> Result<Evidence> {
        run.enter(Stage::Test)?;
        let session = run.session();
        let progress = session.progress();
        let testbed = &mut prepared.testbed;
        let overrides = &prepared.overrides;
        let mut evidence = testbed::measure(testbed, self.after, overrides, &progress)?;
        testbed::add_test_lines(testbed, self.after, &mut evidence.broken);
        let strength = testbed::StrengthRequest {
            after: self.after,
            overrides,
            issue: "",
            mutants: self.mutants,
        };
        testbed::measure_strength(testbed, &strength, &mut evidence, &progress)?;
        if self.hunks && evidence.unfinished.is_none() {
            let hunks = testbed::check_hunks(testbed, self.after, &evidence, overrides, &progress)?;
            evidence.hunks = Some(hunks);
        }
        Ok(evidence)
    }

    fn warn_about_unused_settings(&self, run: &Run) {
        let files = changed_settings(run);
        if !files.is_empty() {
            run.session().warn(format!(
                "The change to {} does not apply to this run. \
                 Settings and skills count once they are committed on {}.",
                prepare::name_files(&files),
                self.repository.base_name
            ));
        }
    }
}

/// Lists the settings files and the files of skills that the change edits.
fn changed_settings(run: &Run) -> Vec<PathBuf> {
    let is_setting = |path: &&String| {
        let mut names = SETTINGS_FILES.iter();
        names.any(|name| path.eq_ignore_ascii_case(name))
            || Path::new(path).starts_with(PROJECT_SKILLS_FOLDER)
    };
    let changed_files = run.state.changed_files.iter();
    changed_files
        .filter(is_setting)
        .map(PathBuf::from)
        .collect()
}
