//! Takes the evidence: which trees to run, and sorting each test by what they show.

mod fixes;
mod losses;
mod regressions;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::baseline::base_does_not_work;
use super::findings::Finding;
use super::rerun::Trial;
use super::split::Patch;
use super::suite::{Case, Suite};
use super::{Evidence, Overrides, Progress, Testbed};
use crate::plugin::contract::{Selection, TestName};
use crate::text::{self, counted};
use crate::workspace::{Scratch, Tree};

/// A test counts as steady after this many runs of one selection with one result.
const RUNS_TO_BE_STEADY: usize = 3;
const LONGEST_CAUSE: usize = 200;

#[derive(Clone, Copy)]
enum Side {
    Base,
    Before,
    After,
    OldTests,
}

/// One project, measured against one patch.
struct Measurement<'a> {
    bench: &'a mut Testbed,
    project: usize,
    patch: &'a Patch,
    scratch: &'a Scratch,
    progress: &'a dyn Fn(Progress),
    timeout: Duration,
    /// What base and after both run.
    scope: Selection,
}

/// The whole scope on the two trees that share it. Their ids are aligned.
struct FullRuns {
    base: Suite,
    after: Suite,
}

impl Testbed {
    /// Leaves `after` in the copy. An error means that the base itself does not work.
    pub fn measure(
        &mut self,
        after: &Tree,
        overrides: &Overrides,
        progress: &dyn Fn(Progress),
    ) -> Result<Evidence> {
        let patch = self.split(after, overrides)?;
        let mut evidence = Evidence {
            test_files: patch
                .test_files
                .keys()
                .chain(&patch.support_files)
                .cloned()
                .collect(),
            code_files: patch.code_files.clone(),
            ..Evidence::in_sandbox(&self.sandbox)
        };
        if evidence.is_of_empty_patch() {
            return Ok(evidence);
        }
        self.take_baselines(progress)?;
        if let Err(error) = self.follow_manifests(after, progress) {
            self.sandbox.interrupt.check()?;
            return Ok(Evidence {
                unfinished: Some(format!("{error:#}")),
                ..evidence
            });
        }
        self.take_baselines(progress)?;
        evidence.stale_setup = self
            .stale_inputs(after)
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        evidence.dependencies_as_of = self.dated();

        // New, so that nothing the model left in a home, a cache or the build folder is there.
        let scratch = Scratch::new()?;
        self.copy.reset_build(&self.base)?;
        for project in self.affected(&self.base.differences(after)) {
            let (timeout, scope) = (self.options.timeout, Selection::All);
            Measurement {
                bench: self,
                project,
                patch: &patch,
                scratch: &scratch,
                progress,
                timeout,
                scope,
            }
            .take(&mut evidence)?;
        }
        let failing = evidence.broken.iter().chain(&evidence.already_failing);
        evidence.refused_sockets = failing
            .filter(|finding| self.sandbox.explains(&finding.details))
            .cloned()
            .collect();
        evidence.shorten_details();
        self.copy.switch(after)?;
        Ok(evidence)
    }
}

