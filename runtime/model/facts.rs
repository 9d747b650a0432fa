//! What a model's tokens cost, and how many of them fit into a request.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::Deserialize;

use super::usage::Usage;

/// Where a provider counts the tokens that it writes to its prompt cache, they cost this many times
/// the input price.
const CACHE_WRITE_PRICE_FACTOR: f64 = 1.25;
/// Prices are in USD for this many tokens.
const TOKENS_PER_PRICE: f64 = 1e6;

/// A model's prices and context size, any of which may be unknown.
///
/// This is one entry of `facts.toml`, or of `[models]` in the user's `config.toml`.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    input: Option<Price>,
    output: Option<Price>,
    /// This is the price of input that is read from the cache. It defaults to the input price.
    cached: Option<Price>,
    long_prompt: Option<Surcharge>,
    /// One request can hold at most this many tokens.
    #[serde(rename = "context")]
    pub context_tokens: Option<NonZeroU64>,
}

impl Facts {
    /// Looks up a model, given as `PROVIDER/NAME`, in the built-in table. Nothing is known about a
    /// model that is not listed.
    pub fn built_in(model: &str) -> Self {
        let table: BTreeMap<String, Self> =
            toml::from_str(include_str!("facts.toml")).unwrap_or_default();
        table.get(model).copied().unwrap_or_default()
    }

    /// Fills in what is unknown here from `fallback`.
    pub fn with_fallback(self, mut fallback: Self) -> Self {
        // These two belong with the fallback's input price, so another input price outdates them.
        if self.input.is_some() {
            fallback.cached = None;
            fallback.long_prompt = None;
        }
        Self {
            input: self.input.or(fallback.input),
            output: self.output.or(fallback.output),
            cached: self.cached.or(fallback.cached),
            long_prompt: self.long_prompt.or(fallback.long_prompt),
            context_tokens: self.context_tokens.or(fallback.context_tokens),
        }
    }

    /// Returns whether the cost of a request can be worked out from its token counts.
    pub fn has_prices(&self) -> bool {
        self.input.is_some() && self.output.is_some()
    }

    /// Returns the cost of a request that has no output, if the price is known.
    pub(super) fn input_cost_usd(&self, tokens: u64) -> Option<f64> {
        let Price(price) = self.input?;
        Some(tokens as f64 * price / TOKENS_PER_PRICE)
    }

    /// Returns the cost of one request, if the prices and the token counts are known.
    ///
    /// `cache_write_tokens` is the part of the input that the provider stored in its cache.
    pub(super) fn cost_usd(&self, usage: &Usage, cache_write_tokens: u64) -> Option<f64> {
        let Price(input_price) = self.input?;
        let Price(output_price) = self.output?;
        let Price(cached_price) = self.cached.unwrap_or(Price(input_price));
        // Every prompt has tokens, so zero means that the provider did not count them.
        if usage.input_tokens == 0 {
            return None;
        }

        let ordinary_tokens = usage
            .input_tokens
            .saturating_sub(usage.cached_tokens)
            .saturating_sub(cache_write_tokens);
        let weighted_tokens =
            ordinary_tokens as f64 + cache_write_tokens as f64 * CACHE_WRITE_PRICE_FACTOR;
        let cache_read_cost = usage.cached_tokens as f64 * cached_price;
        let mut input_cost = weighted_tokens * input_price + cache_read_cost;
        let mut output_cost = usage.output_tokens as f64 * output_price;

        if let Some(surcharge) = self.long_prompt
            && usage.input_tokens > surcharge.threshold_tokens
        {
            input_cost *= surcharge.factor.0;
            output_cost *= surcharge.output_factor.unwrap_or(surcharge.factor).0;
        }
        Some((input_cost + output_cost) / TOKENS_PER_PRICE)
    }
}

/// A price, or a factor for one. It is finite and not negative.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Price(f64);

impl TryFrom<f64> for Price {
    type Error = &'static str;

    fn try_from(price: f64) -> Result<Self, Self::Error> {
        if price.is_finite() && price >= 0.0 {
            Ok(Self(price))
        } else {
            Err("a price is a number from 0 up")
        }
    }
}

/// The higher prices that apply to a whole request when its prompt is longer than a threshold.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Surcharge {
    #[serde(rename = "over")]
    threshold_tokens: u64,
    #[serde(rename = "times")]
    factor: Price,
    /// This replaces `factor` for the output, if the two differ.
    #[serde(rename = "output_times")]
    output_factor: Option<Price>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::PROVIDERS;

    #[test]
    fn every_default_model_but_a_router_is_listed() {
        for provider in &PROVIDERS {
            if provider.name != "openrouter"
                && let Some(model) = provider.default_model
            {
                let facts = Facts::built_in(&format!("{}/{model}", provider.name));
                assert!(
                    facts.input.is_some() && facts.context_tokens.is_some(),
                    "{model}"
                );
            }
        }
    }

    #[test]
    fn a_long_prompt_raises_both_prices() {
        let facts = Facts::built_in("openai/gpt-6.2-sol");
        for (input_tokens, cost) in [(250_000, Some(1.5)), (500_000, Some(3.5)), (0, None)] {
            let usage = Usage {
                input_tokens,
                output_tokens: 100_000,
                ..Usage::default()
            };
            assert_eq!(facts.cost_usd(&usage, 0), cost, "{input_tokens}");
        }
    }
}
