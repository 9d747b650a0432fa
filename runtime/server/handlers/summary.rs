//! Reports the figures that the dashboard shows above its list of runs.

use std::collections::BTreeMap;

use anyhow::Result;
use axum::extract::State;
use jiff::Timestamp;
use serde::Serialize;

use crate::server::blocking::run_blocking;
use crate::server::reply::{Refusal, Reply, json_response};
use crate::server::service::{Service, ServiceState};
use crate::server::totals::{runs_by_status, sum};
use crate::store::ledger::DailyTotals;

const DAYS_SHOWN: i64 = 14;
const SECONDS_PER_DAY: i64 = 86_400;

#[derive(Serialize)]
struct ServerSummary {
    /// This counts all listed runs by their status.
    runs: BTreeMap<String, u64>,
    /// The last of these days is today.
    days: Vec<DaySummary>,
    /// This is in US dollars, since midnight UTC.
    spent_today: f64,
    limits: Limits,
}

/// The runs that were created on one day, in UTC.
#[derive(Serialize)]
struct DaySummary {
    date: Option<String>,
    runs: BTreeMap<String, u64>,
    cost_usd: f64,
}

/// The server's settings of the same names.
#[derive(Serialize)]
struct Limits {
    workers: u32,
    max_queued: u32,
    daily_spend: f64,
    approval: bool,
    label: String,
}

#[utoipa::path(
    get,
    path = "/summary",
    operation_id = "getSummary",
    summary = "Counts of runs, the last 14 days, today's spending and the limits",
    responses(
        (
            status = 200,
            description = "The summary",
            body = Object,
            content_type = "application/json",
        ),
        (status = 401, description = "No login or token", body = Refusal),
    ),
)]
pub async fn get_summary(State(service): ServiceState) -> Reply {
    let summary = run_blocking(move || Ok(summarise_server(&service)?)).await?;
    Ok(json_response(200, &summary))
}

fn summarise_server(service: &Service) -> Result<ServerSummary> {
    let settings = &service.server_settings;
    let today = Timestamp::now().as_second() / SECONDS_PER_DAY;
    let first_day = today - DAYS_SHOWN + 1;
    let totals = service.ledger().daily_totals()?;
    Ok(ServerSummary {
        runs: runs_by_status(&totals),
        days: (first_day..=today)
            .map(|day| summarise_day(day, &totals))
            .collect(),
        spent_today: service.ledger().spent_today()?,
        limits: Limits {
            workers: settings.workers.get(),
            max_queued: settings.max_queued.get(),
            daily_spend: settings.daily_spend,
            approval: settings.approval,
            label: settings.label.clone(),
        },
    })
}

/// `day` counts whole days since the start of 1970.
fn summarise_day(day: i64, all_totals: &[DailyTotals]) -> DaySummary {
    let totals = all_totals.iter().filter(|total| total.day == day);
    let midnight = Timestamp::from_second(day * SECONDS_PER_DAY).ok();
    DaySummary {
        date: midnight.map(|time| time.strftime("%Y-%m-%d").to_string()),
        runs: runs_by_status(totals.clone()),
        cost_usd: sum(totals.map(|total| total.cost_usd)),
    }
}
