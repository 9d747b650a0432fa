//! What a model's tokens cost, and how many it takes at once.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::Deserialize;

use super::Usage;

/// Writing to a prompt cache, where a provider counts that, costs this many times the input price.
const CACHE_WRITE_FACTOR: f64 = 1.25;

/// Prices are USD for a million tokens.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    input: Option<Price>,
    output: Option<Price>,
    /// For input read from the cache. Where it is unknown, the full price applies.
    cached: Option<Price>,
    long_prompt: Option<Surcharge>,
    /// The most tokens in one request.
    pub context: Option<NonZeroU64>,
}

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

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Surcharge {
    over: u64,
    times: Price,
    /// Where it is not `times`.
    output_times: Option<Price>,
}

impl Facts {
    /// What is built in about `PROVIDER/NAME`.
    pub fn listed(model: &str) -> Self {
        let all = toml::from_str::<BTreeMap<String, Self>>(include_str!("facts.toml"));
        all.ok()
            .and_then(|mut all| all.remove(model))
            .unwrap_or_default()
    }

    /// These, with `listed` filling the gaps. A new input price outdates those that go with the old.
    pub fn over(self, listed: Self) -> Self {
        let related = if self.input.is_some() {
            Self::default()
        } else {
            listed
        };
        Self {
            input: self.input.or(listed.input),
            output: self.output.or(listed.output),
            cached: self.cached.or(related.cached),
            long_prompt: self.long_prompt.or(related.long_prompt),
            context: self.context.or(listed.context),
        }
    }

    /// Of one that is not cached.
    pub fn cost_of_prompt(&self, input_tokens: u64) -> Option<f64> {
        self.priced(
            Usage {
                input_tokens,
                ..Usage::default()
            },
            0,
        )
        .cost_usd
    }

    /// `usage` with its cost, if the prices and the counts are known. `cache_writes` is the part of
    /// the input that was stored in the cache.
    pub(super) fn priced(&self, usage: Usage, cache_writes: u64) -> Usage {
        let cost = |(Price(input), Price(output))| {
            let plain = usage
                .input_tokens
                .saturating_sub(usage.cached_tokens)
                .saturating_sub(cache_writes);
            let read = usage.cached_tokens as f64 * self.cached.map_or(input, |cached| cached.0);
            let prompt = (plain as f64 + cache_writes as f64 * CACHE_WRITE_FACTOR) * input + read;
            let long = self
                .long_prompt
                .filter(|long| usage.input_tokens > long.over);
            let factors = long.map_or((1.0, 1.0), |long| {
                (long.times.0, long.output_times.unwrap_or(long.times).0)
            });
            (prompt * factors.0 + usage.output_tokens as f64 * output * factors.1) / 1e6
        };
        Usage {
            cost_usd: self
                .input
                .zip(self.output)
                .filter(|_| usage.input_tokens > 0)
                .map(cost),
            ..usage
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::PROVIDERS;

    #[test]
    fn every_default_model_but_a_router_is_listed() {
        for provider in PROVIDERS
            .iter()
            .filter(|provider| provider.name != "openrouter")
        {
            if let Some(model) = provider.default_model {
                let facts = Facts::listed(&format!("{}/{model}", provider.name));
                assert!(facts.input.is_some() && facts.context.is_some(), "{model}");
            }
        }
    }

    #[test]
    fn a_long_prompt_raises_both_prices() {
        let cost = |input_tokens| {
            let usage = Usage {
                input_tokens,
                output_tokens: 100_000,
                ..Usage::default()
            };
            Facts::listed("openai/gpt-6.2-sol")
                .priced(usage, 0)
                .cost_usd
        };
        assert_eq!(
            [cost(250_000), cost(500_000), cost(0)],
            [Some(1.5), Some(3.5), None]
        );
    }
}
