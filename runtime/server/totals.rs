//! Adds up the ledger's daily totals, for `/summary` and `/metrics`.

use std::collections::BTreeMap;

use crate::store::ledger::{DailyTotals, QueueState};
use crate::text::json_name;

/// Counts runs by their result if they are done, and otherwise by their state.
pub fn runs_by_status<'a>(
    totals: impl IntoIterator<Item = &'a DailyTotals>,
) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for total in totals {
        let status = match &total.result {
            Some(result) if total.state == QueueState::Done => result.clone(),
            _ => json_name(total.state),
        };
        *counts.entry(status).or_default() += total.runs;
    }
    counts
}

/// Adds up `values`. `Iterator::sum` would give -0.0 for none, and users would see the sign.
pub fn sum(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |sum, value| sum + value)
}
