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
    /// This is set only where `cost_usd` is `None`, and only if there are prices to estimate with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimated_cost_usd: Option<f64>,
}

impl Usage {
    /// The value with which a total starts. Unlike the default, it has a known cost.
    pub const ZERO: Self = Self {
        input_tokens: 0,
        output_tokens: 0,
        cached_tokens: 0,
        cost_usd: Some(0.0),
        estimated_cost_usd: None,
    };

    /// Returns the tokens that went in and out.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// Returns the cost in USD, or else its estimate.
    pub fn cost_or_estimate(&self) -> Option<f64> {
        self.cost_usd.or(self.estimated_cost_usd)
    }

    /// Adds `other` to this total. One unknown cost makes the total's cost unknown.
    pub fn add(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.combine_costs(other, |total, cost| total + cost);
    }

    /// Returns how much this total has grown since it was `earlier`.
    pub fn since(mut self, earlier: Self) -> Self {
        self.input_tokens = self.input_tokens.saturating_sub(earlier.input_tokens);
        self.output_tokens = self.output_tokens.saturating_sub(earlier.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_sub(earlier.cached_tokens);
        self.combine_costs(earlier, |total, earlier_total| total - earlier_total);
        self
    }

    /// The result is known if both costs are, and estimated if both can at least be estimated.
    fn combine_costs(&mut self, other: Self, combine: fn(f64, f64) -> f64) {
        let estimate = self.cost_or_estimate().zip(other.cost_or_estimate());
        let estimate = estimate.map(|(first, second)| combine(first, second));
        let is_known = self.cost_usd.is_some() && other.cost_usd.is_some();
        self.cost_usd = estimate.filter(|_| is_known);
        self.estimated_cost_usd = estimate.filter(|_| !is_known);
    }

    /// Formats the cost for the user, with extra decimals if it is under a cent.
    pub fn cost_text(&self) -> String {
        let prefix = if self.cost_usd.is_some() {
            ""
        } else {
            "about "
        };
        match self.cost_or_estimate() {
            Some(cost) if cost > 0.0 && cost < ONE_CENT_USD => format!("{prefix}${cost:.4}"),
            Some(cost) => format!("{prefix}${cost:.2}"),
            None => "cost unknown".into(),
        }
    }
}

/// Estimates how many tokens `byte_count` bytes of text take. The estimate tends to be low.
pub(super) fn estimate_tokens(byte_count: usize) -> u64 {
    (byte_count / BYTES_PER_TOKEN) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_is_only_as_certain_as_its_least_certain_part() {
        let mut total = Usage::ZERO;
        for (cost_usd, estimated_cost_usd, expected) in [
            (Some(1.0), None, "$1.00"),
            (None, Some(2.0), "about $3.00"),
            (Some(1.0), None, "about $4.00"),
            (None, None, "cost unknown"),
            (Some(1.0), None, "cost unknown"),
        ] {
            total.add(Usage {
                cost_usd,
                estimated_cost_usd,
                ..Usage::default()
            });
            assert_eq!(total.cost_text(), expected);
        }
    }
}
