//! Knows the ways in which the base can be set up, and remembers which one works best.
//!
//! A recipe from CI was written for another machine, so the plain one may do better here. And a
//! project that does not pin its dependencies may have stopped working with their newest versions,
//! but still work with those of the base commit's day. Comparing is slow, so the choice is cached.

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::installation::{DependencyDate, SetupChoice};
use super::state::Testbed;
use crate::digest;
use crate::skills::CiLines;

/// A server that could not be reached may be back soon, or may never be reachable from here.
const SECONDS_TO_KEEP_AFTER_OUTAGE: i64 = 60 * 60;

#[derive(Serialize, Deserialize)]
struct CachedChoice {
    choice: SetupChoice,
    /// The choice must be made again from this Unix time on.
    expiry_second: Option<i64>,
}

/// Returns whether installing as of the base's day could make a difference to any project.
pub(super) fn is_dating_possible(testbed: &Testbed) -> bool {
    if testbed.options.user_environment.is_some() {
        return false;
    }
    let mut projects = testbed.projects.iter();
    projects.any(|project| project.setup.datable && !project.runner_settings.custom_install)
}

/// Returns whether any project's recipe is another with `ci_lines` than with `other_lines`.
pub(super) fn do_recipes_differ(
    testbed: &Testbed,
    ci_lines: CiLines,
    other_lines: CiLines,
) -> bool {
    let mut recipes = testbed.runners().map(|runner| &runner.recipe);
    recipes.any(|recipe| recipe.with_ci_lines(ci_lines) != recipe.with_ci_lines(other_lines))
}

/// Returns the ways of setting up that could differ, in the order in which to try them if set-up
/// itself fails.
pub(super) fn choices_to_install(testbed: &Testbed) -> Vec<SetupChoice> {
    let mut dates = vec![DependencyDate::Today];
    if is_dating_possible(testbed) {
        dates.push(DependencyDate::BaseDay);
    }
    let has_ci_lines = do_recipes_differ(testbed, CiLines::All, CiLines::None);

    let mut choices = Vec::new();
    for date in dates {
        let choice = |ci_lines| SetupChoice { date, ci_lines };
        choices.push(choice(CiLines::All));
        choices.extend(has_ci_lines.then(|| choice(CiLines::None)));
    }
    choices
}

/// Returns the day as of which the dependencies are installed, or `None` if they are today's.
pub(super) fn installed_as_of(testbed: &Testbed) -> Option<String> {
    testbed.as_of(testbed.choice.date)
}

/// Returns the way that works best for these manifests and recipes, if that has been found out.
pub(super) fn cached_choice(testbed: &Testbed) -> Option<SetupChoice> {
    let read = |key: String| testbed.copy.read_note::<CachedChoice>(&key);
    // A choice that was made by a few tests does not speak for the whole suite.
    let mut cached = read(cache_key(testbed, false));
    if cached.is_none() && testbed.options.only_related_tests {
        cached = read(cache_key(testbed, true));
    }
    let cached = cached?;
    let is_valid = cached
        .expiry_second
        .is_none_or(|second| Timestamp::now().as_second() < second);
    is_valid.then_some(cached.choice)
}

/// Records the testbed's present way of setting up as the best, for later runs.
pub(super) fn cache_choice(testbed: &Testbed) -> Result<()> {
    let expiry_second = Timestamp::now().as_second() + SECONDS_TO_KEEP_AFTER_OUTAGE;
    let cached = CachedChoice {
        choice: testbed.choice,
        expiry_second: testbed.has_met_outage.then_some(expiry_second),
    };
    let key = cache_key(testbed, testbed.options.only_related_tests);
    testbed.copy.write_note(&key, &cached)
}

/// The key must not depend on the choice, so it has only what is known before one is made.
fn cache_key(testbed: &Testbed, only_related_tests: bool) -> String {
    let mut parts = vec![
        testbed.options.base_day.clone(),
        testbed.choice_inputs.clone(),
        only_related_tests.to_string(),
    ];
    for project in &testbed.projects {
        let runner = &project.project_runner;
        let facts = (
            &runner.settings,
            &runner.recipe,
            &runner.setup_runner.digest,
        );
        parts.push(format!("{facts:?}"));
    }
    digest::sha256_hex(parts)
}
