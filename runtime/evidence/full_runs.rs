//! Settles the two runs that everything else rests on: the whole scope on base, and on after.

use super::base_health::fatal_build_failure;
use super::cached_base::{CacheAction, cache_action};
use super::comparison::Comparison;
use super::observations::Observations;
use super::patch::PatchFacts;
use super::request::{Purpose, RunRequest, TestSelection, TreeKind};
use super::suite::Suite;

/// How far the full runs have got.
pub(super) enum FullRuns<'a> {
    /// This run has to be made first.
    Need(RunRequest),
    /// The tests do not run on the base, for this reason.
    UnusableBase(&'a str),
    /// The tests finished on the base, and not on after.
    Unfinished {
        base: &'a Suite,
        after: &'a Suite,
        problem: &'a str,
        /// This is true if nothing seems wrong with them but a lack of time.
        too_slow: bool,
    },
    Finished(Box<Comparison<'a>>),
}

pub(super) fn full_runs<'a>(patch: &'a PatchFacts, observations: &'a Observations) -> FullRuns<'a> {
    let need = |tree, selection, purpose| {
        FullRuns::Need(RunRequest {
            tree,
            selection,
            purpose,
            timeout: observations.time_limit,
        })
    };

    let related = || TestSelection::Files(observations.related_files.clone());

    let Some(base_run) = observations.full_base_run() else {
        let scope = if observations.is_scope_chosen {
            related()
        } else {
            TestSelection::All
        };
        return need(TreeKind::Base, scope, Purpose::Full);
    };
    let base = &base_run.suite;
    let scope = &base_run.request.selection;
    let after_run = observations.full_after_run();

    if let Some(problem) = &base.unfinished {
        // Once after has run in full, a narrower scope would hide what was seen there.
        let can_narrow = *scope == TestSelection::All
            && after_run.is_none()
            && !observations.related_files.is_empty();
        if base.too_slow && can_narrow {
            return need(TreeKind::Base, related(), Purpose::Full);
        }
        return FullRuns::UnusableBase(problem);
    }

    let Some(after_run) = after_run else {
        return need(TreeKind::After, scope.clone(), Purpose::Full);
    };
    let after = &after_run.suite;
    let replace_cache = || need(TreeKind::Base, scope.clone(), Purpose::ReplaceCache);
    let is_cached = base.is_cached && base_run.request.purpose == Purpose::Full;

    if let Some(failure) = fatal_build_failure(base, after) {
        return if is_cached {
            replace_cache()
        } else {
            FullRuns::UnusableBase(&failure.message)
        };
    }

    if let Some(problem) = &after.unfinished {
        if is_cached && !after.ran_out_of_time() {
            return replace_cache();
        }
        return FullRuns::Unfinished {
            base,
            after,
            problem,
            too_slow: lacks_only_time(observations, base, after),
        };
    }

    let comparison = Comparison::new(patch, observations, base_run, after_run);
    if is_cached {
        match cache_action(&comparison) {
            CacheAction::Use => {}
            CacheAction::Check(tests) => return need(TreeKind::Base, tests, Purpose::CheckCache),
            CacheAction::Replace => return replace_cache(),
        }
    }
    FullRuns::Finished(Box::new(comparison))
}

/// Returns whether `after` was stopped at its deadline with no sign that anything had hung.
fn lacks_only_time(observations: &Observations, base: &Suite, after: &Suite) -> bool {
    // Some runners report only at their end. Their silence means a hang only if the base left
    // plenty of time to spare.
    let was_base_near_limit = base.seconds > observations.time_limit.as_secs_f64() / 2.0;
    after.ran_out_of_time() || (after.too_slow && !after.has_stalled && was_base_near_limit)
}
