//! Sees a run of the ledger through, for the server's own workers and for a fleet's alike.

mod bell;
mod order;
mod row;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
pub use bell::Bell;
pub use order::{Launcher, Order};
pub use row::{describe, entry_of};
use serde_json::Value;

use crate::config::Settings;
use crate::github::{CommentThread, GitHub, RepoName};
use crate::network::{Interrupt, Network};
use crate::publishing::{ERROR_COMMENT, STATUS_COMMENT_MARK};
use crate::store::StoredRun;
use crate::store::ledger::{Ledger, LedgerEntry, QueueState, SpendingLimits, Summary};

/// For a run whose process dies, as when memory runs out.
pub const MOST_STARTS: usize = 3;
const REACTION: Duration = Duration::from_millis(50);
const BETWEEN_REPORTS: Duration = Duration::from_secs(1);

/// Has queued runs done, until the network's interrupt is raised.
pub type Dispatcher = Box<dyn FnOnce(&Foreman, SpendingLimits, &Bell) + Send>;

pub struct Foreman {
    pub settings: Settings,
    pub network: Network,
    pub ledger: Ledger,
    pub launcher: Launcher,
}

impl Foreman {
    pub fn github(&self, repo: &RepoName) -> Result<GitHub> {
        Ok(GitHub::new(&self.settings.github, &self.network)?.for_repo(repo))
    }

    fn so_far(&self, entry: &LedgerEntry) -> Summary {
        entry_of(&StoredRun::new(&self.settings.runs, &entry.run_id))
            .map_or(entry.summary.clone(), |now| now.summary)
    }

    fn report(&self, entry: &LedgerEntry) {
        let summary = Summary {
            result: None,
            reason: None,
            ..self.so_far(entry)
        };
        if let Err(error) = self
            .ledger
            .record_progress(entry, QueueState::Running, &summary)
        {
            tracing::warn!(
                run_id = entry.run_id,
                "the list of runs is not current: {error:#}"
            );
        }
    }

    /// Has one process work on a started run until it ends or `stop` is raised, and keeps its row current.
    /// Gives the object that `run --json` prints, unless the process died or was stopped short.
    pub fn attend(&self, entry: &LedgerEntry, stop: &Interrupt) -> Result<Option<Value>> {
        let mut order = Order::parse(entry.work.as_deref().unwrap_or_default())?;
        (order.flags.limits.cost, order.approved, order.turn) =
            (Some(entry.allowance), entry.approved > 0, entry.turn);
        tracing::info!(
            run_id = entry.run_id,
            repo = entry.repo,
            issue = entry.issue,
            "a run starts"
        );
        let ((work, lifeline), (sender, ended)) = (self.launcher.start(&order)?, mpsc::channel());
        std::thread::spawn(move || sender.send(work.outcome()));

        let (stored, mut position) = (StoredRun::new(&self.settings.runs, &entry.run_id), 0);
        let (mut lifeline, mut reported) = (Some(lifeline), Instant::now());
        let outcome = loop {
            match ended.recv_timeout(REACTION) {
                Err(RecvTimeoutError::Timeout) => drop(lifeline.take_if(|_| stop.is_raised())),
                outcome => break outcome.ok().flatten(),
            }
            if reported.elapsed() >= BETWEEN_REPORTS {
                if let Some((next, _)) = stored.events_from(position).unwrap_or_default().pop() {
                    position = next;
                    self.report(entry);
                }
                // However else word of a cancellation or a takeover may come.
                let now = self.ledger.get(&entry.run_id).ok().flatten();
                if now.is_some_and(|now| (now.state, now.turn) != (QueueState::Running, entry.turn))
                {
                    stop.raise();
                }
                reported = Instant::now();
            }
        };
        let outcome = outcome.filter(|outcome| !stop.is_raised() || outcome["status"] != "error");
        outcome.is_none().then(|| self.report(entry));
        Ok(outcome)
    }

    /// Records `outcome`, and gives the state that follows from it.
    pub fn conclude(&self, entry: &LedgerEntry, outcome: &Value) -> Result<QueueState> {
        let text = |field: &str| outcome[field].as_str().map(String::from);
        let summary = Summary {
            result: text("status"),
            reason: text("reason"),
            ..self.so_far(entry)
        };
        let state = if outcome["unconfirmed"] == true {
            QueueState::AwaitingApproval
        } else {
            QueueState::Done
        };
        // A run that got further has said so itself.
        if outcome["status"] == "error" && outcome["resumable"] != true {
            self.tell_issue(entry, ERROR_COMMENT);
        }
        let Summary {
            result: status,
            cost_usd,
            pr_url,
            ..
        } = &summary;
        tracing::info!(
            run_id = entry.run_id,
            status,
            cost_usd,
            pr_url,
            "a run has stopped"
        );
        self.ledger
            .record_progress(entry, state, &summary)
            .map(|()| state)
    }

    /// For a run that a maintainer asked for on GitHub, and that cannot speak for itself.
    pub fn tell_issue(&self, entry: &LedgerEntry, text: &str) {
        let tell = || {
            let repo: RepoName = entry.repo.parse().map_err(anyhow::Error::msg)?;
            let (number, text) = (
                entry.issue.unwrap_or(0),
                format!("{text}\n\nRun `{}`.", entry.run_id),
            );
            self.github(&repo)?.upsert_comment(
                &repo,
                number,
                CommentThread::Conversation,
                STATUS_COMMENT_MARK,
                &text,
            )
        };
        if entry.origin == "webhook" && entry.kind == "run" && entry.doubtful == 0 {
            tell().unwrap_or_else(|error| {
                tracing::warn!(run_id = entry.run_id, "no comment was left: {error:#}")
            });
        }
    }
}
