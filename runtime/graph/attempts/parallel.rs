//! Runs each attempt on a thread, and passes a little of their progress on to the parent run.

use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, anyhow};

use crate::evidence;
use crate::failure::Failure;
use crate::graph::stages::preflight::ModelsAndSandbox;
use crate::graph::{cycle, finish, route};
use crate::model::Usage;
use crate::run::{
    Event, Goal, Observer, Outcome, Phase, Request, Run, RunRepository, Session, Stage, State,
    StoppedRun, has_checkpoint,
};
use crate::store::{Journal, StoredRun};
use crate::{agent, text};

/// An attempt that has come to its end, or was stopped.
pub struct FinishedAttempt {
    pub run_id: String,
    pub outcome: Outcome,
    pub state: State,
    /// The error that stopped it, if one did.
    pub failure: Option<Failure>,
}

/// Everything that moves to an attempt's thread.
struct PreparedAttempt {
    reporter: Reporter,
    journal: Journal,
    state: State,
    repository: RunRepository,
    models_and_sandbox: ModelsAndSandbox,
}

/// A message from an attempt's thread to the parent run.
enum Update {
    Note(String),
    /// The attempt with this number, counted from 1, has used `total` so far.
    Usage {
        number: usize,
        total: Usage,
    },
}

/// Observes one attempt. Only a few events are passed on, as all would be too many to follow.
struct Reporter {
    number: usize,
    updates: Sender<Update>,
}

impl Reporter {
    fn send(&self, update: Update) {
        // The receiver lives until every attempt has ended, so this cannot fail.
        let _ = self.updates.send(update);
    }

    fn send_usage(&self, total: Usage) {
        self.send(Update::Usage {
            number: self.number,
            total,
        });
    }
}

impl Observer for Reporter {
    fn on_event(&self, event: &Event) {
        if let Some(total) = event.total_usage() {
            return self.send_usage(total);
        }
        let text = match event {
            Event::StepStarted { number, count, .. } => format!("step {number} of {count}"),
            Event::Warning { text } => format!("warning: {text}"),
            Event::Measured { evidence } => evidence::verdict(evidence).1,
            Event::Finished { outcome } => text::json_name(outcome.status),
            _ => return,
        };
        self.send(Update::Note(format!("attempt {}: {text}", self.number)));
    }

    /// An attempt never publishes.
    fn confirm(&self, _title: &str, _diff: &str) -> bool {
        false
    }
}

/// Starts or resumes all attempts of `parent`, and waits for them.
pub fn run_attempts(
    parent: &mut Run,
    repository: &RunRepository,
    models_and_sandbox: &ModelsAndSandbox,
    parent_request: &Request,
) -> Result<Vec<FinishedAttempt>> {
    let count = parent_request.attempts as usize;
    let request = &Request {
        goal: Goal::Patch,
        attempts: 1,
        comment: false,
        trigger: None,
        ..parent_request.clone()
    };

    // What the parent has spent on the challenge counts against the attempts' budget.
    agent::release_reserved_cost(parent);

    let (sender, updates) = mpsc::channel();
    let mut prepared_attempts = Vec::new();
    for number in 1..=count {
        let (journal, state) = open_attempt(parent, number)?;
        let reporter = Reporter {
            number,
            updates: sender.clone(),
        };
        // What a resumed attempt has spent must count before any attempt calls the model.
        parent.shared_spending.update(&journal.run_id, state.spent);
        reporter.send_usage(state.usage);
        prepared_attempts.push(PreparedAttempt {
            reporter,
            journal,
            state,
            repository: repository.try_clone()?,
            models_and_sandbox: models_and_sandbox.for_attempt(),
        });
    }
    // The channel must close once the last attempt has dropped its reporter.
    drop(sender);

    let settings = parent.settings;
    let network = &parent.network.clone();
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for attempt in prepared_attempts {
            let shared_spending = parent.shared_spending.clone();
            threads.push(scope.spawn(move || {
                let session = Session::new(settings, network, &attempt.reporter);
                let mut run =
                    Run::continue_from(session, attempt.journal, request.clone(), attempt.state);
                run.shared_spending = shared_spending;
                run_attempt(
                    run,
                    &attempt.repository,
                    attempt.models_and_sandbox,
                    request,
                )
            }));
        }

        relay_updates(parent, updates, count);
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| anyhow!("an attempt crashed")))
            .collect()
    })
}

/// Opens an attempt where it stopped, or starts it with the parent's issue and base.
fn open_attempt(parent: &Run, number: usize) -> Result<(Journal, State)> {
    let runs = &parent.settings.runs;
    let redactor = &parent.settings.redactor;
    let run_id = format!("{}.{number}", parent.id());

    if has_checkpoint(&StoredRun::new(runs, &run_id))? {
        let stopped = StoppedRun::open(runs, &run_id, redactor)?;
        return Ok((stopped.journal, stopped.state));
    }
    let mut state = State {
        pinned_base: parent.state.pinned_base.clone(),
        issue: parent.state.issue.clone(),
        challenge: parent.state.challenge.clone(),
        usage: Usage::ZERO,
        ..State::default()
    };
    // Turns and time are limited for each attempt alone, so each is charged with the challenge's.
    if state.challenge.is_some() {
        state.spent.turns = parent.state.spent.turns;
        state.spent.seconds = parent.state.spent.seconds;
    }
    Ok((Journal::open(runs, &run_id, redactor)?, state))
}

/// Turns the attempts' updates into the parent's events, until all attempts have ended.
fn relay_updates(parent: &mut Run, updates: Receiver<Update>, attempt_count: usize) {
    let mut usages = vec![Usage::ZERO; attempt_count];
    let challenge = parent.state.challenge.as_ref();
    let challenge_usage = challenge.and_then(|challenge| challenge.usage);
    for update in updates {
        match update {
            Update::Note(text) => parent.session().note(text),
            Update::Usage { number, total } => {
                usages[number - 1] = total;
                parent.state.usage = challenge_usage.unwrap_or(Usage::ZERO);
                for usage in &usages {
                    parent.state.usage.add(*usage);
                }
                parent.emit(Event::Spent {
                    total: parent.state.usage,
                });
            }
        }
    }
}

fn run_attempt(
    mut run: Run,
    repository: &RunRepository,
    models_and_sandbox: ModelsAndSandbox,
    request: &Request,
) -> FinishedAttempt {
    // When the parent is resumed, some of its attempts may have ended already.
    let result = if run.state.needs_model() {
        drive_attempt(&mut run, repository, models_and_sandbox, request)
    } else {
        Ok(())
    };
    agent::release_reserved_cost(&run);

    let failure = result.as_ref().err().map(Failure::from_error);
    let outcome = finish::conclude(&run, result);
    FinishedAttempt {
        run_id: run.journal.run_id,
        outcome,
        state: run.state,
        failure,
    }
}

/// The parent has read the issue, so an attempt joins the graph after that stage.
fn drive_attempt(
    run: &mut Run,
    repository: &RunRepository,
    models_and_sandbox: ModelsAndSandbox,
    request: &Request,
) -> Result<()> {
    if run.state.dialogue.is_some() {
        let by_command_line = false;
        run.announce_resumption(by_command_line);
    }
    run.emit(Event::IssueRead {
        issue: run.state.issue.clone(),
        follows_up: None,
    });

    if let Some(edge) = route::next(Stage::ReadIssue, &run.state) {
        edge.follow(run)?;
    }
    // An attempt does not follow the edge to the publish stage. Its parent publishes the winner.
    cycle::run_cycles(run, repository, models_and_sandbox, request)?;
    run.set_phase(Phase::Ended);
    Ok(())
}
