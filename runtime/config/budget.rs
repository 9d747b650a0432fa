//! What one run may spend.

use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::files::UserSettings;
use crate::failure::FailureKind;

const DEFAULT_COST: f64 = 5.0;
const DEFAULT_TURNS: u32 = 200;
const DEFAULT_MINUTES: f64 = 120.0;

/// The limits that were given as flags.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    pub cost: Option<f64>,
    pub total_tokens: Option<NonZeroU64>,
    pub turns: Option<NonZeroU32>,
    pub minutes: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Budget {
    /// In USD.
    pub cost: f64,
    /// Without it, a cap applies only where the cost is unknown.
    pub total_tokens: Option<u64>,
    pub turns: u32,
    pub time: Duration,
}

impl Limits {
    /// These, with `others` where none is given.
    pub fn or(self, others: Self) -> Self {
        Self {
            cost: self.cost.or(others.cost),
            total_tokens: self.total_tokens.or(others.total_tokens),
            turns: self.turns.or(others.turns),
            minutes: self.minutes.or(others.minutes),
        }
    }

    pub(super) fn budget(self, user: &UserSettings) -> Result<Budget> {
        let cost = self.cost.or(user.max_cost).unwrap_or(DEFAULT_COST);
        ensure!(
            cost > 0.0 && cost.is_finite(),
            FailureKind::Usage.error(
                format!("the cost limit is {cost}"),
                "Give --max-cost a sum above 0, in USD."
            )
        );
        let minutes = self.minutes.or(user.max_minutes).unwrap_or(DEFAULT_MINUTES);
        let time = Duration::try_from_secs_f64(minutes * 60.0)
            .ok()
            .filter(|time| !time.is_zero());
        let wrong = || {
            FailureKind::Usage.error(
                format!("the time limit is {minutes}"),
                "Give --max-minutes a number above 0.",
            )
        };
        Ok(Budget {
            cost,
            total_tokens: self.total_tokens.or(user.max_total_tokens).map(Into::into),
            turns: self
                .turns
                .or(user.max_turns)
                .map_or(DEFAULT_TURNS, Into::into),
            time: time.ok_or_else(wrong)?,
        })
    }
}
