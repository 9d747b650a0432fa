//! The limit on what semantic search may spend.

use std::time::Duration;

use crate::model::Usage;

/// What may be spent on embedding code.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// The cost is in USD.
    pub cost: f64,
    pub tokens: u64,
    /// This limit holds in place of the cost, if that is not known.
    pub unpriced_tokens: u64,
    /// No request lasts beyond this time from the start.
    pub time: Duration,
}

impl Allowance {
    /// Returns one of `parts` equal parts of the money and the tokens, with all of the time.
    pub fn divided_by(self, parts: usize) -> Self {
        Self {
            cost: self.cost / parts as f64,
            tokens: self.tokens / parts as u64,
            unpriced_tokens: self.unpriced_tokens / parts as u64,
            time: self.time,
        }
    }

    /// Returns whether there is room for `estimate` on top of `used`.
    pub(super) fn covers(&self, used: Usage, estimate: Usage) -> bool {
        let tokens = used.tokens().saturating_add(estimate.tokens());
        // A provider that reports its costs has no price to estimate with.
        let is_paid_for = match used.cost_usd {
            Some(cost) => cost + estimate.cost_usd.unwrap_or(0.0) <= self.cost,
            None => tokens <= self.unpriced_tokens,
        };
        is_paid_for && tokens <= self.tokens
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cap_on_unpriced_tokens_holds_only_where_the_cost_is_unknown() {
        let allowance = Allowance {
            cost: 1.0,
            tokens: 1000,
            unpriced_tokens: 100,
            time: Duration::MAX,
        };
        for (input_tokens, cost_usd, is_covered) in [
            (400, Some(0.5), true),
            (400, Some(0.6), false),
            (600, Some(0.0), false),
            (50, None, true),
            (60, None, false),
        ] {
            let half = Usage {
                input_tokens,
                cost_usd,
                ..Usage::default()
            };
            assert_eq!(allowance.covers(half, half), is_covered, "{half:?}");
        }
    }
}
