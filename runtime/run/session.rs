//! The surroundings that every command works in.

use anyhow::Result;

use super::event::{Event, Observer};
use super::stage::Stage;
use crate::config::Settings;
use crate::network::Network;
use crate::store::Journal;
use crate::testbed::TestbedProgress;

/// The settings, the network, and the place where events go.
///
/// This is all that a command such as `locate` needs. A `Run` adds state and checkpoints.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub settings: &'a Settings,
    pub network: &'a Network,
    pub observer: &'a dyn Observer,
    /// The journal that also gets the events. Only a run has one.
    pub(super) journal: Option<&'a Journal>,
}

impl<'a> Session<'a> {
    /// Makes a session whose events go to `observer` alone.
    pub fn new(settings: &'a Settings, network: &'a Network, observer: &'a dyn Observer) -> Self {
        Self {
            settings,
            network,
            observer,
            journal: None,
        }
    }

    /// Sends `event` to the journal and to the observer.
    pub fn emit(self, event: Event) {
        // A journal that cannot be written must not cost the run its patch, so that is only logged.
        if let Some(journal) = self.journal
            && let Err(error) = journal.append(&event)
        {
            tracing::warn!("{error:#}");
        }
        self.observer.on_event(&event);
    }

    pub fn note(self, text: impl Into<String>) {
        self.emit(Event::Note { text: text.into() });
    }

    pub fn warn(self, text: impl Into<String>) {
        self.emit(Event::Warning { text: text.into() });
    }

    pub fn warn_all(self, warnings: impl IntoIterator<Item = impl Into<String>>) {
        for warning in warnings {
            self.warn(warning);
        }
    }

    /// Shows the warnings that came up while the settings were read.
    pub fn warn_about_settings(self) {
        self.warn_all(&self.settings.warnings);
    }

    /// Reports that `stage` begins.
    pub fn announce(self, stage: Stage, cycle: u32) {
        self.emit(Event::StageStarted {
            stage: stage.reported_as(),
            cycle,
        });
    }

    /// Returns the callback that turns the testbed's progress into events.
    pub fn progress(self) -> impl Fn(TestbedProgress) + 'a {
        move |progress| match progress {
            TestbedProgress::Warning { text } => self.warn(text),
            progress => self.emit(Event::Testing { progress }),
        }
    }

    /// Fails if the user has pressed Ctrl-C, or the server has cancelled the work.
    pub fn check_interrupt(self) -> Result<()> {
        self.network.interrupt.check()
    }
}
