//! Starts queued runs, as far as the limits on workers and on spending allow.

use std::collections::HashMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::work::{Launcher, Lifeline, Order};
use super::{Service, catalogue};
use crate::store::ledger::{Entry, State, Summary};

/// For a run whose process dies, as when memory runs out.
const MOST_STARTS: usize = 3;
/// A new day brings a new allowance, and nothing else says so.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

pub struct Workers {
    launcher: Launcher,
    shift: Mutex<Shift>,
    changed: Condvar,
}

#[derive(Default)]
struct Shift {
    busy: HashMap<String, Busy>,
    has_news: bool,
}

struct Busy {
    /// The cost at which it stops.
    limit: f64,
    lifeline: Option<Lifeline>,
    is_stopped: bool,
}

impl Workers {
    pub fn new(launcher: Launcher) -> Self {
        Self { launcher, shift: Mutex::default(), changed: Condvar::new() }
    }

    fn shift(&self) -> MutexGuard<'_, Shift> {
        self.shift.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wake(&self) {
        self.shift().has_news = true;
        self.changed.notify_all();
    }

    pub fn busy(&self) -> Vec<String> {
        self.shift().busy.keys().cloned().collect()
    }

    pub fn stop(&self, run_id: &str) {
        if let Some(busy) = self.shift().busy.get_mut(run_id) {
            (busy.lifeline, busy.is_stopped) = (None, true);
        }
    }
}

/// Returns once the server is interrupted and every run has stopped. Those go on at the next start.
pub fn dispatch(service: &Service) {
    let workers = &service.workers;
    std::thread::scope(|scope| {
        while !service.network.interrupt.is_raised() {
            match next(service) {
                Ok(Some((entry, limit))) => {
                    scope.spawn(move || {
                        if let Err(error) = see_through(service, &entry, limit) {
                            tracing::error!(run_id = entry.run_id, "{error:#}");
                            let _ = service.ledger.close(&entry.run_id, State::Running, "error", &format!("{error:#}"));
                        }
                        workers.shift().busy.remove(&entry.run_id);
                        workers.wake();
                    });
                    continue;
                }
                Ok(None) => {}
                Err(error) => tracing::error!("cannot read the queue: {error:#}"),
            }
            let woken = workers.changed.wait_timeout_while(workers.shift(), LONGEST_SLEEP, |shift| !shift.has_news);
            woken.unwrap_or_else(PoisonError::into_inner).0.has_news = false;
        }
        workers.busy().iter().for_each(|run_id| workers.stop(run_id));
    });
}

/// The run to start now, with its cost limit. What running ones may still spend is set aside.
fn next(service: &Service) -> Result<Option<(Entry, f64)>> {
    // Held throughout, so that a run is never claimed and not yet stoppable.
    let mut shift = service.workers.shift();
    if shift.busy.len() >= service.own.workers.get() as usize {
        return Ok(None);
    }
    let cost = |entry: &Entry| entry.summary.cost_usd.unwrap_or(0.0);
    let mut left = service.own.daily_spend;
    for (run_id, busy) in &shift.busy {
        left -= (busy.limit - service.ledger.get(run_id)?.as_ref().map_or(0.0, cost)).max(0.0);
    }
    let (left, usual) = (left - service.ledger.spent_today()?, service.settings.budget.cost);
    let Some(entry) = service.ledger.claim(left >= usual || left > 0.0 && shift.busy.is_empty())? else {
        return Ok(None);
    };
    let limit = usual.min(cost(&entry) + left.max(f64::EPSILON));
    shift.busy.insert(entry.run_id.clone(), Busy { limit, lifeline: None, is_stopped: false });
    Ok(Some((entry, limit)))
}

fn see_through(service: &Service, entry: &Entry, limit: f64) -> Result<()> {
    let (run_id, workers) = (&entry.run_id, &service.workers);
    let mut order: Order =
        serde_json::from_str(entry.work.as_deref().unwrap_or_default()).context("cannot read the order")?;
    (order.flags.limits.cost, order.approved) = (Some(limit), entry.approved > 0);
    let stored = service.stored(run_id).context("the run has no id")?;
    let is_stopped = || workers.shift().busy.get(run_id).is_none_or(|busy| busy.is_stopped);
    tracing::info!(run_id, repo = entry.repo, issue = entry.issue, "a run starts");

    let mut outcome = None;
    for _ in 0..MOST_STARTS {
        // The last server's worker may still be winding down.
        while stored.is_running() && !is_stopped() {
            std::thread::sleep(Duration::from_millis(100));
        }
        if outcome.is_some() || is_stopped() {
            break;
        }
        let (work, lifeline) = workers.launcher.start(&order)?;
        if let Some(busy) = workers.shift().busy.get_mut(run_id).filter(|busy| !busy.is_stopped) {
            busy.lifeline = Some(lifeline);
        } else {
            drop(lifeline);
        }
        outcome = work.outcome();
    }

    let outcome =
        outcome.unwrap_or(json!({"status": "error", "reason": format!("its process died {MOST_STARTS} times")}));
    let text = |field: &Value| field.as_str().map(String::from);
    let so_far = catalogue::entry_of(&stored).map(|entry| entry.summary).unwrap_or_default();
    let summary = Summary { result: text(&outcome["status"]), reason: text(&outcome["reason"]), ..so_far };
    let (state, summary) = match outcome["unconfirmed"] == true {
        _ if is_stopped() && outcome["status"] == "error" => {
            (State::Running, Summary { result: None, reason: None, ..summary })
        }
        true => (State::AwaitingApproval, summary),
        false => (State::Done, summary),
    };
    tracing::info!(
        run_id,
        status = summary.result,
        cost_usd = summary.cost_usd,
        pr_url = summary.pr_url,
        "a run has stopped"
    );
    service.ledger.record(run_id, state, &summary)
}
