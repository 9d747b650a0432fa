//! Finds the command with which the project's CI, or else its own scripts, start the tests.

use patchproof_sdk::checks::TestCommand;
use patchproof_sdk::npm::Package;
use patchproof_sdk::path;

use super::scripts::{make_targets, trace_line};
use crate::call::{Call, quote, read_file, way};
use crate::commands::{Trace, trace};
use crate::github::{Job, events};
use crate::recipe::test_jobs;
use crate::target::Target;

const MAX_STARTS: usize = 3;

pub fn find(target: &Target, jobs: &[Job]) -> Option<TestCommand> {
    in_ci(target, jobs).or_else(|| in_scripts(target))
}

fn in_ci(target: &Target, jobs: &[Job]) -> Option<TestCommand> {
    let run = test_jobs(target, jobs).into_iter().next()?;
    let tests = run.tests(target);
    let first_test = tests.first()?.0;

    // The traces hold the same items as the run, in the same order.
    let mut item_count = 0;
    let traces = trace(target, events(run.variant).0);
    let test_trace = traces.into_iter().find(|trace| {
        item_count += trace.item_count;
        item_count > first_test
    })?;
    describe(target, &test_trace, &run.job.place)
}

fn in_scripts(target: &Target) -> Option<TestCommand> {
    let root = &target.root;
    let makefile = read_file(&path::join(root, "Makefile")).unwrap_or_default();
    let has_script = Package::read(root).script("test").is_some();
    let (file, line) = if target.toolchain == Some("node") && has_script {
        ("package.json", "npm test")
    } else if make_targets(&makefile).contains(&"test") {
        ("Makefile", "make test")
    } else {
        return None;
    };
    let traces = trace_line(target, line);
    describe(target, traces.first()?, &path::join(root, file))
}

fn describe(target: &Target, trace: &Trace, place: &str) -> Option<TestCommand> {
    let command = spell(target, trace.call.as_ref()?);
    let test_leaves = trace.leaves.iter().filter(|leaf| leaf.runs_tests);
    let mut starts: Vec<String> = test_leaves.map(|leaf| spell(target, &leaf.call)).collect();
    starts.retain(|start| !command.ends_with(start));
    starts.dedup();
    starts.truncate(MAX_STARTS);
    Some(TestCommand {
        command,
        starts,
        place: place.into(),
    })
}

/// Writes `call` as a line that starts in the project's folder.
fn spell(target: &Target, call: &Call) -> String {
    let mut call = call.clone();
    call.output = None;
    // A script's `"$@"` is an empty word if the script gets no arguments.
    call.words.retain(|word| !word.is_empty());
    match &call.folder {
        Some(folder) if *folder != target.root => {
            format!(
                "cd {} && {}",
                quote(&way(&target.root, folder)),
                call.line()
            )
        }
        _ => call.line(),
    }
}
