//! Independent attempts at one issue, in parallel. Each is a run of its own, `RUN.N`, and the best is adopted.

use std::cmp::Reverse;
use std::sync::mpsc::{self, Sender};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::preflight::{Equipment, Site};
use super::session::Run;
use super::state::{Phase, Stage, State};
use super::workbench::{self, Plugins, Trees};
use super::{Event, Goal, Observer, Request, Resumable, Status, checkpoint, drive, outcome};
use crate::evidence::Verdict;
use crate::failure::Failure;
use crate::model::Usage;
use crate::sandbox::Sandbox;
use crate::store::{Journal, Stored};
use crate::testbed::Overrides;
use crate::workspace::Tree;

#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub run_id: String,
    pub status: Status,
    pub reason: String,
    pub changed_lines: usize,
    /// The other attempts, numbered from 1, whose fixed tests all pass with this one's code.
    pub passes_tests_of: Vec<usize>,
    pub chosen: bool,
}

struct Finished {
    attempt: Attempt,
    state: State,
    failure: Option<Failure>,
}

impl Finished {
    fn verdict(&self) -> Verdict {
        if self.failure.is_some() || self.state.declined.is_some() {
            Verdict::Failed
        } else {
            self.state.verdict().0
        }
    }
}

enum News {
    Line(String),
    Usage(usize, Usage),
}

/// Passes on the little of an attempt's progress that can be followed beside the others'.
struct Reporter(usize, Sender<News>);

impl Observer for Reporter {
    fn notice(&self, event: &Event) {
        let line = |text: &str| News::Line(format!("attempt {}: {text}", self.0));
        let _ = self.1.send(match event {
            Event::Replied { total, .. } | Event::Resumed { total, .. } => {
                News::Usage(self.0, *total)
            }
            Event::StepStarted { number, count, .. } => line(&format!("step {number} of {count}")),
            Event::Warning { text } => line(&format!("warning: {text}")),
            Event::Measured { evidence } => line(&evidence.verdict().1),
            Event::Finished { outcome } => line(&crate::text::name_of(outcome.status)),
            _ => return,
        });
    }

    fn confirm(&self, _: &str, _: &str) -> bool {
        false
    }
}

pub fn run(run: &mut Run, site: &Site, equipment: Equipment, request: &Request) -> Result<()> {
    run.pass(Stage::LoadContext)?;
    run.move_to(Stage::ExecuteStep)?;
    run.announce();
    let mut all = race(run, site, &equipment, request)?;
    let base = workbench::tree_of(run, site, site.base)?;
    let mut trees = Vec::new();
    for Finished { attempt, state, .. } in &mut all {
        let stored = Stored::at(&run.settings.runs, &attempt.run_id);
        let tree = checkpoint::patched(&base, state, &stored)?;
        let is_change = |line: &&str| {
            line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---")
        };
        attempt.changed_lines = base.diff_to(&tree, 0)?.lines().filter(is_change).count();
        trees.push(tree);
    }
    let compared = run
        .network
        .interrupt
        .check()
        .and_then(|()| compare(run, site, equipment.sandbox, &base, &trees, &mut all));

    // Among failures, a patch is worth more than none, and a reason more than a fault.
    let rank = |own: &Finished| {
        let Attempt {
            passes_tests_of,
            changed_lines,
            ..
        } = &own.attempt;
        (
            own.verdict(),
            Reverse(passes_tests_of.len()),
            *changed_lines == 0,
            own.failure.is_some(),
            *changed_lines,
        )
    };
    let best = (0..all.len())
        .min_by_key(|at| rank(&all[*at]))
        .context("there was no attempt")?;
    all[best].attempt.chosen = true;
    run.state.attempts = all.iter().map(|own| own.attempt.clone()).collect();
    run.emit(Event::Note {
        text: &format!("attempt {} is the best", best + 1),
    });
    run.keep_patch(&base, &trees[best])?;
    // One that was stopped could still win if the run is resumed.
    let stopped = all
        .iter()
        .find_map(|own| own.failure.clone())
        .filter(|_| all[best].state.declined.is_none());
    let winner = all.swap_remove(best);
    let (verdict, from, to) = (winner.verdict(), winner.state, &mut run.state);
    (to.plan, to.done, to.cycle, to.submodule) = (from.plan, from.done, from.cycle, from.submodule);
    (to.evidence, to.review, to.declined) = (from.evidence, from.review, from.declined);
    compared?;
    match (verdict, stopped) {
        (Verdict::Failed, Some(failure)) => return Err(failure.into()),
        (Verdict::Failed, None) => run.reach(Phase::Done),
        _ => run.move_to(Stage::Publish)?,
    }
    Ok(())
}

