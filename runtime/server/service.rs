//! Defines the state that all of the server's threads share.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::State;

use super::auth::{Authenticator, Site};
use super::delivery_counts::DeliveryCounts;
use super::sender_filter::SenderFilter;
use crate::config::{ServerSettings, Settings};
use crate::dispatch::{QueueSignal, RunExecutor};
use crate::github::RepoName;
use crate::store::ledger::{Ledger, SpendingLimits};
use crate::workspace::glob_set;

/// The state that every request and every worker shares.
pub struct Service {
    pub executor: RunExecutor,
    pub server_settings: ServerSettings,
    /// This is the folder in which the server was started. Relative paths start from it.
    pub working_folder: PathBuf,
    pub site: Site,
    pub authenticator: Authenticator,
    /// This wakes the dispatcher after a change to the queue.
    pub queue_signal: QueueSignal,
    pub sender_filter: SenderFilter,
    pub delivery_counts: DeliveryCounts,
}

/// The argument through which axum gives a handler the [`Service`].
pub type ServiceState = State<Arc<Service>>;

impl Service {
    pub fn ledger(&self) -> &Ledger {
        &self.executor.ledger
    }

    /// Returns the settings that apply to every run.
    pub fn run_settings(&self) -> &Settings {
        &self.executor.settings
    }

    pub fn spending_limits(&self) -> SpendingLimits {
        SpendingLimits {
            daily: self.server_settings.daily_spend,
            per_run: self.run_settings().budget.cost,
        }
    }

    /// Whether the `repositories` setting lets the server work on `repo`.
    pub fn works_on(&self, repo: &RepoName) -> bool {
        let patterns: Vec<String> = self
            .server_settings
            .repositories
            .iter()
            .map(|pattern| pattern.to_lowercase())
            .collect();
        patterns.is_empty() || glob_set(&patterns).is_match(repo.to_string().to_lowercase())
    }
}
