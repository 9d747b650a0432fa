//! The settings of a fleet: `[fleet]` in config.toml, and where its services are.
//!
//! The variables are not read from `.env`, where they would most likely be some application's.

#![cfg_attr(
    not(feature = "fleet"),
    allow(dead_code, reason = "one config.toml must do for both builds")
)]

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;

use crate::secret::Secret;
use crate::skills::HostEnvironment;
use crate::workspace::glob_set;

pub const USUAL_QUEUE: &str = "patchproof";
pub(super) const CREDENTIALS: [&str; 4] = [
    "DATABASE_URL",
    "POSTGRES_VEC_URL",
    "REDIS_URL",
    "TEMPORAL_API_KEY",
];

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FleetSettings {
    /// Seconds of silence after which a worker's run goes to another.
    pub heartbeat: NonZeroU32,
    /// For each task queue, patterns such as `owner/*`.
    queues: BTreeMap<String, Vec<String>>,
    #[serde(skip)]
    pub temporal: Option<String>,
    #[serde(skip)]
    pub database: Option<Secret>,
    #[serde(skip)]
    pub redis: Option<Secret>,
}

impl Default for FleetSettings {
    fn default() -> Self {
        let heartbeat = NonZeroU32::MIN.saturating_add(29);
        Self {
            heartbeat,
            queues: BTreeMap::new(),
            temporal: None,
            database: None,
            redis: None,
        }
    }
}

impl FleetSettings {
    pub(super) fn with(self, host: &HostEnvironment) -> Self {
        let get = |name| {
            host.0
                .get(name)
                .map(|value| value.trim())
                .filter(|value| !value.is_empty())
        };
        Self {
            temporal: get("TEMPORAL_ADDRESS").map(String::from),
            database: get("DATABASE_URL")
                .or(get("POSTGRES_VEC_URL"))
                .map(Secret::new),
            redis: get("REDIS_URL").map(Secret::new),
            ..self
        }
    }

    /// That of the longest pattern that matches.
    pub fn queue_for(&self, repo: &str) -> &str {
        let patterns = self
            .queues
            .iter()
            .flat_map(|(queue, patterns)| patterns.iter().map(move |own| (own, queue)));
        let matching = patterns
            .filter(|(own, _)| glob_set(&[own.to_lowercase()]).is_match(repo.to_lowercase()));
        matching
            .max_by_key(|(pattern, _)| pattern.len())
            .map_or(USUAL_QUEUE, |(_, queue)| queue)
    }
}