fn race(
    run: &mut Run,
    site: &Site,
    equipment: &Equipment,
    request: &Request,
) -> Result<Vec<Finished>> {
    let (settings, network, (sender, news)) = (run.settings, run.network, mpsc::channel());
    let own_request = &Request {
        goal: Goal::Patch,
        attempts: 1,
        comment: false,
        trigger: None,
        ..request.clone()
    };
    let mut starts = Vec::new();
    for number in 1..=request.attempts as usize {
        let (journal, state) = open(run, &format!("{}.{number}", run.journal.run_id))?;
        run.purse.note(&journal.run_id, state.spent);
        let _ = sender.send(News::Usage(number, state.usage));
        starts.push((
            Reporter(number, sender.clone()),
            journal,
            state,
            site.share()?,
            equipment.share(),
            run.purse.clone(),
        ));
    }
    drop(sender);
    std::thread::scope(|scope| {
        let threads =
            starts
                .into_iter()
                .map(|(reporter, journal, state, site, equipment, purse)| {
                    scope.spawn(move || {
                        let mut run =
                            Run::new(settings, network, &reporter, journal, Goal::Patch, state);
                        (run.request, run.purse) = (Some(own_request.clone()), purse);
                        attempt(run, &site, equipment, own_request)
                    })
                });
        let (threads, mut usages): (Vec<_>, _) = (
            threads.collect(),
            vec![Usage::NONE_YET; request.attempts as usize],
        );
        for item in news {
            match item {
                News::Line(text) => run.emit(Event::Note { text: &text }),
                News::Usage(number, usage) => {
                    (usages[number - 1], run.state.usage) = (usage, Usage::NONE_YET);
                    usages.iter().for_each(|usage| run.state.usage.add(*usage));
                    run.emit(Event::Spent {
                        total: run.state.usage,
                    });
                }
            }
        }
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| anyhow!("an attempt crashed")))
            .collect()
    })
}

/// Where the attempt stopped, or its start.
fn open(run: &Run, run_id: &str) -> Result<(Journal, State)> {
    let (runs, redactor) = (&run.settings.runs, &run.settings.redactor);
    if Resumable::is_possible(&Stored::at(runs, run_id))? {
        return Resumable::open(runs, run_id, redactor).map(Resumable::into_parts);
    }
    let (start, issue) = (run.state.start.clone(), run.state.issue.clone());
    Ok((
        Journal::open(runs, run_id, redactor)?,
        State {
            start,
            issue,
            usage: Usage::NONE_YET,
            ..State::default()
        },
    ))
}

fn attempt(mut run: Run, site: &Site, equipment: Equipment, request: &Request) -> Finished {
    let mut result = Ok(());
    if run.state.needs_model() {
        if run.state.dialogue.is_some() {
            run.emit(Event::Resumed {
                stage: run.state.stage,
                total: run.state.usage,
            });
        }
        run.emit(Event::IssueRead {
            issue: &run.state.issue,
            follows_up: None,
        });
        result = drive::solve(&mut run, site, equipment, request).map(|()| run.reach(Phase::Ended));
    }
    run.stop_spending();
    let failure = result.as_ref().err().map(Failure::of);
    let outcome = outcome::conclude(&run, result);
    let (run_id, status, reason) = (run.journal.run_id, outcome.status, outcome.reason);
    let attempt = Attempt {
        run_id,
        status,
        reason,
        changed_lines: 0,
        passes_tests_of: Vec::new(),
        chosen: false,
    };
    Finished {
        attempt,
        state: run.state,
        failure,
    }
}

/// Runs each attempt that did not fail against the tests that the others fixed.
fn compare(
    run: &mut Run,
    site: &Site,
    sandbox: Sandbox,
    base: &Tree,
    trees: &[Tree],
    all: &mut [Finished],
) -> Result<()> {
    let sound: Vec<usize> = (0..all.len())
        .filter(|at| all[*at].verdict() != Verdict::Failed)
        .collect();
    if sound.len() < 2 {
        return Ok(());
    }
    run.emit(Event::StageStarted {
        stage: Stage::Test,
        cycle: 0,
    });
    let plugins = Plugins::find(run, base)?;
    let (mut bench, repository) = workbench::open(
        run,
        site,
        sandbox,
        &Trees {
            base,
            settings: base,
            patch: None,
        },
        &plugins,
    )?;
    let overrides = Overrides::new(&repository.test_paths, &repository.code_paths);
    for (own, other) in sound
        .iter()
        .flat_map(|own| sound.iter().map(move |other| (*own, *other)))
    {
        let evidence = all[other]
            .state
            .evidence
            .as_ref()
            .filter(|evidence| own != other && !evidence.fixed.is_empty());
        let Some(evidence) = evidence else { continue };
        let passes = bench.passes_tests_of(
            &trees[own],
            (&trees[other], evidence),
            &overrides,
            &run.progress(),
        )?;
        let verb = if passes { "passes" } else { "fails" };
        run.emit(Event::Note {
            text: &format!(
                "attempt {} {verb} the new tests of attempt {}",
                own + 1,
                other + 1
            ),
        });
        all[own]
            .attempt
            .passes_tests_of
            .extend(passes.then_some(other + 1));
    }
    Ok(())
}