impl Measurement<'_> {
    fn take(mut self, evidence: &mut Evidence) -> Result<()> {
        let base = self.baseline()?;
        if !matches!(self.scope, Selection::All) {
            evidence.scope = "related".into();
        }
        let after = self
            .run(Side::After, self.scope.clone())?
            .aligned_with(&base);
        if let Some(failure) = base
            .build_failures
            .first()
            .filter(|_| base.cases().is_empty() && after.counts().passed == 0)
        {
            return Err(base_does_not_work(&self.label(), &failure.message));
        }
        evidence.base += base.counts();
        evidence.after += after.counts();
        if after.unfinished.is_some() {
            evidence.unfinished = after.unfinished;
            return Ok(());
        }

        // Every later run is a part of these, so one that takes far longer has hung.
        self.timeout = self
            .timeout
            .min(base.generous_time().max(after.generous_time()));
        let runs = FullRuns { base, after };
        let fixes = self.find_fixes(&runs)?;
        self.find_regressions(&runs, &fixes, evidence)?;
        evidence.fixed.extend(fixes.fixed);
        self.find_losses(&runs, evidence)?;
        evidence.not_run.extend(self.find_not_run(&runs));
        let is_own = |case: &Case| {
            runs.is_new(case, self.patch) || self.patch.adds_or_edits(&case.file, &case.name)
        };
        let with_result = runs
            .after
            .cases()
            .iter()
            .filter(|case| case.passed() || case.failed());
        evidence.own_tests_run += with_result.filter(|case| is_own(case)).count();
        evidence
            .after_runs
            .push((self.project, self.scope, runs.after));
        Ok(())
    }

    /// Narrows the scope to the related tests if the whole suite is too slow.
    fn baseline(&mut self) -> Result<Suite> {
        let project = &self.bench.projects[self.project];
        if let Some(failure) = &project.unavailable {
            return Err(failure.clone().into());
        }
        let mut base = project.baseline.clone().unwrap_or_default();
        if base.too_slow {
            let (old, new) = (&self.bench.base, &self.patch.after);
            let changed = old.differences(new);
            let related: BTreeSet<_> = [old, new]
                .into_iter()
                .flat_map(|tree| project.related_tests(tree, &changed))
                .collect();
            if !related.is_empty() {
                self.scope = Selection::Files(related.into_iter().collect());
                base = self.run(Side::Base, self.scope.clone())?;
            }
        }
        match &base.unfinished {
            Some(problem) => Err(base_does_not_work(&self.label(), problem)),
            None => Ok(base),
        }
    }

    fn run(&mut self, side: Side, selection: Selection) -> Result<Suite> {
        let (name, tree) = match side {
            Side::Base => ("base", self.bench.base.clone()),
            Side::Before => ("before", self.patch.before.clone()),
            Side::After => ("after", self.patch.after.clone()),
            Side::OldTests => ("old tests", self.patch.old_tests.clone()),
        };
        let scope = match &selection {
            Selection::All => "all tests".into(),
            Selection::Files(files) => counted(files.len(), "file"),
            Selection::Named(tests) => format!("{} again", counted(tests.len(), "test")),
        };
        self.bench.copy.switch(&tree)?;
        let project = &self.bench.projects[self.project];
        let trial = Trial {
            project,
            tree: &tree,
            scratch: self.scratch,
            timeout: self.timeout,
        };
        let suite = self.bench.run_suite(&trial, selection)?;
        let (counts, seconds) = (suite.counts(), suite.seconds);
        (self.progress)(Progress::Tested {
            project: self.label(),
            tree: name.into(),
            scope,
            counts,
            seconds,
        });
        Ok(suite)
    }

    /// Runs `cases` as one selection, `times` over, with ids as in `reference`.
    fn repeat(
        &mut self,
        side: Side,
        cases: &[&Case],
        times: usize,
        reference: &Suite,
    ) -> Result<Vec<Suite>> {
        let names: BTreeSet<_> = cases
            .iter()
            .map(|case| (case.file.clone(), case.name.clone()))
            .collect();
        let tests: Vec<_> = names
            .into_iter()
            .map(|(file, name)| TestName {
                file,
                name,
                except: Vec::new(),
            })
            .collect();
        let times = if tests.is_empty() { 0 } else { times };
        (0..times)
            .map(|_| {
                Ok(self
                    .run(side, Selection::Named(tests.clone()))?
                    .aligned_with(reference))
            })
            .collect()
    }

    fn label(&self) -> String {
        self.bench.projects[self.project].chosen.label()
    }

    fn finding(&self, case: &Case, message: &str) -> Finding {
        let (file, name) = (case.file.clone(), case.name.clone());
        Finding {
            id: case.id.clone(),
            file,
            name,
            ..self.unit_finding("", message)
        }
    }

    fn unit_finding(&self, path: &str, message: &str) -> Finding {
        let id = if path.is_empty() {
            self.label()
        } else {
            path.to_owned()
        };
        let (cause, details) = (cause_of(message), message.to_owned());
        Finding {
            project: self.label(),
            id,
            file: path.to_owned(),
            cause,
            details,
            ..Finding::default()
        }
    }
}

impl FullRuns {
    /// Whether the patch brought this case, and did not just make its file build.
    fn is_new(&self, case: &Case, patch: &Patch) -> bool {
        self.base.get(&case.id).is_none()
            && (self.base.build_failure(&case.file).is_none()
                || patch.adds_or_edits(&case.file, &case.name))
    }
}

/// A failure's first line. One that only announces what follows is nothing to go on, so it runs on.
fn cause_of(message: &str) -> String {
    match text::headline(message, LONGEST_CAUSE) {
        line if line.ends_with(':') => text::start(
            &Vec::from_iter(message.split_whitespace()).join(" "),
            LONGEST_CAUSE,
        ),
        line => line,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cause_that_ends_in_a_colon_runs_on() {
        assert_eq!(
            super::cause_of("not equal:\n\n  1 !== 2"),
            "not equal: 1 !== 2"
        );
        assert_eq!(super::cause_of("1 is not 2\n  at a.x:3"), "1 is not 2");
    }
}
