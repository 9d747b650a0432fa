//! Supervises a run's process, and records the run's progress and outcome in the ledger.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::ledger_entry::entry_from_journal;
use super::outcome::ProcessOutcome;
use super::process::{Launcher, ProcessState, RunProcess};
use super::queue_signal::QueueSignal;
use super::queued_request::QueuedRequest;
use crate::config::Settings;
use crate::github::{CommentThread, GitHub, RepoName};
use crate::network::{Interrupt, Network};
use crate::publishing::{ERROR_COMMENT, STATUS_COMMENT_MARK};
use crate::run::{History, Stage};
use crate::store::StoredRun;
use crate::store::ledger::{Ledger, LedgerEntry, QueueState, SpendingLimits, Summary};

/// A run whose process keeps dying, for example for lack of memory, is started this often in all.
pub const MAX_STARTS: usize = 3;
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const LEDGER_SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// A loop that gets queued runs started, within the spending limits. It returns when the network's
/// interrupt is raised.
pub type Dispatcher = Box<dyn FnOnce(&RunExecutor, SpendingLimits, &QueueSignal) + Send>;

/// Executes runs that have been claimed from the ledger's queue.
///
/// A caller passes a claimed run to [`Self::execute`], and again if it wants another try. It then
/// passes the final outcome to [`Self::record_outcome`].
pub struct RunExecutor {
    pub settings: Settings,
    pub network: Network,
    pub ledger: Ledger,
    pub launcher: Launcher,
}

impl RunExecutor {
    /// Has one process work on a claimed run until the run ends or `stop` is raised. Meanwhile, it
    /// keeps the run's row current, and raises `stop` if the run is cancelled or taken over.
    ///
    /// Returns `None` if the process died, or was stopped before it had a result.
    pub fn execute(&self, entry: &LedgerEntry, stop: &Interrupt) -> Result<Option<ProcessOutcome>> {
        let mut request = QueuedRequest::parse(entry.work.as_deref().unwrap_or_default())?;
        request.flags.limits.cost = Some(entry.cost_limit_usd);
        request.approved = entry.approved > 0;
        request.has_spent = entry.summary.tokens > 0;
        request.turn = entry.turn;

        tracing::info!(
            run_id = entry.run_id,
            repo = entry.repo,
            issue = entry.issue,
            "a run starts"
        );
        let process = RunProcess::start(&self.launcher, &request)?;
        let outcome = match self.supervise(process, entry, stop) {
            // A process that is told to stop reports an error, which is not the run's result.
            Some(outcome) if stop.is_raised() && outcome.is_error() => {
                self.record_push_before_cancellation(entry, &outcome)?;
                None
            }
            outcome => outcome,
        };

        if outcome.is_none() {
            self.record_progress(entry);
        }
        Ok(outcome)
    }

    /// Waits for the process to exit, and returns the outcome that it printed.
    fn supervise(
        &self,
        mut process: RunProcess,
        entry: &LedgerEntry,
        stop: &Interrupt,
    ) -> Option<ProcessOutcome> {
        let stored = StoredRun::new(&self.settings.runs, &entry.run_id);
        let mut journal_position = 0;
        let mut last_sync = Instant::now();
        loop {
            if let ProcessState::Exited(outcome) = process.wait(STOP_CHECK_INTERVAL) {
                return outcome;
            }
            if stop.is_raised() {
                process.ask_to_stop();
            }
            if last_sync.elapsed() < LEDGER_SYNC_INTERVAL {
                continue;
            }

            let new_events = stored.events_from(journal_position).unwrap_or_default();
            if let Some((next_position, _)) = new_events.last() {
                journal_position = *next_position;
                self.record_progress(entry);
            }
            // The caller usually raises `stop` for these too, but the news may not reach it.
            if self.is_cancelled_or_taken_over(entry) {
                stop.raise();
            }
            last_sync = Instant::now();
        }
    }

    /// If the ledger cannot be read, the answer is no, and the run goes on.
    fn is_cancelled_or_taken_over(&self, entry: &LedgerEntry) -> bool {
        let Ok(Some(current)) = self.ledger.get(&entry.run_id) else {
            return false;
        };
        current.state != QueueState::Running || current.turn != entry.turn
    }

    /// Updates the figures in the row of a run that has no result yet.
    fn record_progress(&self, entry: &LedgerEntry) {
        let summary = Summary {
            result: None,
            reason: None,
            ..self.current_summary(entry)
        };
        let recorded = self
            .ledger
            .record_progress(entry, QueueState::Running, &summary);
        if let Err(error) = recorded {
            tracing::warn!(
                run_id = entry.run_id,
                "the list of runs is not current: {error:#}"
            );
        }
    }

