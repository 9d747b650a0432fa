//! Runs one check on one tree, without the network.

use std::time::Duration;

use anyhow::Result;

use crate::evidence::CheckRun;
use crate::plugin::types::checks::Check;
use crate::plugin::types::runner::{Helper, Places, Script};
use crate::skills::with_repository_root;
use crate::testbed::command::{CommandEnvironment, run_script};
use crate::testbed::progress::TestbedProgress;
use crate::testbed::state::Testbed;
use crate::testbed::test_process::clean_for_display;
use crate::testbed::tree_run::check_out_built;
use crate::text;
use crate::workspace::{Scratch, Tree};

const MAX_PROBLEM_BYTES: usize = 200;
const CHANGED_PATHS_FILE: &str = "changed-paths";
/// This stages the paths that the file `$2` lists in the repository `$1`, goes to its folder `$3`,
/// tries the probe `$4`, and then runs the check `$5`.
///
/// Without the staging, `git ls-files` would miss a new file, and `git diff` would never be empty.
const CHECK_SCRIPT: &str = r#"
    git -C "$1" update-index --add --remove --replace -z --stdin <"$2" >/dev/null 2>&1
    cd "$1/$3" || exit 1
    sh -c "$4" >/dev/null 2>&1 || exit 127
    exec sh -ec "$5""#;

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

    let places = testbed.places(project, &scratch);
    let script = check_script(request, &testbed.base, &places);
    let finished = run_script(testbed, project, "check", &script, &environment)?;

    let output = clean_for_display(finished.output.trim_end(), &places);
    Ok(match finished.status {
        Some(0) => CheckRun::Passed,
        // A shell ends with these if it cannot start a program.
        Some(126 | 127) => CheckRun::Unavailable {
            reason: "its tool is not installed".into(),
            output,
        },
        Some(_) => CheckRun::Failed { output },
        None => CheckRun::Unfinished {
            reason: "it ran out of time".into(),
        },
    })
}

fn check_script(request: &CheckRequest, base: &Tree, places: &Places) -> Script {
    let mut changed_paths = String::new();
    for path in base.changed_paths(request.tree) {
        changed_paths += &format!("{}\0", path.display());
    }

    let check = request.check;
    let probe = check.probe.as_deref().unwrap_or_default();
    let mut command = Vec::from(["sh", "-c", CHECK_SCRIPT, "sh"].map(String::from));
    command.push(places.tree.clone());
    command.push(format!("{}/{CHANGED_PATHS_FILE}", places.exchange));
    command.push(check.folder.clone());
    command.push(with_repository_root(probe, &places.tree));
    command.push(with_repository_root(&check.command, &places.tree));
    Script {
        helpers: vec![Helper {
            name: CHANGED_PATHS_FILE.into(),
            contents: changed_paths,
        }],
        commands: vec![command],
    }
}
