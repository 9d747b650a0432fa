//! How the server is doing: `/health`, `/metrics` and the dashboard's `/summary`.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use jiff::Timestamp;
use serde_json::json;

use super::Shared;
use super::reply::{self, Reply, blocking};
use crate::store::ledger::{self, DailyTotals};

const DAYS_SUMMARISED: i64 = 14;

/// Since the server started.
#[derive(Default)]
pub struct Counters {
    deliveries: Mutex<BTreeMap<&'static str, u64>>,
}

impl Counters {
    pub fn count_delivery(&self, action: &'static str) {
        *self
            .deliveries
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(action)
            .or_default() += 1;
    }
}

fn status(tally: &DailyTotals) -> String {
    let result = tally
        .result
        .clone()
        .filter(|_| tally.state == ledger::QueueState::Done);
    result.unwrap_or_else(|| crate::text::json_name(tally.state))
}

pub async fn health(State(service): Shared) -> Reply {
    blocking(move || Ok(service.foreman.ledger.spent_today()?)).await?;
    Ok(reply::json(200, &json!({"status": "ok"})))
}

pub async fn summary(State(service): Shared) -> Reply {
    blocking(move || {
        let (today, tallies) = (Timestamp::now().as_second() / 86_400, service.foreman.ledger.daily_totals()?);
        let count = |days: &dyn Fn(i64) -> bool| {
            let mut counts: BTreeMap<String, u64> = BTreeMap::new();
            tallies.iter().filter(|tally| days(tally.day)).for_each(|tally| *counts.entry(status(tally)).or_default() += tally.runs);
            counts
        };
        let days = (today - DAYS_SUMMARISED + 1..=today).map(|day| {
            let cost = tallies.iter().filter(|tally| tally.day == day).fold(0.0, |sum, tally| sum + tally.cost_usd);
            let date = Timestamp::from_second(day * 86_400).map(|time| time.strftime("%Y-%m-%d").to_string()).ok();
            json!({"date": date, "runs": count(&|own| own == day), "cost_usd": cost})
        });
        let own = &service.own;
        let limits = json!({"workers": own.workers, "max_queued": own.max_queued, "daily_spend": own.daily_spend, "approval": own.approval, "label": own.label});
        let spent = service.foreman.ledger.spent_today()?;
        Ok(reply::json(200, &json!({"runs": count(&|_| true), "days": days.collect::<Vec<_>>(), "spent_today": spent, "limits": limits})))
    })
    .await
}

pub async fn prometheus(State(service): Shared) -> Reply {
    blocking(move || {
        let (tallies, mut text) = (service.foreman.ledger.daily_totals()?, String::new());
        let mut add = |name: &str, kind: &str, help: &str, values: Vec<(String, f64)>| {
            text += &format!("# HELP patchproof_{name} {help}\n# TYPE patchproof_{name} {kind}\n");
            text.extend(
                values
                    .iter()
                    .map(|(labels, value)| format!("patchproof_{name}{labels} {value}\n")),
            );
        };
        let mut runs = BTreeMap::from(
            ["queued", "running", "awaiting_approval"].map(|status| (status.to_owned(), 0.0)),
        );
        tallies
            .iter()
            .for_each(|tally| *runs.entry(status(tally)).or_default() += tally.runs as f64);
        let labelled = runs
            .iter()
            .map(|(status, count)| (format!("{{status={status:?}}}"), *count));
        add(
            "runs",
            "gauge",
            "Runs by their state, or by their result once done.",
            labelled.collect(),
        );
        let sum = |part: fn(&DailyTotals) -> f64| {
            tallies.iter().fold(0.0, |sum, tally| sum + part(tally))
        };
        for (name, kind, help, value) in [
            (
                "cost_usd_total",
                "counter",
                "The known cost of all listed runs.",
                sum(|tally| tally.cost_usd),
            ),
            (
                "tokens_total",
                "counter",
                "Their tokens, in and out.",
                sum(|tally| tally.tokens as f64),
            ),
            (
                "run_seconds_total",
                "counter",
                "Their time at work.",
                sum(|tally| tally.seconds),
            ),
            (
                "spent_today_usd",
                "gauge",
                "What the server's runs have spent since midnight UTC.",
                service.foreman.ledger.spent_today()?,
            ),
            (
                "daily_spend_limit_usd",
                "gauge",
                "The limit on that.",
                service.own.daily_spend,
            ),
            (
                "workers",
                "gauge",
                "How many runs may go on at once.",
                service.own.workers.get().into(),
            ),
            (
                "queue_limit",
                "gauge",
                "How many runs may wait.",
                service.own.max_queued.get().into(),
            ),
        ] {
            add(name, kind, help, vec![(String::new(), value)]);
        }
        let deliveries = service
            .counters
            .deliveries
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        let labelled = deliveries
            .iter()
            .map(|(action, count)| (format!("{{action={action:?}}}"), *count as f64));
        add(
            "webhook_deliveries_total",
            "counter",
            "Deliveries by what came of them.",
            labelled.collect(),
        );
        Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text).into_response())
    })
    .await
}
