//! Shares briefings and plans through a fleet's caches, so that a second run for the same user,
//! commit and issue need not make them again.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::digest;
use crate::run::{Run, RunRepository};
use crate::store::caches::Retention;

/// The place of one value in the caches.
pub struct CacheSlot {
    pub key: String,
    /// What the value is, such as "plan". The key and the note to the user hold this word.
    kind: &'static str,
    retention: Retention,
}

impl CacheSlot {
    /// Finds the slot for this run's value of `kind`. Returns `None` if there is no cache.
    ///
    /// `other_inputs` is whatever the value depends on besides the user, commit, issue and cycle.
    pub fn new(
        run: &Run,
        repository: &RunRepository,
        kind: &'static str,
        retention: Retention,
        other_inputs: &str,
    ) -> Option<Self> {
        if run.settings.caches.is_empty() {
            return None;
        }
        let inputs = json!([
            run.settings.flags.user,
            repository.name().to_lowercase(),
            repository.parent_commit().to_string(),
            run.state.issue,
            run.state.cycle,
            other_inputs
        ]);
        let version = env!("CARGO_PKG_VERSION");
        let digest = digest::sha256_hex([inputs.to_string()]);
        Some(Self {
            key: format!("patchproof:{version}:{kind}:{digest}"),
            kind,
            retention,
        })
    }

    /// Returns the cached value. One that cannot be read counts as missing.
    pub fn load<T: DeserializeOwned>(&self, run: &Run) -> Option<T> {
        let warn = |text: &str| run.session().warn(text);
        let json = run.settings.caches.get(&self.key, self.retention, &warn)?;
        let value = serde_json::from_str(&json).ok()?;
        run.session()
            .note(format!("took the {} from the cache", self.kind));
        Some(value)
    }

    /// Caches `value`, with credentials masked.
    pub fn store(&self, run: &Run, value: &impl Serialize) {
        let warn = |text: &str| run.session().warn(text);
        let json = run.settings.redactor.redact(&json!(value).to_string());
        run.settings
            .caches
            .set(&self.key, Some(&json), self.retention, &warn);
    }
}

/// Removes this run's plans from the caches, so that the next run does not repeat a failure.
pub fn forget_cached_plans(run: &Run) {
    let warn = |text: &str| run.session().warn(text);
    for key in &run.state.cached_plan_keys {
        run.settings.caches.set(key, None, Retention::Short, &warn);
    }
}
