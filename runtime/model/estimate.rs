//! Estimating what a request cost when the provider does not say, so that it never counts as free.

use super::conversation::Conversation;
use super::endpoint::Endpoint;
use super::reply::Reply;
use super::usage::{Usage, estimate_tokens};

/// Estimates the usage of a reply that did not arrive whole.
///
/// `reported` is what the provider had counted by then, and `output_bytes` is how much had come.
pub fn usage_of_lost_reply(
    endpoint: &Endpoint,
    conversation: &Conversation,
    reported: Usage,
    output_bytes: usize,
) -> Usage {
    let expected = conversation.expected_usage();
    let mut usage = if reported.input_tokens > 0 {
        reported
    } else {
        Usage {
            input_tokens: with_margin(expected.input_tokens),
            ..expected
        }
    };
    // Reasoning may be hidden, so what arrived can be much less than what was written.
    usage.output_tokens = estimate_tokens(output_bytes)
        .max(reported.output_tokens)
        .max(expected.output_tokens);

    let costs = [reported.cost_usd, endpoint.estimate_cost(&usage)];
    usage.cost_usd = costs.into_iter().flatten().reduce(f64::max);
    usage
}

/// An estimate from the length of a text tends to be low, and nothing will correct this one later.
fn with_margin(tokens: u64) -> u64 {
    tokens.saturating_add(tokens / 3)
}

/// Estimates the next call, for a budget to allow or refuse. A provider's cache may have expired, so
/// the whole prompt is priced as new.
pub fn usage_of_next_call(endpoint: &Endpoint, conversation: &Conversation) -> Usage {
    let mut usage = Usage {
        input_tokens: conversation.next_prompt_tokens(),
        output_tokens: conversation.expected_usage().output_tokens,
        ..Usage::default()
    };
    usage.cost_usd = endpoint.estimate_cost(&usage);
    usage
}

/// Estimates the cost of a whole reply whose cost is unknown, if anything is known of the prices.
pub fn cost_of_reply(
    endpoint: &Endpoint,
    conversation: &Conversation,
    reply: &Reply,
) -> Option<f64> {
    if reply.usage.input_tokens > 0 {
        return endpoint.estimate_cost(&reply.usage);
    }
    endpoint.estimate_cost(&Usage {
        output_tokens: reply.estimated_tokens(),
        ..conversation.expected_usage()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Turn;

    /// Returns a conversation whose last reply had a cached prompt of 1,000 tokens, and 100 more.
    fn conversation() -> Conversation {
        let usage = Usage {
            input_tokens: 1000,
            output_tokens: 100,
            cached_tokens: 500,
            ..Usage::default()
        };
        let mut conversation = Conversation::new("", Vec::new());
        conversation.push(Turn::Assistant(Reply {
            usage,
            ..Reply::default()
        }));
        conversation
    }

    #[test]
    fn a_lost_reply_pays_for_its_prompt_and_for_what_had_arrived() {
        let endpoint = Endpoint::named("anthropic/claude-haiku-4-5");

        let usage = usage_of_lost_reply(&endpoint, &conversation(), Usage::default(), 4000);

        assert_eq!(usage.tokens(), with_margin(1100) + 1000);
        // The terms are plain input, cached input and output, as tokens times price.
        let cost = (466.0 * 1.0 + 1000.0 * 0.1 + 1000.0 * 5.0) / 1e6;
        assert_eq!(usage.cost_usd, Some(cost));
    }

    #[test]
    fn the_next_call_pays_for_what_was_added_and_finds_nothing_cached() {
        let endpoint = Endpoint::named("anthropic/claude-haiku-4-5");
        let mut conversation = conversation();
        conversation.push(Turn::User {
            results: Vec::new(),
            text: Some("a".repeat(4000)),
        });

        let usage = usage_of_next_call(&endpoint, &conversation);

        assert_eq!(usage.tokens(), 2100 + 100);
        assert_eq!(usage.cost_usd, Some((2100.0 + 100.0 * 5.0) / 1e6));
    }

    #[test]
    fn without_prices_earlier_replies_give_the_cost_or_else_it_is_unknown() {
        let mut endpoint = Endpoint::named("openrouter/any");
        let cost_at = |endpoint: &Endpoint| {
            usage_of_lost_reply(endpoint, &conversation(), Usage::default(), 0).cost_usd
        };
        assert_eq!(cost_at(&endpoint), None);

        endpoint.observed.cost_per_token = Some(0.5);
        assert_eq!(cost_at(&endpoint), Some(783.0));
    }
}
