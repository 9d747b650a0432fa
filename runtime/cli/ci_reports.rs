//! Hands the result of `verify` to a CI service: as files, or to the workflow that it runs in.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::process::Process;
use super::terminal::{Terminal, Tone};
use crate::commands::Verification;
use crate::failure::FailureKind;
use crate::publishing;
use crate::skills::HostEnvironment;

#[derive(Args)]
pub struct ReportFlags {
    /// Write the report as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the annotations that no check run has taken, as commands for a GitHub workflow
    #[arg(long, value_name = "FILE")]
    annotations: Option<PathBuf>,
}

impl ReportFlags {
    /// Creates the files' folders, so that a wrong path is found before the tests run. Returns the
    /// files' absolute paths.
    pub fn prepare_files(&self, process: &Process) -> Result<Vec<PathBuf>> {
        let files = [&self.markdown, &self.junit, &self.annotations];
        let mut paths = Vec::new();
        for file in files.into_iter().flatten() {
            let path = process.current_folder.join(file);
            let result = match path.parent() {
                Some(folder) if !path.is_dir() => fs::create_dir_all(folder),
                _ => Err(io::ErrorKind::IsADirectory.into()),
            };
            if let Err(error) = result {
                return Err(FailureKind::Usage.error(
                    format!("cannot write {}: {error}", file.display()),
                    "Name a file in a folder that you can write to.",
                ));
            }
            paths.push(path);
        }
        Ok(paths)
    }

    /// Writes the files that were asked for. The verdict stands even if one cannot be written.
    pub fn write_files(&self, verification: &Verification, terminal: &Terminal) {
        if let Some(path) = &self.markdown {
            warn_unless_written(path, fs::write(path, &verification.markdown), terminal);
        }
        if let Some(path) = &self.junit {
            let report = publishing::junit_report(&verification.outcome, &terminal.redactor);
            warn_unless_written(path, report.and_then(|xml| fs::write(path, xml)), terminal);
        }
        if let Some(path) = &self.annotations {
            let commands = workflow_commands(verification);
            let text: String = commands.map(|command| command + "\n").collect();
            warn_unless_written(path, fs::write(path, text), terminal);
        }
    }

    /// Inside GitHub Actions, shows the result in the job's summary and annotations, which need no
    /// token. A caller that asks for the annotations as a file shows both itself.
    pub fn report_to_workflow(
        &self,
        verification: &Verification,
        host: &HostEnvironment,
        terminal: &Terminal,
    ) {
        let summary_file = host.0.get("GITHUB_STEP_SUMMARY").map(Path::new);
        let Some(path) = summary_file.filter(|_| self.annotations.is_none()) else {
            return;
        };
        let file = File::options().create(true).append(true).open(path);
        let result = file.and_then(|mut file| file.write_all(verification.markdown.as_bytes()));
        warn_unless_written(path, result, terminal);

        // The runner reads commands from both streams.
        for command in workflow_commands(verification) {
            if terminal.options.json {
                terminal.eprint(Tone::Plain, &command);
            } else {
                terminal.print(Tone::Plain, &command);
            }
        }
    }
}

fn workflow_commands(verification: &Verification) -> impl Iterator<Item = String> {
    let annotations = verification.annotations.iter();
    annotations
        .filter(|_| !verification.has_check_run)
        .map(|annotation| annotation.workflow_command())
}

fn warn_unless_written(path: &Path, result: io::Result<()>, terminal: &Terminal) {
    if let Err(error) = result {
        terminal.warn(format!("cannot write {}: {error}", path.display()));
    }
}
