//! Keeps the total that the server's runs have spent on each day, in US dollars.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use super::limits::SpendingLimits;
use crate::store::sql::{Database, Transaction};

/// Returns today's total, which starts again at midnight UTC.
pub fn spent_today(database: &dyn Database) -> Result<f64> {
    let statement = "SELECT cost_usd FROM patchproof_spending WHERE day = $1";
    let rows = database.rows(statement, &[json!(today())])?;
    let spent = rows.first().and_then(|row| row["cost_usd"].as_f64());
    Ok(spent.unwrap_or(0.0))
}

pub fn add_to_today(transaction: &mut dyn Transaction, cost_usd: f64) -> Result<()> {
    let statement = "INSERT INTO patchproof_spending VALUES ($1, $2)
        ON CONFLICT (day) DO UPDATE SET cost_usd = patchproof_spending.cost_usd + $2";
    transaction.rows(statement, &[json!(today()), json!(cost_usd)])?;
    Ok(())
}

/// Returns how much a run that starts now may spend, or 0 if it must wait.
///
/// What each running run may still spend is reserved for it, except for `excluded_run_id`, so that
/// a run which is started again does not compete with itself.
pub fn available_now(
    transaction: &mut dyn Transaction,
    limits: SpendingLimits,
    excluded_run_id: Option<&str>,
) -> Result<f64> {
    let statement = "SELECT (SELECT cost_usd FROM patchproof_spending WHERE day = $1) AS spent,
            sum(allowance - COALESCE(cost_usd, 0)) AS reserved
        FROM patchproof_runs
        WHERE state = 'running' AND allowance > COALESCE(cost_usd, 0) AND run_id <> $2";
    let parameters = [json!(today()), json!(excluded_run_id.unwrap_or(""))];
    let mut rows = transaction.rows(statement, &parameters)?;

    let row = rows.pop().unwrap_or_default();
    let spent_today = row["spent"].as_f64().unwrap_or(0.0);
    let reserved = row["reserved"].as_f64().unwrap_or(0.0);
    Ok(limits.available(spent_today, reserved))
}

fn today() -> String {
    Timestamp::now().strftime("%Y-%m-%d").to_string()
}
