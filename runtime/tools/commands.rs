//! Runs commands and tests for the model and for plugins, and keeps or undoes what they changed.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::answer::{Answer, CallFinding, to_answer};
use super::new_files::{self, NewFiles};
use super::work_area::{EDIT_BEFORE_PLAN, WorkArea};
use crate::evidence::{self, Suite};
use crate::sandbox::JobOutcome;
use crate::skills::Skill;
use crate::testbed;
use crate::text;
use crate::workspace::ConfinedFolder;

/// This starts the note on a command's new files.
pub const LEFT_OUT_NOTE: &str = "New, and not in the patch unless finish_step's `keep` names them:";

const MAX_SHELL_OUTPUT_BYTES: usize = 10_000;
/// How many changes to protected paths or submodules are explained after one command.
const MAX_REFUSAL_NOTES: usize = 5;
const MAX_PATH_LIST_BYTES: usize = 1000;

/// A command to run in the sandbox, in the repository's root.
pub struct ToolCommand<'a> {
    /// The program, followed by its arguments.
    pub words: Vec<String>,
    /// The plugin that asks for the command, whose toolchain is made available to it.
    pub plugin: Option<&'a Skill>,
    pub max_output_bytes: usize,
    /// Whether changes to tracked files join the patch. Otherwise they are undone.
    pub may_edit: bool,
}

/// The result of a [`ToolCommand`].
pub struct CommandOutcome {
    pub finished: JobOutcome,
    /// Sentences that tell the model what became of the files that the command changed.
    pub notes: Vec<String>,
}

/// Runs a line of shell, for `run_command`.
pub fn run_shell_line(area: &mut WorkArea, line: &str, may_edit: bool) -> Result<Answer> {
    let shell = if Path::new("/bin/bash").exists() {
        "/bin/bash"
    } else {
        "/bin/sh"
    };
    let command = ToolCommand {
        words: vec![shell.into(), "-c".into(), line.into()],
        plugin: None,
        max_output_bytes: MAX_SHELL_OUTPUT_BYTES,
        may_edit,
    };
    let outcome = run_command(area, command)?;
    if let Ok(outcome) = &outcome {
        area.findings.push(match outcome.finished.status {
            Some(0) => CallFinding::Passed,
            _ => CallFinding::Failed,
        });
    }
    Ok(outcome.map(describe_outcome))
}

