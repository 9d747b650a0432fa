//! Runs commands and tests for the model and for plugins, and settles what they changed.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Toolbox;
use super::toolbox::{Answer, Listener, answer};
use crate::sandbox::Finished;
use crate::skills::Skill;
use crate::text;

const COMMAND_OUTPUT_BYTES: usize = 10_000;

impl Toolbox {
    /// A manifest of the model's that does not install is its mistake to mend.
    fn install_new_dependencies(&mut self, progress: Listener) -> Result<Result<(), String>> {
        let bench = self.bench.get(progress)?;
        let installed = bench
            .follow_manifests(&self.draft.tree, progress)
            .map_err(|error| format!("{error:#}"));
        bench.sandbox.interrupt.check().map(|()| installed)
    }

    pub(super) fn run_command(
        &mut self,
        line: &str,
        may_edit: bool,
        progress: Listener,
    ) -> Result<Answer> {
        let shell = if Path::new("/bin/bash").exists() {
            "/bin/bash"
        } else {
            "/bin/sh"
        };
        let command = [shell, "-c", line].map(String::from).into();
        Ok(self
            .execute(command, None, COMMAND_OUTPUT_BYTES, may_edit, progress)?
            .map(|(finished, notes)| {
                let ending = finished
                    .status
                    .map_or("stopped at the time limit".into(), |status| {
                        format!("exit status {status}")
                    });
                let mut lines =
                    [vec![ending, finished.output.trim_end().to_owned()], notes].concat();
                lines.retain(|line| !line.is_empty());
                lines.join("\n")
            }))
    }

    /// Also gives notes on what became of the command's changes. `plugin` brings its toolchain.
    pub(super) fn execute(
        &mut self,
        command: Vec<String>,
        plugin: Option<&Skill>,
        output_limit: usize,
        may_edit: bool,
        progress: Listener,
    ) -> Result<Result<(Finished, Vec<String>), String>> {
        if let Err(problem) = self.install_new_dependencies(progress)? {
            return Ok(Err(problem));
        }
        let (bench, mut notes) = (self.bench.get(progress)?, Vec::new());
        let finished = bench.command(command, plugin, &self.scratch, output_limit)?;
        let (label, changed) = if may_edit {
            let earlier = self.draft.tree.clone();
            notes.extend(self.draft.absorb(&mut bench.copy)?.into_iter().take(5));
            (
                "This changed the patch, in",
                earlier.differences(&self.draft.tree),
            )
        } else {
            (
                "Edits wait until you have called submit_plan. Undone",
                self.draft.discard(&mut bench.copy)?,
            )
        };
        if !changed.is_empty() {
            let names: Vec<_> = changed.iter().map(|path| path.to_string_lossy()).collect();
            notes.push(format!("{label}: {}", text::start(&names.join(", "), 1000)));
        }
        Ok(Ok((finished, notes)))
    }

    pub(super) fn run_tests(
        &mut self,
        files: &[String],
        name: Option<&str>,
        progress: Listener,
    ) -> Result<Answer> {
        let check = |file: &String| -> Result<String> {
            let real = self.files.resolve(file)?;
            ensure!(
                !self.files.is_absent(&Path::new(".").join(&real)),
                "{file} does not exist"
            );
            Ok(real.to_string_lossy().into_owned())
        };
        let files = match files.iter().map(check).collect::<Result<Vec<_>>>() {
            Ok(files) if files.is_empty() && name.is_some() => {
                return Ok(Err("`name` needs `files`.".into()));
            }
            Ok(files) => files,
            Err(error) => return Ok(answer(Err(error))),
        };
        if let Err(problem) = self.install_new_dependencies(progress)? {
            return Ok(Err(problem));
        }
        let bench = self.bench.get(progress)?;
        let results = bench.try_tests(&self.draft.tree, &self.scratch, &files, name)?;
        let place = |label| {
            if results.len() > 1 {
                format!("{label}: ")
            } else {
                String::new()
            }
        };
        let report: Vec<_> = results
            .iter()
            .map(|(chosen, suite)| place(chosen.label()) + &suite.to_text())
            .collect();
        // Whatever tests write, to tracked files too, is a by-product.
        self.draft.discard(&mut bench.copy)?;
        Ok(if report.is_empty() {
            Err("No project holds those files.".into())
        } else {
            Ok(report.join("\n"))
        })
    }
}
