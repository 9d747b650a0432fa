//! Running tests and checkers on the copy as it stands. That proves nothing about a patch; it is
//! for the model, and for `patchproof test`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Testbed;
use super::rerun::Trial;
use super::suite::{Status, Suite};
use crate::plugin::contract::{Script, Selection, TestName};
use crate::skills::{ProjectRunner, ProjectSettings};
use crate::text;
use crate::workspace::{Scratch, Tree};

const MOST_LISTED: usize = 20;
const MOST_DETAILED: usize = 5;
const MOST_SKIPS: usize = 3;

impl Testbed {
    /// Each project that holds any of `files`, or every one, with its results. `tree` describes the copy.
    pub fn try_tests(
        &self,
        tree: &Tree,
        scratch: &Scratch,
        files: &[String],
        name: Option<&str>,
    ) -> Result<Vec<(&ProjectRunner, Suite)>> {
        let mut results = Vec::new();
        for (at, project) in self.projects.iter().enumerate() {
            let is_own = |file: &&String| self.owner(Path::new(file)) == Some(at);
            let own: Vec<String> = files.iter().filter(is_own).cloned().collect();
            let named = |name: &str, file| TestName {
                file,
                name: name.to_owned(),
                except: Vec::new(),
            };
            let selection = match name {
                _ if files.is_empty()
                    || files
                        .iter()
                        .any(|file| Path::new(&project.chosen.project.root).starts_with(file)) =>
                {
                    Selection::All
                }
                _ if own.is_empty() => continue,
                Some(name) => {
                    Selection::Named(own.into_iter().map(|file| named(name, file)).collect())
                }
                None => Selection::Files(own),
            };
            let suite = match (&project.unavailable, &project.baseline, selection) {
                (Some(failure), ..) => Suite::unfinished(&failure.message),
                (_, Some(known), Selection::All) if tree.id() == self.base.id() => known.clone(),
                (_, base, selection) => self
                    .run_suite(
                        &Trial {
                            project,
                            tree,
                            scratch,
                            timeout: self.options.timeout,
                        },
                        selection,
                    )?
                    .with_failures_of(base.as_ref().filter(|_| tree.id() != self.base.id())),
            };
            results.push((&project.chosen, suite));
        }
        Ok(results)
    }

    /// Runs the command that `pick` takes from each project's settings on its sources among `files`.
    /// Gives what those that failed said.
    pub fn try_checker(
        &self,
        pick: fn(&ProjectSettings) -> Option<&str>,
        files: &[PathBuf],
        scratch: &Scratch,
    ) -> Result<Vec<String>> {
        let mut complaints = Vec::new();
        for project in &self.projects {
            let Some(setting) = pick(&project.chosen.wishes) else {
                continue;
            };
            let own = files
                .iter()
                .filter(|file| project.speaks_for(file) && !self.copy.files().is_absent(file));
            let own = own.filter_map(|file| file.strip_prefix(&project.chosen.project.root).ok());
            let own: Vec<String> = own.map(|file| format!("./{}", file.display())).collect();
            let command = project.chosen.skill.checker(setting);
            // Only a command that names the files' place needs them, or one that is a bare program.
            let line = if command.contains(' ') {
                command.replace("{files}", r#""$@""#)
            } else {
                format!(r#"{command} "$@""#)
            };
            if !own.is_empty() {
                let script = Script {
                    helpers: Vec::new(),
                    commands: vec![
                        [vec!["sh".into(), "-c".into(), line, "sh".into()], own].concat(),
                    ],
                };
                let finished =
                    self.run_script(project, "check", &script, &self.stage(&[project], scratch))?;
                complaints.extend((finished.status != Some(0)).then(|| {
                    format!(
                        "`{setting}` failed:\n{}",
                        text::ends(finished.output.trim(), 3000)
                    )
                }));
            }
        }
        Ok(complaints)
    }
}

impl Suite {
    /// The counts, then the failures. Each cause is given in full once. A few reasons for skips follow.
    pub fn to_text(&self) -> String {
        let mut lines = vec![format!("{} in {:.1} s", self.counts(), self.seconds)];
        lines.extend(
            self.unfinished
                .iter()
                .map(|problem| format!("The run did not finish: {problem}")),
        );
        let unbuilt = self
            .build_failures
            .iter()
            .map(|failure| ("DID NOT BUILD", &failure.path, &failure.message));
        let failed = self
            .cases()
            .iter()
            .filter(|case| case.failed())
            .map(|case| ("FAILED", &case.id, &case.message));
        let (mut causes, mut previous) = (HashSet::new(), None);
        for (label, id, message) in unbuilt.chain(failed).take(MOST_LISTED) {
            if previous.replace(message) == Some(message) {
                lines.push(format!("{label} {id}, in the same way"));
                continue;
            }
            let cause = text::headline(message, 200);
            let in_full = causes.len() < MOST_DETAILED && causes.insert(cause.clone());
            lines.push(format!(
                "\n{label} {id}\n{}",
                if in_full {
                    text::ends(message.trim_end(), 1500)
                } else {
                    cause
                }
            ));
        }
        if self.cases().is_empty() && self.build_failures.is_empty() {
            lines.push("No test ran.".into());
            lines.extend(
                self.transcript
                    .clone()
                    .filter(|_| self.unfinished.is_none()),
            );
        }
        let (skipped, mut reasons) = (
            self.cases()
                .iter()
                .filter(|case| case.status == Status::Skipped),
            HashSet::new(),
        );
        let explained =
            skipped.filter(|case| !case.message.trim().is_empty() && reasons.insert(&case.message));
        lines.extend(explained.take(MOST_SKIPS).map(|case| {
            format!(
                "SKIPPED {}: {}",
                case.id,
                text::headline(&case.message, 120)
            )
        }));
        lines.join("\n")
    }
}
