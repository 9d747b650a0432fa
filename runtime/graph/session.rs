//! What the stages work with.

use anyhow::Result;

use super::dialogue::Dialogue;
use super::preflight::Site;
use super::state::{Stage, State};
use super::{Event, Goal, Observer};
use crate::config::Settings;
use crate::evidence::{Overrides, Progress};
use crate::model::{Model, Usage};
use crate::network::Network;
use crate::skills::Errand;
use crate::store::Journal;
use crate::tools::Toolbox;
use crate::workspace::Tree;

/// What exists from a run's first moment to its last.
pub struct Run<'a> {
    pub settings: &'a Settings,
    pub network: &'a Network,
    pub observer: &'a dyn Observer,
    pub journal: Journal,
    pub goal: Goal,
    pub state: State,
}

/// What exists once the project is set up.
pub struct Work {
    pub site: Site,
    pub model: Model,
    pub toolbox: Toolbox,
    pub overrides: Overrides,
    /// The one conversation that plans and executes.
    pub dialogue: Dialogue,
    pub _errand: Errand,
}

impl<'a> Run<'a> {
    pub fn start(settings: &'a Settings, network: &'a Network, observer: &'a dyn Observer, goal: Goal) -> Result<Self> {
        let journal = Journal::create(&settings.places.runs, settings.redactor.clone())?;
        let state = State {
            plan_only: goal == Goal::Plan,
            unreviewed: goal == Goal::Evidence,
            usage: Usage::NONE_YET,
            ..State::default()
        };
        Ok(Self { settings, network, observer, journal, goal, state })
    }

    /// For a command that only looks, and is no run to come back to.
    pub fn unrecorded(settings: &'a Settings, network: &'a Network, observer: &'a dyn Observer) -> Self {
        let run = Self {
            settings,
            network,
            observer,
            journal: Journal::default(),
            goal: Goal::Evidence,
            state: State::default(),
        };
        settings.warnings.iter().for_each(|warning| run.warn(warning));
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
        |progress| self.emit(Event::Testing { progress: &progress })
    }

    pub fn enter(&mut self, stage: Stage) -> Result<()> {
        self.network.interrupt.check()?;
        self.state.stage = stage;
        self.state.cycle += u32::from(stage == Stage::Plan);
        self.emit(Event::StageStarted { stage, cycle: self.state.cycle });
        self.settings.warnings.iter().filter(|_| stage == Stage::Preflight).for_each(|warning| self.warn(warning));
        Ok(())
    }

    /// Puts the patch on disk. It is called after every edit, so that no way of ending loses one.
    pub fn keep_patch(&mut self, base: &Tree, tree: &Tree) -> Result<()> {
        self.state.patch = self.journal.keep("patch.diff", &base.patch_to(tree)?)?;
        self.state.files = base.differences(tree).iter().map(|path| path.to_string_lossy().into_owned()).collect();
        Ok(())
    }
}
