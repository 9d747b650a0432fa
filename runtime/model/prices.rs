//! What tokens cost.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Usage;

/// Writing to Anthropic's five-minute cache costs this many times the input price.
const CACHE_WRITE_FACTOR: f64 = 1.25;

/// USD for a million tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: f64,
    output: f64,
    /// For input read from the cache. Where it is unknown, the full price applies.
    cached: Option<f64>,
    long_prompt: Option<Surcharge>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Surcharge {
    over: u64,
    times: f64,
}

impl Price {
    /// The built-in price of `PROVIDER/NAME`.
    pub fn listed(model: &str) -> Option<Self> {
        toml::from_str::<BTreeMap<String, Self>>(include_str!("prices.toml")).ok()?.remove(model)
    }

    /// `cache_writes` is the part of the input that was stored in the cache.
    pub(super) fn cost(&self, usage: &Usage, cache_writes: u64) -> f64 {
        let plain = usage.input_tokens.saturating_sub(usage.cached_tokens).saturating_sub(cache_writes);
        let input = (plain as f64 + cache_writes as f64 * CACHE_WRITE_FACTOR) * self.input;
        let cached = usage.cached_tokens as f64 * self.cached.unwrap_or(self.input);
        let factor = self.long_prompt.filter(|long| usage.input_tokens > long.over).map_or(1.0, |long| long.times);
        (input + cached + usage.output_tokens as f64 * self.output) * factor / 1e6
    }
}
