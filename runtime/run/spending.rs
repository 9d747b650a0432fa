//! What a run has used of its budget. `agent/budget.rs` checks this against the limits.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::Budget;
use crate::model::{Conversation, Reply, Usage};

/// What one run, or one attempt of a run, has used so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Spent {
    /// The cost in USD of the calls whose cost is known or can be estimated.
    pub cost: f64,
    /// The cost of the last call. The next call repeats its prompt, so it will cost about as much.
    pub last_cost: f64,
    /// The tokens of the last call.
    #[serde(default)]
    pub last_tokens: u64,
    /// All tokens. They are estimated where the server does not count them.
    pub tokens: u64,
    /// The tokens of the calls whose cost is not known.
    pub unpriced_tokens: u64,
    pub turns: u32,
    /// The time that the run has been working, without the time for which it was stopped.
    pub seconds: f64,
    /// The estimate for the call that is about to be made or is under way.
    #[serde(skip)]
    pub next_call: Usage,
}

impl Spent {
    /// Returns how much of the budget's time has not been used.
    pub fn time_left(&self, budget: &Budget) -> Duration {
        let spent = Duration::try_from_secs_f64(self.seconds).unwrap_or(Duration::MAX);
        budget.time.saturating_sub(spent)
    }

    /// Counts one call of the model, which answered `conversation` with `reply`.
    pub fn add(&mut self, conversation: &Conversation, reply: &Reply) {
        let usage = reply.usage;
        // A reply that no provider gave, such as a recorded one, is known to have used nothing.
        let is_uncounted = usage.input_tokens == 0 && usage != Usage::ZERO;
        let tokens = if is_uncounted {
            conversation.estimated_tokens() + reply.estimated_tokens()
        } else {
            usage.tokens()
        };
        self.add_usage(usage, tokens);
        self.turns += 1;
        self.last_tokens = tokens;
        self.next_call = Usage::ZERO;
    }

    /// Counts a reply that did not arrive whole, which takes no turn. Its cost also goes into
    /// `total`, whose tokens stay those of the replies that did arrive.
    pub fn add_lost_reply(&mut self, usage: Usage, total: &mut Usage) {
        // The retry has to pay for a whole reply, so it is not expected to cost any less.
        let expected_cost = self.last_cost;
        self.add_usage(usage, usage.tokens());
        self.last_cost = self.last_cost.max(expected_cost);
        total.add(Usage {
            cost_usd: usage.cost_usd,
            ..Usage::ZERO
        });
    }

    /// Counts what the embedding model has used, which says nothing about the next reply's cost.
    pub fn add_embeddings(&mut self, usage: Usage) {
        let expected_cost = self.last_cost;
        self.add_usage(usage, usage.tokens());
        self.last_cost = expected_cost;
    }

    fn add_usage(&mut self, usage: Usage, tokens: u64) {
        self.tokens = self.tokens.saturating_add(tokens);
        if usage.cost_usd.is_none() {
            self.unpriced_tokens = self.unpriced_tokens.saturating_add(tokens);
        }
        if let Some(cost) = usage.cost_or_estimate()
            && cost > 0.0
        {
            self.cost += cost;
            self.last_cost = cost;
        }
    }
}

/// What each attempt of a run has spent, by the attempt's run id. The attempts share one budget.
#[derive(Clone, Default)]
pub struct SharedSpending(Arc<Mutex<HashMap<String, Spent>>>);

impl SharedSpending {
    /// Records what one attempt has spent, and returns the figures of all attempts.
    pub fn update(&self, run_id: &str, spent: Spent) -> Vec<Spent> {
        let mut by_run = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        by_run.insert(run_id.to_owned(), spent);
        by_run.values().copied().collect()
    }
}
