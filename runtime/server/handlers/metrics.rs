//! Reports the server's figures in Prometheus's text format.

use std::collections::BTreeMap;

use anyhow::Result;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::server::blocking::run_blocking;
use crate::server::reply::{Refusal, Reply};
use crate::server::service::{Service, ServiceState};
use crate::server::totals::{runs_by_status, sum};

#[utoipa::path(
    get,
    path = "/metrics",
    operation_id = "getMetrics",
    summary = "Metrics for Prometheus",
    responses(
        (status = 200, description = "The text format", body = String, content_type = "text/plain"),
        (status = 401, description = "No login or token", body = Refusal),
    ),
)]
pub async fn get_metrics(State(service): ServiceState) -> Reply {
    let text = run_blocking(move || Ok(render_metrics(&service)?)).await?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4")], text).into_response())
}

fn render_metrics(service: &Service) -> Result<String> {
    let settings = &service.server_settings;
    let totals = service.ledger().daily_totals()?;
    let spent_today = service.ledger().spent_today()?;

    let mut runs = runs_by_status(&totals);
    // These series are reported even when they are 0, so that a graph of the queue has no gaps.
    for status in ["queued", "running", "awaiting_approval"] {
        runs.entry(status.to_owned()).or_default();
    }

    let metrics = [
        Metric::gauge("runs", "Runs by their state, or by their result once done.")
            .with_counts("status", &runs),
        Metric::counter("cost_usd_total", "The known cost of all listed runs.")
            .with_value(sum(totals.iter().map(|total| total.cost_usd))),
        Metric::counter("tokens_total", "Their tokens, in and out.")
            .with_value(sum(totals.iter().map(|total| total.tokens as f64))),
        Metric::counter("run_seconds_total", "Their time at work.")
            .with_value(sum(totals.iter().map(|total| total.seconds))),
        Metric::gauge(
            "spent_today_usd",
            "What the server's runs have spent since midnight UTC.",
        )
        .with_value(spent_today),
        Metric::gauge("daily_spend_limit_usd", "The limit on that.")
            .with_value(settings.daily_spend),
        Metric::gauge("workers", "How many runs may go on at once.")
            .with_value(settings.workers.get().into()),
        Metric::gauge("queue_limit", "How many runs may wait.")
            .with_value(settings.max_queued.get().into()),
        Metric::counter(
            "webhook_deliveries_total",
            "Deliveries by what came of them.",
        )
        .with_counts("action", &service.delivery_counts.by_action()),
    ];
    Ok(metrics.concat())
}

/// The description of a metric. Giving it its values renders it as text.
struct Metric {
    /// The text has `patchproof_` before this name.
    name: &'static str,
    kind: &'static str,
    help: &'static str,
}

impl Metric {
    fn gauge(name: &'static str, help: &'static str) -> Self {
        let kind = "gauge";
        Self { name, kind, help }
    }

    fn counter(name: &'static str, help: &'static str) -> Self {
        let kind = "counter";
        Self { name, kind, help }
    }

    fn with_value(&self, value: f64) -> String {
        format!("{}patchproof_{} {value}\n", self.header(), self.name)
    }

    /// Renders one sample for each key of `counts`, with that key as the value of `label`.
    fn with_counts(&self, label: &str, counts: &BTreeMap<String, u64>) -> String {
        let mut text = self.header();
        for (key, count) in counts {
            text += &format!("patchproof_{}{{{label}={key:?}}} {count}\n", self.name);
        }
        text
    }

    fn header(&self) -> String {
        let Self { name, kind, help } = self;
        format!("# HELP patchproof_{name} {help}\n# TYPE patchproof_{name} {kind}\n")
    }
}
