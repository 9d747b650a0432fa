//! The limits on calling the model. Only the time limit also ends a call that is under way.

use std::time::Duration;

use anyhow::Result;

use crate::config::Budget;
use crate::context::Allowance;
use crate::failure::FailureKind;
use crate::model::{Callbacks, Model, Reply, Usage};
use crate::run::{Event, Run, Spent};

/// The cap on tokens whose price is unknown. It applies unless the user has capped all tokens.
const MAX_UNPRICED_TOKENS: u64 = 5_000_000;
/// Embedding may use one part in this many of what a run has left, so that the work can still be done.
const BUDGET_PARTS_PER_EMBEDDING: usize = 4;

/// Gets the model's next reply in the run's conversation if the budget allows that, and counts what
/// it cost.
///
/// A reply that breaks off is counted too, and is asked for again only if the budget allows it.
pub fn call_within_budget(run: &mut Run, model: &mut Model) -> Result<Reply> {
    let time = remaining_time(run);
    let network = run.network.with_time_limit(time);
    let mut spent = run.state.spent;
    let mut total = run.state.usage;
    let mut has_lost_reply = false;

    let session = run.session();
    let conversation = run.state.active_conversation()?;
    let check_budget = |spent: Spent| {
        let all_attempts = run.shared_spending.update(run.id(), spent);
        check_limits(&run.settings.budget, &spent, &all_attempts)
    };
    spent.next_call = model.estimate_call(conversation);
    check_budget(spent)?;

    let callbacks = Callbacks {
        warn: &|text| session.warn(text),
        count_lost_reply: &mut |usage| {
            has_lost_reply = true;
            spent.add_lost_reply(usage, &mut total);
            session.emit(Event::ReplyLost { usage, total });
            check_budget(spent)
        },
    };
    let result = model.request_reply(conversation, &network, callbacks);
    if let Ok(reply) = &result {
        spent.add(conversation, reply);
        total.add(reply.usage);
    }
    run.state.spent = spent;
    run.state.usage = total;
    run.shared_spending.update(run.id(), spent);

    // Without this, a resumed run would have the time and the money of the lost calls again.
    if result.is_err() && (has_lost_reply || network.is_out_of_time()) {
        run.checkpoint();
    }
    match result {
        Err(_) if network.is_out_of_time() => Err(out_of_time(&run.settings.budget)),
        result => result,
    }
}

/// Returns what is left of `budget` for embedding, after all that `all_attempts` have spent.
pub fn remaining_allowance(budget: &Budget, all_attempts: &[Spent]) -> Allowance {
    let mut allowance = Allowance {
        cost: budget.cost,
        tokens: budget.total_tokens.unwrap_or(u64::MAX),
        unpriced_tokens: budget.total_tokens.unwrap_or(MAX_UNPRICED_TOKENS),
        time: Duration::MAX,
    };
    for spent in all_attempts {
        allowance.cost = (allowance.cost - spent.cost).max(0.0);
        allowance.tokens = allowance.tokens.saturating_sub(spent.tokens);
        allowance.unpriced_tokens = allowance
            .unpriced_tokens
            .saturating_sub(spent.unpriced_tokens);
    }
    allowance
}

/// Returns what this run, or this attempt of a run, may spend on embedding code from now on.
pub fn embedding_allowance(run: &Run) -> Allowance {
    let budget = &run.settings.budget;
    let all_attempts = run.shared_spending.update(run.id(), run.state.spent);
    let parts = BUDGET_PARTS_PER_EMBEDDING * all_attempts.len();
    Allowance {
        time: run.state.spent.time_left(budget),
        ..remaining_allowance(budget, &all_attempts).divided_by(parts)
    }
}

/// Counts what the embedding model has used against the run's budget.
pub fn count_embeddings(run: &mut Run, usage: Usage) {
    run.state.spent.add_embeddings(usage);
    // An unknown price makes the total an estimate. It must not hide what the replies cost.
    run.state.usage.add(Usage {
        estimated_cost_usd: usage.cost_usd.is_none().then_some(0.0),
        ..usage
    });
    run.shared_spending.update(run.id(), run.state.spent);
    run.emit(Event::Spent {
        total: run.state.usage,
    });
}

/// Returns how long a call of the model that starts now may take.
fn remaining_time(run: &mut Run) -> Duration {
    run.count_time();
    run.state.spent.time_left(&run.settings.budget)
}

/// Builds the error for a run that has reached its time limit.
fn out_of_time(budget: &Budget) -> anyhow::Error {
    let minutes = budget.time.as_secs_f64() / 60.0;
    let problem = format!("the run has had all of its {minutes} minutes");
    limit_error(problem, "--max-minutes")
}

fn limit_error(problem: String, flag: &str) -> anyhow::Error {
    FailureKind::GaveUp.error(problem, format!("Raise {flag} to let it go further."))
}

/// Frees the cost that was reserved for this attempt's next call, for the other attempts to use.
pub fn release_reserved_cost(run: &Run) {
    let spent = Spent {
        last_cost: 0.0,
        last_tokens: 0,
        next_call: Usage::ZERO,
        ..run.state.spent
    };
    run.shared_spending.update(run.id(), spent);
}

/// Cost and tokens are limited for all attempts together, and turns and time for each alone.
pub(super) fn check_limits(budget: &Budget, spent: &Spent, all_attempts: &[Spent]) -> Result<()> {
    let limit_reached = |problem: String, flag: &str| Err(limit_error(problem, flag));

    let mut cost = 0.0;
    let mut reserved_cost = 0.0;
    let mut all_tokens: u64 = 0;
    let mut reserved_tokens: u64 = 0;
    let mut unpriced_tokens: u64 = 0;
    for attempt in all_attempts {
        cost += attempt.cost;
        // Every attempt may have a call under way, which will hardly cost less than its last.
        let estimated_cost = attempt.next_call.cost_usd.unwrap_or(0.0);
        reserved_cost += estimated_cost.max(attempt.last_cost);
        let estimated_tokens = attempt.next_call.tokens().max(attempt.last_tokens);
        reserved_tokens = reserved_tokens.saturating_add(estimated_tokens);
        all_tokens = all_tokens.saturating_add(attempt.tokens);
        unpriced_tokens = unpriced_tokens.saturating_add(attempt.unpriced_tokens);
    }

    if cost + reserved_cost > budget.cost {
        let usage = Usage {
            cost_usd: Some(cost),
            ..Usage::default()
        };
        let problem = format!(
            "the run has spent {} of its ${}, which leaves too little for a call",
            usage.cost_text(),
            budget.cost
        );
        return limit_reached(problem, "--max-cost");
    }

    match budget.total_tokens {
        Some(limit) if all_tokens.saturating_add(reserved_tokens) > limit => {
            let problem = format!(
                "the run has used {all_tokens} tokens, and its limit is {limit}, \
                 which leaves too few for a call"
            );
            return limit_reached(problem, "--max-total-tokens");
        }
        None if unpriced_tokens >= MAX_UNPRICED_TOKENS => {
            let problem = format!(
                "the run has used {unpriced_tokens} tokens of unknown price, \
                 and its limit is {MAX_UNPRICED_TOKENS}"
            );
            return limit_reached(problem, "--max-total-tokens");
        }
        _ => {}
    }

    if spent.turns >= budget.turns {
        let problem = format!("the model has had all of its {} turns", budget.turns);
        return limit_reached(problem, "--max-turns");
    }

    if spent.seconds >= budget.time.as_secs_f64() {
        return Err(out_of_time(budget));
    }
    Ok(())
}
