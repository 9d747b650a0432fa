//! Decides how much a run may spend, given the server's daily limit and what is spent already.

use serde::{Deserialize, Serialize};

/// A run is not started with less than its limit divided by this. It would most likely fail, and so
/// lose its place in the queue for nothing.
const MIN_BUDGET_DIVISOR: f64 = 5.0;

/// What the server's runs may spend, in US dollars.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SpendingLimits {
    /// All runs together may spend this much in one UTC day.
    pub daily: f64,
    pub per_run: f64,
}

impl SpendingLimits {
    /// Whether so little is left after `spent_today` that no more runs should start today.
    pub fn is_used_up(self, spent_today: f64) -> bool {
        let min_budget = self.per_run.min(self.daily) / MIN_BUDGET_DIVISOR;
        self.daily - spent_today < min_budget
    }

    /// Returns how much is available to a run that starts now, or 0 if it must wait. `reserved` is
    /// what the running runs may still spend.
    pub(super) fn available(self, spent_today: f64, reserved: f64) -> f64 {
        let remaining = self.daily - spent_today - reserved;
        if remaining >= self.per_run {
            return remaining;
        }

        // Running runs may leave some of their reservations unspent, so a run starts with less than
        // its full limit only when there are none to wait for.
        let has_reservations = reserved != 0.0;
        if has_reservations || self.is_used_up(spent_today) {
            return 0.0;
        }
        remaining
    }

    /// Returns the total cost at which a run must stop, if it has cost `cost_so_far` in earlier
    /// starts and `available` more may be spent.
    pub(super) fn cost_limit(self, cost_so_far: f64, available: f64) -> f64 {
        // An approved run may start with nothing available, and its limit must still be positive.
        self.per_run.min(cost_so_far + available.max(f64::EPSILON))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_starts_with_less_than_its_limit_only_when_waiting_would_not_help() {
        let limits = SpendingLimits {
            daily: 20.0,
            per_run: 5.0,
        };
        // Each case is what is spent, what is reserved, and what is then available.
        let cases = [
            (0.0, 0.0, 20.0),
            (10.0, 5.0, 5.0),
            (11.0, 5.0, 0.0),
            (16.0, 0.0, 4.0),
            (19.0, 0.0, 1.0),
            (19.5, 0.0, 0.0),
            (21.0, 0.0, 0.0),
        ];
        for (spent, reserved, expected) in cases {
            let available = limits.available(spent, reserved);
            assert_eq!(available, expected, "{spent} spent, {reserved} reserved");
        }
    }
}
