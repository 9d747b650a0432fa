//! Counting tokens and what they cost.

use serde::{Deserialize, Serialize};

/// The average for English and code. It is used only where no provider has counted.
const BYTES_PER_TOKEN: usize = 4;
const ONE_CENT_USD: f64 = 0.01;

/// The tokens and the cost of one request, or the total of several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// This counts the whole prompt, including the cached part.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// This counts the part of the prompt that was read from the provider's cache.
    pub cached_tokens: u64,
    /// The cost is `None` if the price or the token counts are unknown.
    pub cost_usd: Option<f64>,
}

impl Usage {
    /// The value with which a total starts. Unlike the default, it has a known cost.
    pub const ZERO: Self = Self {
        input_tokens: 0,
        output_tokens: 0,
        cached_tokens: 0,
        cost_usd: Some(0.0),
    };

    /// Adds `other` to this total. One unknown cost makes the total's cost unknown.
    pub fn add(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.cost_usd = match (self.cost_usd, other.cost_usd) {
            (Some(total), Some(cost)) => Some(total + cost),
            _ => None,
        };
    }

    /// Returns how much this total has grown since it was `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        let cost_usd = match (self.cost_usd, earlier.cost_usd) {
            (Some(total), Some(earlier_total)) => Some(total - earlier_total),
            _ => None,
        };
        Self {
            input_tokens: self.input_tokens.saturating_sub(earlier.input_tokens),
            output_tokens: self.output_tokens.saturating_sub(earlier.output_tokens),
            cached_tokens: self.cached_tokens.saturating_sub(earlier.cached_tokens),
            cost_usd,
        }
    }

    /// Formats the cost for the user, with extra decimals if it is under a cent.
    pub fn cost_text(&self) -> String {
        match self.cost_usd {
            Some(cost) if cost > 0.0 && cost < ONE_CENT_USD => format!("${cost:.4}"),
            Some(cost) => format!("${cost:.2}"),
            None => "cost unknown".into(),
        }
    }
}

/// Estimates how many tokens `byte_count` bytes of text take. The estimate tends to be low.
pub(super) fn estimate_tokens(byte_count: usize) -> u64 {
    (byte_count / BYTES_PER_TOKEN) as u64
}
