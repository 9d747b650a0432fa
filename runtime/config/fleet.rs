//! The settings of a fleet: `[fleet]` in config.toml, and the addresses of its services.

#![cfg_attr(
    not(feature = "fleet"),
    allow(dead_code, reason = "both builds must accept the same config.toml")
)]

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;

use super::variables::host_variable;
use crate::secret::Secret;
use crate::skills::HostEnvironment;
use crate::workspace::glob_set;

/// The task queue for a repository that no pattern matches, and for a worker that names no queue.
pub const DEFAULT_QUEUE: &str = "patchproof";

const DEFAULT_HEARTBEAT_SECONDS: NonZeroU32 = NonZeroU32::new(30).unwrap();

/// The settings for spreading runs over workers on several machines.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FleetSettings {
    /// If a worker is silent for this many seconds, its run goes to another.
    #[serde(rename = "heartbeat")]
    pub heartbeat_seconds: NonZeroU32,
    /// A run that ended this many days ago is removed from the database. By default none is.
    pub retention_days: Option<NonZeroU32>,
    /// This maps each task queue to patterns for its repositories, such as `owner/*`.
    queues: BTreeMap<String, Vec<String>>,
    #[serde(skip)]
    pub temporal_address: Option<String>,
    #[serde(skip)]
    pub database_url: Option<Secret>,
    #[serde(skip)]
    pub vectors_url: Option<Secret>,
    #[serde(skip)]
    pub redis_url: Option<Secret>,
}

impl Default for FleetSettings {
    fn default() -> Self {
        Self {
            heartbeat_seconds: DEFAULT_HEARTBEAT_SECONDS,
            retention_days: None,
            queues: BTreeMap::new(),
            temporal_address: None,
            database_url: None,
            vectors_url: None,
            redis_url: None,
        }
    }
}

impl FleetSettings {
    /// Adds the addresses of the services from the environment. They are not read from `.env`,
    /// where they would most likely belong to some application.
    pub(super) fn with_addresses(self, host: &HostEnvironment) -> Self {
        let vectors_url = host_variable(host, "POSTGRES_VEC_URL");
        let database_url = host_variable(host, "DATABASE_URL").or(vectors_url);
        Self {
            temporal_address: host_variable(host, "TEMPORAL_ADDRESS").map(String::from),
            database_url: database_url.map(Secret::new),
            vectors_url: vectors_url.map(Secret::new),
            redis_url: host_variable(host, "REDIS_URL").map(Secret::new),
            ..self
        }
    }

    /// Returns the task queue with the longest pattern that matches `repository`, in any case.
    pub fn queue_for(&self, repository: &str) -> &str {
        let repository = repository.to_lowercase();

        let mut matches = Vec::new();
        for (queue, patterns) in &self.queues {
            for pattern in patterns {
                if glob_set(&[pattern.to_lowercase()]).is_match(&repository) {
                    matches.push((pattern, queue));
                }
            }
        }
        let longest = matches.into_iter().max_by_key(|(pattern, _)| pattern.len());
        longest.map_or(DEFAULT_QUEUE, |(_, queue)| queue)
    }
}
