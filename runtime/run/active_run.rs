//! A run while this process works on it.

use std::time::Instant;

use anyhow::Result;

use super::challenge::Challenge;
use super::checkpoint::{self, PATCH_FILE};
use super::event::{Event, Observer};
use super::request::{Goal, Request};
use super::session::Session;
use super::spending::SharedSpending;
use super::stage::{Phase, Stage};
use super::state::State;
use crate::config::Settings;
use crate::evidence::{Evidence, Measurement};
use crate::model::Usage;
use crate::network::Network;
use crate::store::{Journal, StoredRun};
use crate::workspace::Tree;

/// This file holds the results of every test run behind the latest evidence.
const OBSERVATIONS_FILE: &str = "observations.json";

/// A run's state, with the journal and the checkpoints that record it.
pub struct Run<'a> {
    pub settings: &'a Settings,
    /// Its waits for a retry end with the run's time.
    pub network: Network,
    pub observer: &'a dyn Observer,
    pub journal: Journal,
    pub goal: Goal,
    /// What the user asked for. It is `None` in `verify`, which writes no checkpoints.
    request: Option<Request>,
    pub state: State,
    pub shared_spending: SharedSpending,
    /// The ids of earlier patched trees. Their packs are deleted after the next checkpoint.
    outdated_tree_ids: Vec<String>,
    /// The time up to which `state.spent.seconds` has been counted.
    time_counted_until: Instant,
}

impl<'a> Run<'a> {
    /// Starts the new run `run_id`.
    pub fn start(session: Session<'a>, run_id: &str, request: Request) -> Result<Self> {
        let mut run = Self::start_for_goal(session, run_id, request.goal)?;
        run.state.has_several_attempts = request.attempts > 1;
        run.state.challenge = request.challenge.then(Challenge::default);
        run.request = Some(request);
        Ok(run)
    }

    /// Starts a run that only measures a change. It has a journal, but cannot be resumed.
    pub fn start_verification(session: Session<'a>) -> Result<Self> {
        Self::start_for_goal(session, &Journal::new_run_id(), Goal::Evidence)
    }

    /// Goes on from `state`, in a journal that is open already.
    pub fn continue_from(
        session: Session<'a>,
        journal: Journal,
        request: Request,
        state: State,
    ) -> Self {
        let mut run = Self::new(session, journal, request.goal, state);
        run.request = Some(request);
        run
    }

    fn start_for_goal(session: Session<'a>, run_id: &str, goal: Goal) -> Result<Self> {
        let settings = session.settings;
        let journal = Journal::open(&settings.runs, run_id, &settings.redactor)?;
        let state = State {
            plan_only: goal == Goal::Plan,
            skips_review: goal == Goal::Evidence,
            usage: Usage::ZERO,
            ..State::default()
        };
        Ok(Self::new(session, journal, goal, state))
    }

    fn new(session: Session<'a>, journal: Journal, goal: Goal, state: State) -> Self {
        let time_left = state.spent.time_left(&session.settings.budget);
        Self {
            settings: session.settings,
            network: session.network.with_wait_limit(time_left),
            observer: session.observer,
            journal,
            goal,
            request: None,
            state,
            shared_spending: SharedSpending::default(),
            outdated_tree_ids: Vec::new(),
            time_counted_until: Instant::now(),
        }
    }

    pub fn id(&self) -> &str {
        &self.journal.run_id
    }

    /// Gives read access to what this run has stored.
    pub fn stored(&self) -> StoredRun {
        StoredRun::new(&self.settings.runs, self.id())
    }

