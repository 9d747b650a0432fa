//! The limits that are checked before each model call. A run's attempts share them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::session::Run;
use crate::failure::Kind;
use crate::model::{Conversation, Reply, Usage};

/// For tokens whose price is unknown, unless the user has set a limit for all.
const MOST_UNPRICED_TOKENS: u64 = 5_000_000;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Spent {
    /// As far as it is known.
    cost: f64,
    /// The next call repeats the last one's prompt, so it is expected to cost as much.
    last_cost: f64,
    /// Estimated where a server does not count them.
    tokens: u64,
    unpriced_tokens: u64,
    turns: u32,
    pub seconds: f64,
}

/// What each attempt has spent, by its run's id.
#[derive(Clone, Default)]
pub struct Purse(Arc<Mutex<HashMap<String, Spent>>>);

impl Spent {
    pub fn add(&mut self, conversation: &Conversation, reply: &Reply) {
        let Usage {
            input_tokens,
            output_tokens,
            cost_usd,
            ..
        } = reply.usage;
        let tokens = match input_tokens {
            0 if cost_usd.is_none() => conversation.estimated_tokens() + reply.estimated_tokens(),
            _ => input_tokens.saturating_add(output_tokens),
        };
        self.last_cost = cost_usd
            .filter(|cost| *cost > 0.0)
            .unwrap_or(self.last_cost);
        self.cost += cost_usd.unwrap_or(0.0);
        self.tokens = self.tokens.saturating_add(tokens);
        self.unpriced_tokens = self
            .unpriced_tokens
            .saturating_add(cost_usd.map_or(tokens, |_| 0));
        self.turns += 1;
    }
}

impl Purse {
    /// Records one attempt's share, and gives all.
    pub fn note(&self, run_id: &str, spent: Spent) -> Vec<Spent> {
        let mut shares = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        shares.insert(run_id.to_owned(), spent);
        shares.values().copied().collect()
    }
}

impl Run<'_> {
    pub fn check_budget(&mut self, least_cost: f64) -> Result<()> {
        self.count_time();
        let (budget, spent) = (self.settings.budget, self.state.spent);
        let own = Spent {
            last_cost: spent.last_cost.max(least_cost),
            ..spent
        };
        let shares = self.purse.note(&self.journal.run_id, own);
        let sum = |part: fn(&Spent) -> u64| shares.iter().map(part).fold(0, u64::saturating_add);
        // Every other attempt may have a call under way.
        let (cost, coming) = shares.iter().fold((0.0, 0.0), |sums, own| {
            (sums.0 + own.cost, sums.1 + own.last_cost)
        });
        let (tokens, most_tokens, kind) = match budget.total_tokens {
            Some(limit) => (sum(|own| own.tokens), limit, ""),
            None => (
                sum(|own| own.unpriced_tokens),
                MOST_UNPRICED_TOKENS,
                " of unknown price",
            ),
        };

        let (problem, flag) = if cost + coming > budget.cost {
            let spent = Usage {
                cost_usd: Some(cost),
                ..Usage::default()
            }
            .cost_text();
            (
                format!(
                    "the run has spent {spent} of its ${}, which leaves too little for a call",
                    budget.cost
                ),
                "--max-cost",
            )
        } else if tokens >= most_tokens {
            (
                format!("the run has used {tokens} tokens{kind}, and its limit is {most_tokens}"),
                "--max-total-tokens",
            )
        } else if own.turns >= budget.turns {
            (
                format!("the model has had all of its {} turns", budget.turns),
                "--max-turns",
            )
        } else if own.seconds >= budget.time.as_secs_f64() {
            (
                format!(
                    "the run has had all of its {} minutes",
                    budget.time.as_secs_f64() / 60.0
                ),
                "--max-minutes",
            )
        } else {
            return Ok(());
        };
        Err(Kind::GaveUp.error(problem, format!("Raise {flag} to let it go further.")))
    }

    /// Frees what was set aside for this attempt's next call.
    pub fn stop_spending(&self) {
        self.purse.note(
            &self.journal.run_id,
            Spent {
                last_cost: 0.0,
                ..self.state.spent
            },
        );
    }
}
