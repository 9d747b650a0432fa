//! Finds the checks that a project uses, and how its contributors start its tests.
//!
//! Each source gives calls, and `tools` turns the call of a known tool into a check.

mod pre_commit;
mod scripts;
mod settings;
mod test_command;
mod tools;

use patchproof_sdk::checks::{Check, Commands};

use crate::call::{Call, Doubt, is_within};
use crate::commands::trace;
use crate::github::{Job, events};
use crate::target::Target;

/// A job's matrix may run a check in only some of its entries.
const MAX_READ_VARIANTS: usize = 4;
const MAX_CHECKS: usize = 8;

/// Returns one check for each tool, from the strongest source that has it. The tools that
/// `known_commands` run are left out.
pub fn find(target: &Target, jobs: &[Job], known_commands: &[String]) -> Commands {
    let mut candidates = calls_in_ci(target, jobs);
    candidates.extend(scripts::calls(target));
    candidates.extend(pre_commit::calls(target));
    candidates.extend(settings::calls(target));

    let known_calls = known_commands
        .iter()
        .flat_map(|line| scripts::follow(target, line));
    let mut taken_names: Vec<&str> = known_calls
        .filter_map(|call| tools::name_of(target, &call))
        .collect();

    let mut checks: Vec<Check> = Vec::new();
    for (place, call) in candidates {
        if let Some(name) = tools::name_of(target, &call)
            && !taken_names.contains(&name)
            && is_repeatable(target, &call)
            && let Some(check) = tools::check_of(target, &call, &place)
        {
            taken_names.push(name);
            checks.push(check);
        }
    }
    checks.truncate(MAX_CHECKS);

    Commands {
        checks,
        tests: Vec::from_iter(test_command::find(target, jobs)),
        variables: tools::variables(target),
    }
}

/// Returns the calls of the jobs that must pass for an ordinary commit, each with its place.
fn calls_in_ci(target: &Target, jobs: &[Job]) -> Vec<(String, Call)> {
    let mut calls = Vec::new();
    for job in jobs.iter().filter(|job| job.is_routine) {
        let variants = job.variants.iter().filter(|variant| !variant.may_fail);
        for variant in variants.take(MAX_READ_VARIANTS) {
            let traces = trace(target, events(variant).0);
            let leaves = traces.into_iter().flat_map(|trace| trace.leaves);
            calls.extend(leaves.map(|leaf| (job.place.clone(), leaf.call)));
        }
    }
    calls
}

/// Tells whether `call` checks this project, and means the same without the commands around it.
fn is_repeatable(target: &Target, call: &Call) -> bool {
    let folder = call.folder.as_deref();
    let lacks_its_files = call.doubt == Some(Doubt::Pipeline) && call.operands().is_empty();
    folder.is_some_and(|folder| is_within(folder, &target.root))
        && call.is_known()
        && !call.may_fail
        && !lacks_its_files
}
