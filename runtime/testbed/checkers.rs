//! Runs the projects' checkers, which are their formatters and type checkers, on changed files.

use std::path::PathBuf;

use anyhow::Result;

use super::command::{CommandEnvironment, run_script};
use super::project::Project;
use super::state::Testbed;
use crate::evidence::CheckObservations;
use crate::plugin::types::runner::Script;
use crate::skills::ProjectSettings;
use crate::text;
use crate::workspace::Scratch;

const MAX_OUTPUT_BYTES: usize = 3000;

/// Runs one kind of checker in each project that has one, on the project's sources among `files`.
/// Returns a message for each checker that failed.
///
/// `checker_setting` picks the checker from a project's settings. A checker that is among
/// `finished_checks` does not run again.
pub fn run_checker(
    testbed: &Testbed,
    checker_setting: fn(&ProjectSettings) -> Option<&str>,
    files: &[PathBuf],
    finished_checks: &[CheckObservations],
    scratch: &Scratch,
) -> Result<Vec<String>> {
    let mut failure_messages = Vec::new();
    for project in &testbed.projects {
        let Some(checker) = checker_setting(project.user_settings()) else {
            continue;
        };
        let command = project.skill().checker_command(checker);
        let arguments = source_arguments(testbed, project, files);
        let has_run = |check: &CheckObservations| {
            let is_same = check.name == checker || check.command == command;
            let has_results = check.after.problem().is_none()
                && check
                    .base
                    .as_ref()
                    .is_some_and(|base| base.problem().is_none());
            is_same && has_results && check.project == project.label()
        };
        if arguments.is_empty() || finished_checks.iter().any(has_run) {
            continue;
        }

        let script = checker_script(command, arguments);
        let command_environment = CommandEnvironment::offline(testbed, &[project], scratch);
        let finished = run_script(testbed, project, "check", &script, &command_environment)?;
        if finished.status != Some(0) {
            let output = text::truncate_middle(finished.output.trim(), MAX_OUTPUT_BYTES);
            failure_messages.push(format!("`{checker}` failed:\n{output}"));
        }
    }
    Ok(failure_messages)
}

/// Returns those of `files` that are existing sources of `project`, relative to its folder. Each
/// starts with `./`, so that no file name can be taken for an option.
fn source_arguments(testbed: &Testbed, project: &Project, files: &[PathBuf]) -> Vec<String> {
    files
        .iter()
        .filter(|file| project.owns_source(file) && !testbed.copy.files().is_absent(file))
        .filter_map(|file| file.strip_prefix(project.root()).ok())
        .map(|file| format!("./{}", file.display()))
        .collect()
}

/// Returns a script that runs `command` in a shell. A bare program gets the files as its arguments.
/// A longer command gets them only where it says `{files}`.
fn checker_script(command: &str, files: Vec<String>) -> Script {
    let shell_line = if command.contains(' ') {
        command.replace("{files}", r#""$@""#)
    } else {
        format!(r#"{command} "$@""#)
    };

    let mut shell_command = vec!["sh".into(), "-c".into(), shell_line, "sh".into()];
    shell_command.extend(files);
    Script {
        helpers: Vec::new(),
        commands: vec![shell_command],
    }
}
