//! Offers the executor's two main methods to a caller that holds outcomes as JSON values.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::executor::Foreman;
use super::outcome::ProcessOutcome;
use crate::network::Interrupt;
use crate::store::ledger::{LedgerEntry, QueueState};

impl Foreman {
    /// Calls [`Self::execute`].
    pub fn attend(&self, entry: &LedgerEntry, stop: &Interrupt) -> Result<Option<Value>> {
        let Some(outcome) = self.execute(entry, stop)? else {
            return Ok(None);
        };
        Ok(Some(json!({
            "status": outcome.status,
            "reason": outcome.reason,
            "resumable": outcome.resumable,
            "unconfirmed": outcome.unconfirmed,
        })))
    }

    /// Calls [`Self::record_outcome`].
    pub fn conclude(&self, entry: &LedgerEntry, outcome: &Value) -> Result<QueueState> {
        self.record_outcome(entry, &ProcessOutcome::deserialize(outcome)?)
    }
}
