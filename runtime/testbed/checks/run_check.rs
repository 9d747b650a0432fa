//! Runs one check on one tree, without the network.

use std::time::Duration;

use anyhow::Result;

use crate::evidence::CheckRun;
use crate::plugin::types::checks::Check;
use crate::plugin::types::runner::Script;
use crate::skills::with_repository_root;
use crate::testbed::command::{CommandEnvironment, run_script};
use crate::testbed::outage::find_outage;
use crate::testbed::progress::TestbedProgress;
use crate::testbed::state::Testbed;
use crate::testbed::test_process::clean_for_display;
use crate::testbed::tree_run::check_out_built;
use crate::text;
use crate::workspace::{Scratch, Tree};

const MAX_PROBLEM_BYTES: usize = 200;
/// This goes to the folder `$1`, tries the probe `$2`, and then runs the check `$3`.
const CHECK_SCRIPT: &str =
    r#"cd "$1" || exit 1; sh -c "$2" >/dev/null 2>&1 || exit 127; exec sh -ec "$3""#;

/// One check of one project, on one tree.
pub(super) struct CheckRequest<'a> {
    pub project_index: usize,
    pub check: &'a Check,
    pub tree: &'a Tree,
    pub timeout: Duration,
}

/// Runs the check on a fresh checkout, so that what it writes reaches no later run. The only error
/// is an interruption.
pub(super) fn run_check(
    testbed: &mut Testbed,
    request: &CheckRequest,
    progress: &dyn Fn(TestbedProgress),
) -> Result<CheckRun> {
    let result = try_check(testbed, request, progress);
    testbed.sandbox.interrupt.check()?;
    Ok(result.unwrap_or_else(|error| CheckRun::Unfinished {
        reason: text::first_line(&format!("{error:#}"), MAX_PROBLEM_BYTES),
    }))
}

fn try_check(
    testbed: &mut Testbed,
    request: &CheckRequest,
    progress: &dyn Fn(TestbedProgress),
) -> Result<CheckRun> {
    check_out_built(testbed, request.project_index, request.tree, progress)?;

    let project = &testbed.projects[request.project_index];
    let scratch = Scratch::new()?;
    let mut environment = CommandEnvironment {
        services: Vec::new(),
        timeout: request.timeout,
        ..CommandEnvironment::offline(testbed, &[project], &scratch)
    };
    let variables = project.project_runner.commands.variables.clone();
    environment.grant.variables.extend(variables);

    let script = check_script(request.check, &project.repository_root);
    let finished = run_script(testbed, project, "check", &script, &environment)?;

    let places = testbed.places(project, &scratch);
    let output = clean_for_display(finished.output.trim_end(), &places);
    let unavailable = |reason: &str| CheckRun::Unavailable {
        reason: reason.into(),
        output: output.clone(),
    };
    Ok(match finished.status {
        Some(0) => CheckRun::Passed,
        // A shell ends with these if it cannot start a program.
        Some(126 | 127) => unavailable("its tool is not installed"),
        Some(_) if find_outage(&output).is_some() => unavailable("it needs the network"),
        Some(_) => CheckRun::Failed { output },
        None => CheckRun::Unfinished {
            reason: "it ran out of time".into(),
        },
    })
}

fn check_script(check: &Check, repository_root: &str) -> Script {
    let probe = check.probe.as_deref().unwrap_or_default();
    let mut command = Vec::from(["sh", "-c", CHECK_SCRIPT, "sh"].map(String::from));
    command.push(format!("{repository_root}/{}", check.folder));
    command.push(with_repository_root(probe, repository_root));
    command.push(with_repository_root(&check.command, repository_root));
    Script {
        helpers: Vec::new(),
        commands: vec![command],
    }
}
