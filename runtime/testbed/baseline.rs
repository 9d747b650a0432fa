//! The whole suite on the base commit. It is kept for later runs, and it decides whether today's
//! dependencies will do.

use anyhow::Result;

use super::rerun::Trial;
use super::suite::Suite;
use super::{Progress, Testbed};
use crate::failure::Kind;
use crate::plugin::contract::Selection;
use crate::workspace::Scratch;
use crate::{digest, text};

/// With at least this many failures, and one test in twenty, the base counts as broken.
const FEW_FAILURES: usize = 5;

impl Testbed {
    /// Leaves the base in the copy. Does nothing that it has done before.
    pub fn take_baselines(&mut self, progress: &dyn Fn(Progress)) -> Result<()> {
        let (passed, healthy) = self.run_baselines(progress)?;
        if healthy
            || !self.is_datable()
            || self.installed_from.id() != self.base.id()
            || self.remembered_dating().is_some()
        {
            return Ok(());
        }
        let dated = self
            .install(true, progress)
            .and_then(|()| self.run_baselines(progress));
        self.sandbox.interrupt.check()?;
        if let Err(error) = &dated {
            tracing::debug!("set-up as of the base's day failed: {error:#}");
        }
        let better = dated.is_ok_and(|(dated, _)| dated > passed);
        if !better {
            self.install(false, progress)?;
            self.run_baselines(progress)?;
        }
        self.remember_dating(better)
    }

    /// As [`Self::take_baselines`], but trusts no earlier run's results.
    pub fn take_fresh_baselines(&mut self, progress: &dyn Fn(Progress)) -> Result<()> {
        self.fresh = true;
        self.take_baselines(progress)
    }

    /// Fails if a lone project's tests do not even finish, so that a run can stop before it spends more.
    pub fn check_baselines(&self) -> Result<()> {
        if let [only] = &self.projects[..]
            && let Some(Suite {
                unfinished: Some(problem),
                too_slow: false,
                ..
            }) = &only.baseline
        {
            return Err(base_does_not_work(&only.chosen.label(), problem));
        }
        Ok(())
    }

    /// How many tests pass in all, and whether every project looks well.
    fn run_baselines(&mut self, progress: &dyn Fn(Progress)) -> Result<(usize, bool)> {
        let (mut passed, mut healthy) = (0, true);
        for at in 0..self.projects.len() {
            if self.projects[at].baseline.is_none() && self.projects[at].unavailable.is_none() {
                self.projects[at].baseline = Some(self.baseline(at, progress)?);
            }
            if let Some(base) = &self.projects[at].baseline {
                let counts = base.counts();
                let ailing = counts.unbuilt > 0
                    || counts.failed >= FEW_FAILURES.max(base.cases().len() / 20);
                healthy &= !ailing && (base.unfinished.is_none() || base.too_slow);
                passed += counts.passed;
            }
        }
        Ok((passed, healthy))
    }

    fn baseline(&mut self, at: usize, progress: &dyn Fn(Progress)) -> Result<Suite> {
        let (chosen, timeout) = (&self.projects[at].chosen, self.options.timeout);
        let sandbox = (self.sandbox.name(), self.sandbox.allows_network());
        // The id is the same whether or not submodules and a partial clone's files were to be had.
        let base = (self.base.id(), self.base.files().len());
        let facts = (
            &self.setup_key,
            base,
            chosen.label(),
            &chosen.runner.digest,
            &chosen.wishes,
            sandbox,
            timeout,
        );
        let (key, project) = (digest::of([format!("{facts:?}")]), chosen.label());
        // The user's own environment can change without our knowing.
        let (suite, scope) = match self
            .copy
            .note::<Suite>(&key)
            .filter(|_| !self.fresh && self.options.environment.is_none())
        {
            Some(known) => (known, "all tests, from an earlier run"),
            None => {
                let (base, scratch) = (self.base.clone(), Scratch::new()?);
                self.copy.reset_build(&base)?;
                self.copy.switch(&base)?;
                let suite = self.run_suite(
                    &Trial {
                        project: &self.projects[at],
                        tree: &base,
                        scratch: &scratch,
                        timeout,
                    },
                    Selection::All,
                )?;
                self.copy.switch(&base)?;
                if suite.unfinished.is_none() || suite.too_slow {
                    self.copy.keep_note(&key, &suite)?;
                }
                (suite, "all tests")
            }
        };
        progress(Progress::Tested {
            project,
            tree: "base".into(),
            scope: scope.into(),
            counts: suite.counts(),
            seconds: suite.seconds,
        });
        Ok(suite)
    }
}

pub(super) fn base_does_not_work(project: &str, problem: &str) -> anyhow::Error {
    Kind::Outside.error(
        format!("the tests in {project} do not run on the base commit: {}", text::ends(problem, 2500)),
        "This is not the patch's fault. See `patchproof test`, and mend it with `setup`, `test_args` or `runner` in \
         patchproof.toml, or raise SANDBOX_TIMEOUT.",
    )
}
