//! The limits on what one run may spend.

use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use anyhow::Result;

use super::flags::Limits;
use super::user::UserSettings;
use crate::failure::FailureKind;

const DEFAULT_COST_USD: f64 = 5.0;
const DEFAULT_TURNS: u32 = 200;
const DEFAULT_MINUTES: f64 = 120.0;

/// The most money, tokens, model calls and time that one run may spend.
#[derive(Clone, Copy)]
pub struct Budget {
    /// The cost is in USD.
    pub cost: f64,
    /// Whether `cost` was set, and is not just the default.
    pub is_cost_set: bool,
    /// If the user sets no limit, only tokens of unknown price are limited.
    pub total_tokens: Option<u64>,
    /// One turn is one call to the model.
    pub turns: u32,
    pub time: Duration,
}

impl Budget {
    /// Takes each limit from the flags, or else from config.toml, or else from the defaults.
    pub(super) fn resolve(flags: Limits, user: &UserSettings) -> Result<Self> {
        let limits = flags.or(Limits {
            cost: user.max_cost,
            total_tokens: user.max_total_tokens,
            turns: user.max_turns,
            minutes: user.max_minutes,
        });
        Ok(Self {
            cost: cost_limit(limits.cost.unwrap_or(DEFAULT_COST_USD))?,
            is_cost_set: limits.cost.is_some(),
            total_tokens: limits.total_tokens.map(NonZeroU64::get),
            turns: limits.turns.map_or(DEFAULT_TURNS, NonZeroU32::get),
            time: time_limit(limits.minutes.unwrap_or(DEFAULT_MINUTES))?,
        })
    }
}

fn cost_limit(cost: f64) -> Result<f64> {
    if cost > 0.0 && cost.is_finite() {
        return Ok(cost);
    }
    Err(FailureKind::Usage.error(
        format!("the cost limit is {cost}"),
        "Give --max-cost a sum above 0, in USD.",
    ))
}

fn time_limit(minutes: f64) -> Result<Duration> {
    match Duration::try_from_secs_f64(minutes * 60.0) {
        Ok(time) if !time.is_zero() => Ok(time),
        _ => Err(FailureKind::Usage.error(
            format!("the time limit is {minutes}"),
            "Give --max-minutes a number above 0.",
        )),
    }
}
