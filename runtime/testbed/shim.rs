//! Methods that only forward to free functions, for the callers that still use them.

use std::path::PathBuf;

use anyhow::Result;

use crate::evidence::{self, Evidence, Hunk, Suite, Verdict};
use crate::sandbox::{Finished, Sandbox};
use crate::skills::{ProjectRunner, ProjectSettings, Skill};
use crate::testbed::{self, Grade, Overrides, Progress, Reference, Testbed};
use crate::workspace::{Scratch, Tree};

impl Testbed {
    // SHIM: call testbed::set_up instead
    pub fn set_up(
        &mut self,
        runners: Vec<ProjectRunner>,
        patch: Option<&Tree>,
        progress: &dyn Fn(Progress),
    ) -> Result<()> {
        testbed::set_up(self, runners, patch, progress)
    }

    // SHIM: call testbed::install_new_dependencies instead
    pub fn follow_manifests(&mut self, tree: &Tree, progress: &dyn Fn(Progress)) -> Result<()> {
        testbed::install_new_dependencies(self, tree, progress)
    }

    // SHIM: call testbed::take_baselines instead
    pub fn take_baselines(&mut self, progress: &dyn Fn(Progress)) -> Result<()> {
        testbed::take_baselines(self, progress)
    }

    // SHIM: call testbed::take_fresh_baselines instead
    pub fn take_fresh_baselines(&mut self, progress: &dyn Fn(Progress)) -> Result<()> {
        testbed::take_fresh_baselines(self, progress)
    }

    // SHIM: call testbed::check_baselines instead
    pub fn check_baselines(&self) -> Result<()> {
        testbed::check_baselines(self)
    }

    // SHIM: call testbed::measure instead
    pub fn measure(
        &mut self,
        after: &Tree,
        overrides: &Overrides,
        progress: &dyn Fn(Progress),
    ) -> Result<Evidence> {
        testbed::measure(self, after, overrides, progress)
    }

    // SHIM: call testbed::check_hunks instead
    pub fn try_hunks(
        &mut self,
        after: &Tree,
        evidence: &Evidence,
        overrides: &Overrides,
        progress: &dyn Fn(Progress),
    ) -> Result<Vec<Hunk>> {
        testbed::check_hunks(self, after, evidence, overrides, progress)
    }

    // SHIM: call testbed::drop_broken_tests instead
    pub fn drop_broken_tests(
        &mut self,
        after: &Tree,
        evidence: &Evidence,
        overrides: &Overrides,
        progress: &dyn Fn(Progress),
    ) -> Result<(Tree, Evidence)> {
        testbed::drop_broken_tests(self, after, evidence, overrides, progress)
    }

    // SHIM: call testbed::passes_tests_of instead
    pub fn passes_tests_of(
        &mut self,
        tree: &Tree,
        (other, evidence): (&Tree, &Evidence),
        overrides: &Overrides,
        progress: &dyn Fn(Progress),
    ) -> Result<bool> {
        testbed::passes_tests_of(self, tree, other, evidence, overrides, progress)
    }

    // SHIM: call testbed::grade_against_reference instead
    pub fn judge(
        &mut self,
        tree: &Tree,
        reference: &Reference,
        overrides: &Overrides,
    ) -> Result<Grade> {
        testbed::grade_against_reference(self, tree, reference, overrides)
    }

    // SHIM: call testbed::run_command instead
    pub fn command(
        &self,
        command: Vec<String>,
        plugin: Option<&Skill>,
        scratch: &Scratch,
        output_limit: usize,
    ) -> Result<Finished> {
        testbed::run_command(self, command, plugin, scratch, output_limit)
    }

    // SHIM: call testbed::run_tests instead
    pub fn try_tests(
        &self,
        tree: &Tree,
        scratch: &Scratch,
        files: &[String],
        name: Option<&str>,
    ) -> Result<Vec<(&ProjectRunner, Suite)>> {
        testbed::run_tests(self, tree, scratch, files, name)
    }

    // SHIM: call testbed::run_checker instead
    pub fn try_checker(
        &self,
        pick: fn(&ProjectSettings) -> Option<&str>,
        files: &[PathBuf],
        scratch: &Scratch,
    ) -> Result<Vec<String>> {
        testbed::run_checker(self, pick, files, scratch)
    }
}

impl Evidence {
    // SHIM: call testbed::empty_evidence instead
    pub fn in_sandbox(sandbox: &Sandbox) -> Self {
        testbed::empty_evidence(sandbox)
    }

    // SHIM: call evidence::verdict instead
    pub fn verdict(&self) -> (Verdict, String) {
        evidence::verdict(self)
    }

    // SHIM: call evidence::caveats instead
    pub fn caveats(&self) -> Vec<String> {
        evidence::caveats(self)
    }

    // SHIM: call evidence::report_text instead
    pub fn to_text(&self, show_details: bool) -> String {
        evidence::report_text(self, show_details)
    }
}

impl Suite {
    // SHIM: call evidence::suite_text instead
    pub fn to_text(&self) -> String {
        evidence::suite_text(self)
    }
}
