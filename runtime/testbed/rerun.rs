//! Runs a selection to its end: when a test crashes or hangs the process, the tests that it left
//! unreported are run again without it.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use regex::Regex;

use super::Testbed;
use super::bench::Stage;
use super::project::Project;
use super::suite::{BuildFailure, Case, Status, Suite};
use crate::plugin::contract::{self, Outcome, Output, Report, Selection, TestName};
use crate::text;
use crate::workspace::{Files, Scratch, Tree};

static COLOUR: LazyLock<Regex> = text::pattern!(r"\x1b\[[0-9;]*m");
const MOST_STARTS: usize = 25;
const MOST_HANGS: usize = 3;
const LARGEST_REPORT: u64 = 64 << 20;

/// One project's tests on the tree that is in the copy.
pub(super) struct Trial<'a> {
    pub project: &'a Project,
    pub tree: &'a Tree,
    pub scratch: &'a Scratch,
    pub timeout: Duration,
}

struct Attempt {
    report: Report,
    exit_status: Option<i32>,
    /// Stopped at the deadline while its report was still growing.
    too_slow: bool,
    command: String,
    output: String,
}

impl Testbed {
    pub(super) fn run_suite(&self, trial: &Trial, selection: Selection) -> Result<Suite> {
        let (started, mut suite) = (Instant::now(), Suite::default());
        let mut queue = VecDeque::from([selection]);
        let mut starts = 0;
        while let Some(selection) = queue.pop_front() {
            let hangs = suite
                .cases()
                .iter()
                .filter(|case| case.status == Status::Hung)
                .count();
            if starts == MOST_STARTS || hangs == MOST_HANGS {
                suite.unfinished = Some("the tests kept crashing or hanging".into());
                break;
            }
            starts += 1;
            let attempt = self.attempt(trial, &selection)?;
            let alone = matches!(&selection, Selection::Named(tests) if tests.len() == 1);
            queue.extend(attempt.record(&mut suite, alone, trial.timeout));
            if suite.unfinished.is_some() {
                break;
            }
        }
        suite.seconds = started.elapsed().as_secs_f64();
        Ok(suite)
    }

    fn attempt(&self, trial: &Trial, selection: &Selection) -> Result<Attempt> {
        let Trial {
            project,
            tree,
            scratch,
            timeout,
        } = *trial;
        let (runner, description) = (&project.chosen.runner, &project.chosen.project);
        let places = self.places(project, scratch);
        let invocation = runner.invoke(tree, description, &project.settings, &places, selection)?;
        let result_lines = invocation
            .result_lines
            .as_deref()
            .map(regex::bytes::Regex::new)
            .transpose();
        let result_lines =
            result_lines.map_err(|error| runner.fault("invoke", &error.to_string()))?;
        let stage = Stage {
            timeout,
            result_lines,
            ..self.stage(&[project], scratch)
        };
        let finished = self.run_script(project, "invoke", &invocation.script, &stage)?;

        let exchange = Files::open(&scratch.exchange())?;
        let names = || invocation.reports.iter().map(Path::new);
        let read = |name| {
            String::from_utf8_lossy(&exchange.read(name, LARGEST_REPORT).unwrap_or_default())
                .into_owned()
        };
        let last_written = names()
            .filter_map(|name| exchange.modified(name))
            .chain(finished.last_result_line)
            .max();
        let quiet = last_written.and_then(|at| SystemTime::now().duration_since(at).ok());
        let too_slow = finished.status.is_none() && quiet.is_none_or(|quiet| quiet < timeout / 2);

        let output = Output {
            exit_status: finished.status,
            text: finished.output,
            reports: names().map(read).collect(),
        };
        let mut report = runner.parse(tree, description, &places, selection, &output)?;
        // The copy's place means nothing to a reader, and a pull request should not show it.
        let (root, environment) = (format!("{}/", places.tree), places.environment);
        let tidy = |text: &str| {
            COLOUR
                .replace_all(text, "")
                .replace(&root, "")
                .replace(&environment, "[environment]")
        };
        report
            .cases
            .iter_mut()
            .for_each(|case| case.message = tidy(&case.message));
        report
            .build_failures
            .iter_mut()
            .for_each(|failure| failure.message = tidy(&failure.message));
        let command = invocation
            .script
            .commands
            .last()
            .map(|words| words.join(" "))
            .unwrap_or_default();
        Ok(Attempt {
            report,
            exit_status: finished.status,
            too_slow,
            command: text::ends(&tidy(&command.replace(&places.exchange, "[helpers]")), 500),
            output: text::ends(tidy(&output.text).trim(), 2000),
        })
    }
}