fn describe_outcome(outcome: CommandOutcome) -> String {
    let ending = match outcome.finished.status {
        Some(status) => format!("exit status {status}"),
        None => "stopped at the time limit".to_owned(),
    };

    let mut parts = vec![ending, outcome.finished.output.trim_end().to_owned()];
    parts.extend(outcome.notes);
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// Runs a command, and then takes its changes into the patch or undoes them.
///
/// The inner error tells the model that the dependencies which its patch names do not install.
pub fn run_command(
    area: &mut WorkArea,
    command: ToolCommand,
) -> Result<Result<CommandOutcome, String>> {
    if let Err(problem) = install_new_dependencies(area)? {
        return Ok(Err(problem));
    }

    let testbed = area.testbed.wait(area.progress)?;
    // What a plugin's commands write can join the patch only if the plugin may edit.
    let can_add_files = command.plugin.is_none() || command.may_edit;
    let inventory = can_add_files.then(|| area.draft.inventory(&testbed.copy));
    let finished = testbed::run_command(
        testbed,
        command.words,
        command.plugin,
        area.scratch,
        command.max_output_bytes,
    )?;

    let new_files = match &inventory {
        Some(before) => new_files::sort_out(
            area.draft,
            area.base,
            &mut testbed.copy,
            before,
            command.may_edit,
        )?,
        None => NewFiles::default(),
    };

    let mut notes = Vec::new();
    if command.may_edit {
        let previous_tree = area.draft.tree.clone();
        let mut refusals = new_files.refusals;
        refusals.extend(area.draft.absorb_changes(&mut testbed.copy)?);
        notes.extend(refusals.into_iter().take(MAX_REFUSAL_NOTES));

        let changed_paths = previous_tree.changed_paths(&area.draft.tree);
        if let Some(paths) = list_paths(&changed_paths) {
            notes.push(format!("This changed the patch, in: {paths}"));
        }
    } else {
        let undone_paths = area.draft.discard_changes(&mut testbed.copy)?;
        if let Some(paths) = list_paths(&undone_paths) {
            notes.push(format!("{EDIT_BEFORE_PLAN} Undone: {paths}"));
        }
    }
    if let Some(paths) = list_paths(&new_files.left_out) {
        notes.push(format!("{LEFT_OUT_NOTE} {paths}"));
        area.findings.push(CallFinding::LeftOutFiles);
    }
    Ok(Ok(CommandOutcome { finished, notes }))
}

/// Joins `paths` with commas, or returns `None` if there are none.
pub fn list_paths(paths: &[PathBuf]) -> Option<String> {
    if paths.is_empty() {
        return None;
    }
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    Some(text::truncate(&names.join(", "), MAX_PATH_LIST_BYTES))
}

/// Runs the tests in `paths`, or all tests if it is empty, for `run_tests`.
pub fn run_tests(area: &mut WorkArea, paths: &[String], test_name: Option<&str>) -> Result<Answer> {
    let real_paths = match resolve_existing(area.files, paths) {
        Ok(real_paths) => real_paths,
        Err(error) => return Ok(to_answer(Err(error))),
    };
    if real_paths.is_empty() && test_name.is_some() {
        return Ok(Err("`name` needs `files`.".into()));
    }
    if let Err(problem) = install_new_dependencies(area)? {
        return Ok(Err(problem));
    }

    let testbed = area.testbed.wait(area.progress)?;
    let results = testbed::run_tests(testbed, &area.draft.tree, &real_paths, test_name)?;

    let has_several_projects = results.len() > 1;
    let mut reports = Vec::new();
    let mut finding = CallFinding::Passed;
    for (runner, suite) in &results {
        let baseline = testbed::baseline_of(testbed, runner);
        finding = finding.max(judge_test_run(suite, baseline));
        if has_several_projects {
            let name = runner.label_with_suite();
            reports.push(format!("{name}: {}", evidence::suite_text(suite)));
        } else {
            reports.push(evidence::suite_text(suite));
        }
    }

    // What tests write is a by-product and never joins the patch, even in a tracked file.
    area.draft.discard_changes(&mut testbed.copy)?;

    if reports.is_empty() {
        return Ok(Err("No project holds those files.".into()));
    }
    area.findings.push(finding);
    Ok(Ok(reports.join("\n")))
}

/// Compares the model's test run with the base's. A failure that the base has too is none.
fn judge_test_run(suite: &Suite, baseline: Option<&Suite>) -> CallFinding {
    let no_results = Suite::default();
    let baseline = baseline.unwrap_or(&no_results);

    let mut finding = CallFinding::Passed;
    for case in suite.failed_cases() {
        if baseline.has_passed(&case.id) {
            return CallFinding::BrokeTests;
        } else if !baseline.has_failed(&case.id) {
            finding = CallFinding::Failed;
        }
    }

    let mut build_failures = suite.build_failures.iter();
    if build_failures.any(|failure| baseline.build_failure(&failure.path).is_none()) {
        return CallFinding::BrokeTests;
    }
    if suite.unfinished.is_some() || suite.cases().is_empty() {
        return CallFinding::Failed;
    }
    finding
}

/// Resolves each of `paths` to a path from the repository's root, and checks that it exists.
fn resolve_existing(files: &ConfinedFolder, paths: &[String]) -> Result<Vec<String>> {
    let mut real_paths = Vec::new();
    for path in paths {
        let real_path = files.resolve(path)?;
        // The root resolves to the empty path, which can be looked up only as `.`.
        let is_absent = files.is_absent(&Path::new(".").join(&real_path));
        ensure!(!is_absent, "{path} does not exist");
        real_paths.push(real_path.to_string_lossy().into_owned());
    }
    Ok(real_paths)
}

/// Runs each project's formatter on the files that the patch changes. Returns the output of those
/// that failed.
pub fn format(area: &mut WorkArea) -> Result<Vec<String>> {
    let testbed = area.testbed.wait(area.progress)?;
    let changed_paths = area.base.changed_paths(&area.draft.tree);

    let failures = testbed::run_checker(
        testbed,
        |settings| settings.formatter.as_deref(),
        &changed_paths,
        &[],
        area.scratch,
    )?;
    // A formatter may rewrite the whole project, which would bloat the patch.
    area.draft
        .absorb_changes_to(&mut testbed.copy, &changed_paths)?;
    area.draft.discard_changes(&mut testbed.copy)?;
    Ok(failures)
}

/// Runs each project's checks, and its type checker on the files that the patch changes. Returns
/// what the checks newly report, and the output of the type checkers that failed.
pub fn check(area: &mut WorkArea) -> Result<Vec<String>> {
    let testbed = area.testbed.wait(area.progress)?;
    let changed_paths = area.base.changed_paths(&area.draft.tree);

    let checks = testbed::observe_checks_of_draft(testbed, &area.draft.tree, area.progress)?;
    let mut failures = evidence::check_feedback(&checks);
    failures.extend(testbed::run_checker(
        testbed,
        |settings| settings.type_checker.as_deref(),
        &changed_paths,
        &checks,
        area.scratch,
    )?);
    area.draft.discard_changes(&mut testbed.copy)?;
    Ok(failures)
}

/// Installs the dependencies again if the patch changed a manifest and the user allows that.
///
/// A manifest that does not install is the model's mistake to fix, so that is the inner error. Only
/// an interruption or a failed baseline ends the run.
fn install_new_dependencies(area: &mut WorkArea) -> Result<Result<(), String>> {
    let testbed = area.testbed.wait(area.progress)?;
    let install_result =
        testbed::install_new_dependencies(testbed, &area.draft.tree, area.progress);
    testbed.sandbox.interrupt.check()?;
    Ok(install_result.map_err(|error| format!("{error:#}")))
}
