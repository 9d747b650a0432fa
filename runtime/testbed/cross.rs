//! Tries one patch's fix against the tests that another patch fixed.

use std::collections::BTreeSet;

use anyhow::Result;

use super::rerun::Trial;
use super::{Evidence, Overrides, Progress, Testbed};
use crate::plugin::contract::Selection;
use crate::workspace::{Scratch, Tree};

impl Testbed {
    /// Whether every test that `other` fixed passes with the code of `own`. Not if the two cannot be merged.
    pub fn passes_tests_of(
        &mut self,
        own: &Tree,
        (other, evidence): (&Tree, &Evidence),
        overrides: &Overrides,
        progress: &dyn Fn(Progress),
    ) -> Result<bool> {
        let (code, tests) = (
            self.split(own, overrides)?.old_tests,
            self.split(other, overrides)?.before,
        );
        let Some(tree) = self.base.merged(&code, &tests)? else {
            return Ok(false);
        };
        if self.follow_manifests(&tree, progress).is_err() {
            return self.sandbox.interrupt.check().map(|()| false);
        }
        let scratch = Scratch::new()?;
        for project in &self.projects {
            let fixed: Vec<_> = evidence
                .fixed
                .iter()
                .filter(|test| test.project == project.chosen.label())
                .collect();
            let files: BTreeSet<String> = fixed.iter().map(|test| test.file.clone()).collect();
            if files.is_empty() {
                continue;
            }
            self.copy.switch(&tree)?;
            let trial = Trial {
                project,
                tree: &tree,
                scratch: &scratch,
                timeout: self.options.timeout,
            };
            let suite = self.run_suite(&trial, Selection::Files(files.into_iter().collect()))?;
            // A parameter's id may differ from run to run, and then all of that test's cases count.
            let passes = |id: &str, name: &str| match suite.get(id) {
                Some(case) => case.passed(),
                None => {
                    let mut cases = suite
                        .cases()
                        .iter()
                        .filter(|case| case.name == name)
                        .peekable();
                    cases.peek().is_some() && cases.all(|case| case.passed())
                }
            };
            if !fixed.iter().all(|test| passes(&test.id, &test.name)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
