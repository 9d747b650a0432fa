//! What the stages work with.

use std::time::Instant;

use anyhow::Result;

use super::budget::Purse;
use super::preflight::Site;
use super::state::{Phase, Stage, Start, State};
use super::{Event, Goal, Observer, Request};
use crate::config::Settings;
use crate::model::{Model, Usage};
use crate::network::Network;
use crate::skills::BackgroundDiscovery;
use crate::store::Journal;
use crate::testbed::{Overrides, Progress};
use crate::tools::{Action, Toolbox};
use crate::workspace::Tree;

/// What exists from a run's first moment to its last.
pub struct Run<'a> {
    pub settings: &'a Settings,
    pub network: &'a Network,
    pub observer: &'a dyn Observer,
    pub journal: Journal,
    pub goal: Goal,
    /// Only a run that has one keeps checkpoints.
    pub request: Option<Request>,
    pub state: State,
    pub purse: Purse,
    /// Those whose packs can go once the next checkpoint is written.
    pub(super) outdated_trees: Vec<String>,
    counted_until: Instant,
}

/// What exists once the project is set up.
pub struct Work {
    pub model: Model,
    /// Where another model reviews.
    pub reviewer: Option<Model>,
    pub toolbox: Toolbox,
    /// What the patch applies to: the base, or in a follow-up the pull request's head.
    pub origin: Tree,
    pub overrides: Overrides,
    /// The conversation that has had the instructions that the toolbox has given.
    pub instructed: u32,
    pub _errand: BackgroundDiscovery,
}

impl Work {
    pub fn act(&mut self, run: &Run, action: &Action) -> Result<Result<String, String>> {
        let conversation = run
            .state
            .dialogue
            .as_ref()
            .map_or(0, |dialogue| dialogue.fresh_starts);
        if std::mem::replace(&mut self.instructed, conversation) != conversation {
            self.toolbox.forget_instructions();
        }
        self.toolbox
            .act(action, &run.state.situation(), &run.progress())
    }
}

impl<'a> Run<'a> {
    pub fn new(
        settings: &'a Settings,
        network: &'a Network,
        observer: &'a dyn Observer,
        journal: Journal,
        goal: Goal,
        state: State,
    ) -> Self {
        let (purse, outdated_trees, counted_until) = (Purse::default(), Vec::new(), Instant::now());
        Self {
            settings,
            network,
            observer,
            journal,
            goal,
            request: None,
            state,
            purse,
            outdated_trees,
            counted_until,
        }
    }

    pub fn start(
        run_id: &str,
        settings: &'a Settings,
        network: &'a Network,
        observer: &'a dyn Observer,
        goal: Goal,
    ) -> Result<Self> {
        let journal = Journal::open(&settings.runs, run_id, &settings.redactor)?;
        let state = State {
            plan_only: goal == Goal::Plan,
            unreviewed: goal == Goal::Evidence,
            usage: Usage::NONE_YET,
            ..State::default()
        };
        Ok(Self::new(settings, network, observer, journal, goal, state))
    }

    /// For a command that is no run to come back to.
    pub fn unrecorded(
        settings: &'a Settings,
        network: &'a Network,
        observer: &'a dyn Observer,
    ) -> Self {
        let run = Self::new(
            settings,
            network,
            observer,
            Journal::default(),
            Goal::Evidence,
            State::default(),
        );
        settings
            .warnings
            .iter()
            .for_each(|warning| run.warn(warning));
        run
    }

    /// A journal that cannot be written must not cost the run its patch, so that is only logged.
    pub fn emit(&self, event: Event) {
        if let Err(error) = self.journal.append(&event) {
            tracing::warn!("{error:#}");
        }
        self.observer.notice(&event);
    }

    pub fn warn(&self, text: &str) {
        self.emit(Event::Warning { text });
    }

    pub fn progress(&self) -> impl Fn(Progress) {
        |progress| match &progress {
            Progress::Warning { text } => self.warn(text),
            progress => self.emit(Event::Testing { progress }),
        }
    }

    pub fn enter(&mut self, stage: Stage) -> Result<()> {
        self.move_to(stage)?;
        self.announce();
        self.settings
            .warnings
            .iter()
            .filter(|_| stage == Stage::Preflight)
            .for_each(|warning| self.warn(warning));
        Ok(())
    }

    /// What the last stage did is kept even if the run is being interrupted.
    pub fn move_to(&mut self, stage: Stage) -> Result<()> {
        (self.state.stage, self.state.phase) = (stage, Phase::Entered);
        self.state.cycle += u32::from(stage == Stage::Plan);
        self.checkpoint();
        self.network.interrupt.check()
    }

    pub fn announce(&self) {
        self.emit(Event::StageStarted {
            stage: self.state.stage,
            cycle: self.state.cycle,
        });
    }

    /// Enters one of the first three stages. A resumed run goes through them again, and keeps its place.
    pub fn pass(&mut self, stage: Stage) -> Result<()> {
        if self.state.start.is_none() || self.state.stage < stage {
            return self.enter(stage);
        }
        self.emit(Event::StageStarted {
            stage,
            cycle: self.state.cycle,
        });
        self.network.interrupt.check()
    }

    /// Whether the stage has yet to give its instruction. It has after this.
    pub fn opens_stage(&mut self) -> bool {
        std::mem::replace(&mut self.state.phase, Phase::Instructed) == Phase::Entered
    }

    pub fn reach(&mut self, phase: Phase) {
        self.state.phase = phase;
        self.checkpoint();
    }

    /// From here on the run keeps its base and its issue, however often it is resumed.
    pub fn pin(&mut self, site: &Site) {
        self.state.start = Some(Start {
            base: site.base.to_string(),
            base_name: site.base_name.clone(),
        });
    }

    pub fn count_time(&mut self) {
        let since = std::mem::replace(&mut self.counted_until, Instant::now());
        self.state.spent.seconds += since.elapsed().as_secs_f64();
    }
}
