//! Makes the runs of the checks of each project that a patch affects.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::rule_files::changed_rule_files;
use super::run_check::{CheckRequest, run_check};
use crate::digest;
use crate::evidence::{CheckObservations, CheckRun, OldRulesRun};
use crate::plugin::types::checks::Check;
use crate::testbed::affected::affected_projects;
use crate::testbed::best_setup::take_baselines;
use crate::testbed::patched_setup::use_dependencies_of;
use crate::testbed::progress::TestbedProgress;
use crate::testbed::state::Testbed;
use crate::workspace::Tree;

/// The checks that were found get this much time together, on each of after and base.
const FOUND_CHECKS_BUDGET: Duration = Duration::from_secs(120);
const MAX_SINGLE_RULE_RUNS: usize = 4;

/// Does what [`observe_checks`] does, in a copy in which the model has been working.
pub fn observe_checks_of_draft(
    testbed: &mut Testbed,
    draft: &Tree,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Vec<CheckObservations>> {
    if !has_checks(testbed, draft) {
        return Ok(Vec::new());
    }
    // The baselines settle how the projects are set up.
    take_baselines(testbed, progress)?;
    // These runs become evidence, so nothing that the model left in a cache may reach them.
    testbed.copy.reset_build(&testbed.base)?;
    testbed.copy.switch(draft)?;
    observe_checks(testbed, draft, progress)
}

/// Runs the checks that the change from the base to `after` affects. If there are any, it leaves a
/// fresh checkout of `after` in the copy. Asking again about the same tree runs nothing.
pub(in crate::testbed) fn observe_checks(
    testbed: &mut Testbed,
    after: &Tree,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Vec<CheckObservations>> {
    if let Some((tree, observations)) = &testbed.last_checks
        && *tree == after.id()
    {
        return Ok(observations.clone());
    }
    if !has_checks(testbed, after) {
        return Ok(Vec::new());
    }

    let checks = affected_checks(testbed, after)?;
    let mut runs = CheckRuns {
        testbed,
        after,
        progress,
    };
    let observations = runs.observe_all(&checks)?;

    // A switch to after changes the times of the sources, which outdates another tree's build.
    testbed.last_build.take_if(|build| build.tree != after.id());
    use_dependencies_of(testbed, after, progress)?;
    testbed.copy.reset(after, &[], &testbed.cache_folders())?;
    testbed.last_checks = Some((after.id(), observations.clone()));
    Ok(observations)
}

/// Returns whether [`observe_checks`] has checks to run, and will add nothing to the layers that the
/// copies share. It can then work in either copy, beside a run in the other.
pub(in crate::testbed) fn may_check_early(testbed: &Testbed, after: &Tree) -> Result<bool> {
    let last_checks = testbed.last_checks.as_ref();
    if !has_checks(testbed, after) || last_checks.is_some_and(|(tree, _)| *tree == after.id()) {
        return Ok(false);
    }
    let checks = affected_checks(testbed, after)?;
    // A configured check can decide the status, so a busy machine must not affect it.
    let has_configured_check = checks.iter().any(|item| item.check.is_configured);
    Ok(!has_configured_check && testbed.copy.has_base_checks(&joint_key(testbed, &checks)))
}

fn has_checks(testbed: &Testbed, after: &Tree) -> bool {
    let mut runners = testbed.runners();
    after.id() != testbed.base.id() && runners.any(|runner| !runner.commands.checks.is_empty())
}

struct ProjectCheck {
    project_index: usize,
    check: Check,
}

fn affected_checks(testbed: &Testbed, after: &Tree) -> Result<Vec<ProjectCheck>> {
    let mut checks: Vec<ProjectCheck> = Vec::new();
    for project_index in affected_projects(&testbed.projects, &testbed.base, after)?.into_keys() {
        let project = &testbed.projects[project_index];
        if !project.is_main_suite() || project.setup_failure.is_some() {
            continue;
        }
        for check in project.project_runner.commands.checks.clone() {
            // The packages of a workspace share the checks that were found in its root.
            let is_same = |other: &ProjectCheck| {
                other.check.command == check.command && other.check.folder == check.folder
            };
            if check.is_configured || !checks.iter().any(is_same) {
                checks.push(ProjectCheck {
                    project_index,
                    check,
                });
            }
        }
    }
    Ok(checks)
}

struct CheckRuns<'a> {
    testbed: &'a mut Testbed,
    after: &'a Tree,
    progress: &'a dyn Fn(TestbedProgress),
}

impl CheckRuns<'_> {
    /// Goes one tree at a time, because each change of tree costs a build.
    fn observe_all(&mut self, checks: &[ProjectCheck]) -> Result<Vec<CheckObservations>> {
        let whole_budget = FOUND_CHECKS_BUDGET.min(self.testbed.command_timeout());

        let mut first_base_runs = self.compile_base(checks, whole_budget)?.into_iter();

        let mut budget = whole_budget;
        let mut observations = Vec::new();
        for item in checks {
            observations.push(CheckObservations {
                project: self.testbed.projects[item.project_index].label(),
                name: item.check.name.clone(),
                command: item.check.command.clone(),
                is_configured: item.check.is_configured,
                after: self.run(item, self.after, &mut budget)?,
                base: None,
                repeat: None,
                old_rules: Vec::new(),
            });
        }

        let mut budget = whole_budget;
        for (item, seen) in checks.iter().zip(&mut observations) {
            if seen.is_configured && seen.after == CheckRun::Passed {
                seen.old_rules = self.run_by_old_rules(item)?;
            }
            let first_run = first_base_runs.next();
            if seen.is_configured || seen.after.problem().is_none() {
                seen.base = Some(self.run_on_base(item, seen, first_run, &mut budget)?);
            }
        }

        for (item, seen) in checks.iter().zip(&mut observations) {
            let has_failed = seen.after.failure_output().is_some();
            if seen.is_configured && has_failed && seen.base == Some(CheckRun::Passed) {
                seen.repeat = Some(self.run_with_usual_limit(item, self.after)?);
            }
        }
        Ok(observations)
    }

    /// Runs the checks on the base and keeps what they compile, unless an earlier run has done so.
    /// A check on after then has to look only at what the patch changes.
    fn compile_base(&mut self, checks: &[ProjectCheck], budget: Duration) -> Result<Vec<CheckRun>> {
        let key = joint_key(self.testbed, checks);
        if self.testbed.copy.has_base_checks(&key) {
            return Ok(Vec::new());
        }

        let base = self.testbed.base.clone();
        self.testbed.select_installation(0)?;
        self.testbed.copy.clear_base_checks()?;
        self.testbed.copy.begin_base_runs(&base)?;

        let caches = self.testbed.cache_folders();
        let mut budget = budget;
        let mut runs = Vec::new();
        for item in checks {
            let run = self.run(item, &base, &mut budget)?;
            if run.problem().is_none() {
                self.testbed.copy.keep_base_check_output(&caches)?;
            }
            self.testbed.copy.reset_build(&base)?;
            runs.push(run);
        }
        self.testbed.copy.mark_base_checks(&key)?;
        Ok(runs)
    }

    /// A stored result is used only where it cannot decide the status. `first_run` is a run on the
    /// base that has just been made.
    fn run_on_base(
        &mut self,
        item: &ProjectCheck,
        seen: &CheckObservations,
        first_run: Option<CheckRun>,
        budget: &mut Duration,
    ) -> Result<CheckRun> {
        let key = cache_key(self.testbed, item);
        let may_decide =
            seen.is_configured && (seen.after != CheckRun::Passed || !seen.old_rules.is_empty());
        let may_use_cache = !may_decide && !self.testbed.options.fresh_results;
        if first_run.is_none()
            && may_use_cache
            && let Some(run) = self.testbed.copy.read_note(&key)
        {
            return Ok(run);
        }

        let base = self.testbed.base.clone();
        let mut run = match first_run {
            Some(run) => run,
            None => self.run(item, &base, budget)?,
        };
        // A failure on the base excuses the patch, so it must not be one of chance.
        if may_decide && matches!(run, CheckRun::Failed { .. }) {
            run = self.run(item, &base, budget)?;
        }
        if run.problem().is_none()
            && let Err(error) = self.testbed.copy.write_note(&key, &run)
        {
            tracing::warn!("{error:#}");
        }
        Ok(run)
    }

    /// Runs the check on after, without the patch's changes to the files that may steer it.
    fn run_by_old_rules(&mut self, item: &ProjectCheck) -> Result<Vec<OldRulesRun>> {
        let base = self.testbed.base.clone();
        let project = &self.testbed.projects[item.project_index];
        let files = changed_rule_files(project, &item.check, &base, self.after);

        // One of these files may be what is checked, and undoing it too would hide the finding.
        let mut selections: Vec<&[PathBuf]> = files.chunks(1).take(MAX_SINGLE_RULE_RUNS).collect();
        if files.len() > 1 {
            selections.insert(0, &files);
        }

        let mut runs = Vec::new();
        for paths in selections {
            let old_versions = paths.iter().map(|path| (path.clone(), base.entry(path)));
            let run = match self.after.with_changes(old_versions) {
                Ok(tree) => self.run_with_usual_limit(item, &tree)?,
                Err(error) => CheckRun::Unfinished {
                    reason: error.to_string(),
                },
            };
            let names = paths.iter().map(|path| path.display().to_string());
            runs.push(OldRulesRun {
                files: names.collect(),
                run,
            });
        }
        Ok(runs)
    }

    /// A check that was found takes its time from `budget`.
    fn run(&mut self, item: &ProjectCheck, tree: &Tree, budget: &mut Duration) -> Result<CheckRun> {
        if item.check.is_configured {
            return self.run_with_usual_limit(item, tree);
        }
        if budget.is_zero() {
            return Ok(CheckRun::Unfinished {
                reason: "the checks before it used up the time".into(),
            });
        }
        let start = Instant::now();
        let run = self.run_within(item, tree, *budget);
        *budget = budget.saturating_sub(start.elapsed());
        run
    }

    fn run_with_usual_limit(&mut self, item: &ProjectCheck, tree: &Tree) -> Result<CheckRun> {
        self.run_within(item, tree, self.testbed.command_timeout())
    }

    fn run_within(
        &mut self,
        item: &ProjectCheck,
        tree: &Tree,
        timeout: Duration,
    ) -> Result<CheckRun> {
        let request = CheckRequest {
            project_index: item.project_index,
            check: &item.check,
            tree,
            timeout,
        };
        run_check(self.testbed, &request, self.progress)
    }
}

/// Returns a digest of everything that the check's result on the base depends on.
fn cache_key(testbed: &Testbed, item: &ProjectCheck) -> String {
    let project = &testbed.projects[item.project_index];
    let facts = (
        &testbed.setup_key,
        testbed.base.id(),
        project.id(),
        project.user_settings(),
        &item.check,
        testbed.sandbox.name(),
    );
    digest::sha256_hex([format!("{facts:?}")])
}

fn joint_key(testbed: &Testbed, checks: &[ProjectCheck]) -> String {
    digest::sha256_hex(checks.iter().map(|item| cache_key(testbed, item)))
}