    /// Returns a session whose events go to this run's journal too.
    pub fn session(&self) -> Session<'_> {
        Session {
            journal: Some(&self.journal),
            ..Session::new(self.settings, &self.network, self.observer)
        }
    }

    pub fn emit(&self, event: Event) {
        self.session().emit(event);
    }

    /// Reports that a stopped run goes on.
    pub fn announce_resumption(&self, by_command_line: bool) {
        self.emit(Event::Resumed {
            stage: self.state.stage.reported_as(),
            total: self.state.usage,
            by_command_line,
        });
    }

    /// Shows `evidence`, makes it that of the patch as it stands, and stores what it rests on.
    pub fn record_evidence(&mut self, mut evidence: Evidence) {
        evidence.left_out_files = self.state.left_out_files.clone();
        evidence.challenge = self.state.challenge.as_ref().map(Challenge::results);
        // A failure is only logged, as it must not cost the run its verdict.
        if let Some(measurement) = evidence.measurement.take()
            && let Err(error) = self.store_observations(&measurement)
        {
            tracing::warn!("{error:#}");
        }
        self.emit(Event::Measured {
            evidence: Box::new(evidence.clone()),
        });
        self.state.evidence = Some(evidence);
    }

    fn store_observations(&self, measurement: &Measurement) -> Result<()> {
        let json = serde_json::to_string(measurement)?;
        let json = self.settings.redactor.redact(&json);
        self.journal
            .write_file(OBSERVATIONS_FILE, json.as_bytes())?;
        Ok(())
    }

    /// Begins `stage`: makes it the current one, and announces it.
    pub fn enter(&mut self, stage: Stage) -> Result<()> {
        self.set_stage(stage)?;
        self.session().announce(stage, self.state.cycle);
        if stage == Stage::Preflight {
            self.session().warn_about_settings();
        }
        Ok(())
    }

    /// Makes `stage` the current one without announcing it. Each plan begins a new cycle.
    pub fn set_stage(&mut self, stage: Stage) -> Result<()> {
        self.state.stage = stage;
        if stage == Stage::Plan {
            self.state.cycle += 1;
        }
        // The checkpoint comes first, so that an interrupted run keeps what the last stage did.
        self.set_phase(Phase::Entered);
        self.session().check_interrupt()
    }

    /// Changes the phase, and writes a checkpoint.
    pub fn set_phase(&mut self, phase: Phase) {
        self.state.phase = phase;
        self.checkpoint();
    }

    /// Brings `state.spent.seconds` up to date.
    pub fn count_time(&mut self) {
        let counted_until = std::mem::replace(&mut self.time_counted_until, Instant::now());
        self.state.spent.seconds += counted_until.elapsed().as_secs_f64();
    }

    /// Whether this run writes checkpoints. One that replays a recording does not.
    pub fn writes_checkpoints(&self) -> bool {
        self.request_to_store().is_some()
    }

    fn request_to_store(&self) -> Option<&Request> {
        self.request
            .as_ref()
            .filter(|request| request.recording.is_none())
    }

    /// Writes a checkpoint. A failure is only logged, as it must not cost the run its work.
    pub fn checkpoint(&mut self) {
        if let Err(error) = self.try_checkpoint() {
            tracing::warn!("{error:#}");
        }
    }

    /// Writes a checkpoint, for a caller that must not go on without one.
    pub fn try_checkpoint(&mut self) -> Result<()> {
        self.count_time();
        let Some(request) = self.request_to_store() else {
            return Ok(());
        };
        checkpoint::write(&self.journal, self.settings, request, &self.state)?;

        for tree_id in self.outdated_tree_ids.drain(..) {
            // An edit that was undone makes an earlier tree the current one again.
            if self.state.patched_tree_id.as_ref() != Some(&tree_id) {
                checkpoint::delete_pack(&self.journal, &tree_id)?;
            }
        }
        Ok(())
    }

    /// Stores the patch from `parent` to `patched`.
    ///
    /// It is called after every edit, so that no way of ending the run loses one.
    pub fn store_patch(&mut self, parent: &Tree, patched: &Tree) -> Result<()> {
        self.state.patch_path = self
            .journal
            .write_file(PATCH_FILE, &parent.patch_to(patched)?)?;
        self.state.changed_files = parent
            .changed_paths(patched)
            .iter()
            .map(|path| path.to_string_lossy().into_owned())
            .collect();

        // Only resuming and publishing need the tree itself, and `verify` does neither.
        if self.request.is_none() {
            return Ok(());
        }
        let mut tree_id = None;
        if patched.id() != parent.id() {
            checkpoint::write_pack(&self.journal, parent, patched)?;
            tree_id = Some(patched.id().to_string());
        }
        let outdated_id = std::mem::replace(&mut self.state.patched_tree_id, tree_id);
        self.outdated_tree_ids.extend(outdated_id);
        Ok(())
    }

    /// The stored patch, in the form of `git diff`. It is empty if it cannot be read.
    pub fn stored_patch(&self) -> Vec<u8> {
        let patch = self.stored().read_file(PATCH_FILE);
        patch.ok().flatten().unwrap_or_default()
    }

    /// Returns `parent` with the stored patch applied.
    pub fn patched_tree(&self, parent: &Tree) -> Result<Tree> {
        checkpoint::stored_patched_tree(&self.stored(), &self.state, parent)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::run::released_samples;

    #[test]
    fn released_observations_are_written_back_whole() {
        for text in released_samples::read(OBSERVATIONS_FILE) {
            let released: Value = serde_json::from_str(&text).unwrap();

            let measurement: Measurement = serde_json::from_str(&text).unwrap();

            let written = serde_json::to_value(&measurement).unwrap();
            released_samples::assert_nothing_lost(&released, &written, "observations");
        }
    }
}