    /// Summarizes the run's journal. Without a journal, the summary in `entry` still holds.
    fn current_summary(&self, entry: &LedgerEntry) -> Summary {
        let stored = StoredRun::new(&self.settings.runs, &entry.run_id);
        match entry_from_journal(&stored) {
            Some(from_journal) => from_journal.summary,
            None => entry.summary.clone(),
        }
    }

    /// Stores a run's outcome in the ledger, and returns the state that the outcome leads to.
    pub fn record_outcome(
        &self,
        entry: &LedgerEntry,
        outcome: &ProcessOutcome,
    ) -> Result<QueueState> {
        let summary = Summary {
            result: outcome.status.clone(),
            reason: outcome.reason.clone(),
            ..self.current_summary(entry)
        };
        let state = if outcome.unconfirmed {
            QueueState::AwaitingApproval
        } else {
            QueueState::Done
        };

        // A run that got far enough to be resumable has commented on its error itself.
        if outcome.is_error() && !outcome.resumable {
            self.comment_on_issue(entry, ERROR_COMMENT);
        }
        tracing::info!(
            run_id = entry.run_id,
            status = summary.result,
            cost_usd = summary.cost_usd,
            pr_url = summary.pr_url,
            "a run has stopped"
        );
        self.ledger.record_progress(entry, state, &summary)?;
        self.record_push_before_cancellation(entry, outcome)?;
        Ok(state)
    }

    /// Says in a cancelled run's row how far the run had come with publishing.
    fn record_push_before_cancellation(
        &self,
        entry: &LedgerEntry,
        outcome: &ProcessOutcome,
    ) -> Result<()> {
        let status = outcome.status.as_deref().unwrap_or_default();
        let reason = match (&outcome.branch, &outcome.pr_url) {
            (Some(_), Some(url)) if matches!(status, "verified" | "unverified") => {
                let reason = "The cancellation came too late, and the change is published. \
                              To take it back, close or revert it on GitHub.";
                if self.ledger.correct_cancellation(entry, status, reason)? {
                    self.comment_on_issue(entry, &format!("{reason} {url}"));
                }
                return Ok(());
            }
            (Some(_), Some(url)) => format!("It was cancelled after it had pushed to {url}."),
            (Some(branch), None) => format!(
                "It was cancelled after it had pushed the branch {branch}. GitHub has not \
                 confirmed a pull request from it."
            ),
            (None, _) if outcome.is_error() && self.was_publishing(entry) => {
                "It was cancelled while it was publishing. It has opened no pull request, but \
                 its commit may have reached GitHub."
                    .into()
            }
            (None, _) => return Ok(()),
        };
        self.ledger
            .correct_cancellation(entry, "cancelled", &reason)?;
        Ok(())
    }

    fn was_publishing(&self, entry: &LedgerEntry) -> bool {
        let history = History::read(&StoredRun::new(&self.settings.runs, &entry.run_id));
        history.is_ok_and(|it| {
            it.stages
                .last()
                .is_some_and(|last| last.stage == Stage::Publish)
        })
    }

    /// Sets the status comment on a run's issue, for a run that has no process to do so. It does
    /// nothing unless a maintainer asked for the run on GitHub. A failure is only logged.
    pub fn comment_on_issue(&self, entry: &LedgerEntry, text: &str) {
        let is_from_maintainer = entry.origin == "webhook" && entry.is_sender_unconfirmed == 0;
        if !is_from_maintainer || entry.kind != "run" {
            return;
        }
        if let Err(error) = self.upsert_status_comment(entry, text) {
            tracing::warn!(run_id = entry.run_id, "no comment was left: {error:#}");
        }
    }

    fn upsert_status_comment(&self, entry: &LedgerEntry, text: &str) -> Result<()> {
        let repo: RepoName = entry.repo.parse().map_err(anyhow::Error::msg)?;
        let issue_number = entry.issue.unwrap_or(0);
        let body = format!("{text}\n\nRun `{}`.", entry.run_id);
        self.github(&repo)?.upsert_comment(
            &repo,
            issue_number,
            CommentThread::Conversation,
            STATUS_COMMENT_MARK,
            &body,
        )
    }

    /// Makes a GitHub client that has the credentials for `repo`.
    pub fn github(&self, repo: &RepoName) -> Result<GitHub> {
        let github = GitHub::new(&self.settings.github, &self.network)?;
        Ok(github.for_repo(repo))
    }
}