impl Attempt {
    /// Adds the results to `suite`, and gives the selections that must still run.
    fn record(self, suite: &mut Suite, alone: bool, timeout: Duration) -> Vec<Selection> {
        let has = |outcome| self.report.cases.iter().any(|case| case.outcome == outcome);
        let (interrupted, unreported) = (has(Outcome::Interrupted), has(Outcome::Unreported));
        let (stopped, ending) = match self.exit_status {
            Some(status) => (
                Status::Failed,
                format!("the test process ended with status {status}"),
            ),
            None => (
                Status::Hung,
                format!("no result within {} s", timeout.as_secs()),
            ),
        };
        // The host checks this itself, whatever the runner says.
        let faults = has(Outcome::Failed) || !self.report.build_failures.is_empty();
        let whole = self.report.complete
            && self
                .exit_status
                .is_some_and(|status| (status != 0) == faults);
        if self.too_slow || !(whole || interrupted || unreported) {
            let cause = if self.exit_status.is_some() {
                ", which its report does not explain"
            } else {
                ""
            };
            suite.unfinished = Some(
                format!("{ending}{cause}\n{}", self.output)
                    .trim_end()
                    .to_owned(),
            );
        }
        suite.too_slow = suite.unfinished.is_some() && self.exit_status.is_none();
        suite.transcript = self
            .report
            .cases
            .is_empty()
            .then(|| format!("$ {}\n{}", self.command, self.output));
        for contract::BuildFailure { path, message } in self.report.build_failures {
            if suite.build_failures.iter().all(|known| known.path != path) {
                suite.build_failures.push(BuildFailure { path, message });
            }
        }

        let earlier: HashSet<String> = suite.cases().iter().map(|case| case.id.clone()).collect();
        let mut left = BTreeSet::new();
        for contract::Case {
            id,
            file,
            name,
            outcome,
            message,
        } in self.report.cases
        {
            let (status, message) = match outcome {
                _ if earlier.contains(&id) => continue,
                Outcome::Passed => (Status::Passed, message),
                Outcome::Failed => (Status::Failed, message),
                Outcome::Skipped => (Status::Skipped, message),
                Outcome::Unreported if interrupted || !alone => {
                    left.insert((file, name));
                    continue;
                }
                Outcome::Interrupted if !message.is_empty() && stopped != Status::Hung => {
                    (stopped, message)
                }
                Outcome::Interrupted | Outcome::Unreported => {
                    (stopped, format!("{ending}\n{}", self.output))
                }
            };
            suite.add(Case {
                id,
                file,
                name,
                status,
                message,
            });
        }

        let done = |file: &str, name: &str| {
            let cases = suite
                .cases()
                .iter()
                .filter(|case| case.file == file && case.name == name);
            cases.map(|case| case.id.clone()).collect()
        };
        let mut left: Vec<_> = left
            .into_iter()
            .map(|(file, name)| TestName {
                except: done(&file, &name),
                file,
                name,
            })
            .collect();
        // With no test to blame, halve the rest until the culprit runs alone.
        let second_half = left.split_off(if interrupted { 0 } else { left.len() / 2 });
        [left, second_half]
            .into_iter()
            .filter(|tests| !tests.is_empty())
            .map(Selection::Named)
            .collect()
    }
}
