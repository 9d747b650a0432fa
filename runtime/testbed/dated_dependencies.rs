//! Keeps track of which day's dependencies a repository needs.
//!
//! A project that does not pin its dependencies may have stopped working with their newest
//! versions. Set-up can then install the versions that were current on the day of the base commit.
//! Finding out which works better is slow, so the choice is cached.

use anyhow::Result;

use super::installation::DependencyDate;
use super::state::Testbed;
use crate::digest;

/// Returns whether installing as of the base's day could make a difference to any project.
pub(super) fn is_dating_possible(testbed: &Testbed) -> bool {
    if testbed.options.user_environment.is_some() {
        return false;
    }
    let mut projects = testbed.projects.iter();
    projects.any(|project| project.setup.datable && !project.runner_settings.custom_install)
}

/// Returns the day as of which the dependencies are installed, or `None` if they are today's.
pub(super) fn installed_as_of(testbed: &Testbed) -> Option<String> {
    testbed
        .projects
        .iter()
        .filter(|project| project.setup.datable)
        .find_map(|project| project.runner_settings.as_of.clone())
}

/// Returns the date that works better for these manifests, if both have been tried before.
pub(super) fn cached_date(testbed: &Testbed) -> Option<DependencyDate> {
    let is_base_day: bool = testbed.copy.read_note(&cache_key(testbed))?;
    if is_base_day {
        Some(DependencyDate::BaseDay)
    } else {
        Some(DependencyDate::Today)
    }
}

/// Records the date that works better, for later runs.
pub(super) fn cache_date(testbed: &Testbed, date: DependencyDate) -> Result<()> {
    let is_base_day = date == DependencyDate::BaseDay;
    testbed.copy.write_note(&cache_key(testbed), &is_base_day)
}

fn cache_key(testbed: &Testbed) -> String {
    let mut parts = Vec::new();
    for project in &testbed.projects {
        let facts = (
            project.describe_setup_inputs(&testbed.base),
            project.user_settings(),
            &project.project_runner.setup_runner.digest,
        );
        parts.push(format!("{facts:?}"));
    }
    parts.push(testbed.options.base_day.clone());
    digest::sha256_hex(parts)
}
