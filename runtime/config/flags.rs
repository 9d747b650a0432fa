//! The settings that were given on the command line. `cli` parses them.

use std::num::{NonZeroU32, NonZeroU64};

use serde::{Deserialize, Serialize};

use crate::model::Effort;
use crate::sandbox::BackendChoice;

/// The settings that have a flag.
///
/// A run stores them in its checkpoint, so that it resumes with the flags that it began with. The
/// names of the fields are part of that stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Flags {
    pub model: Option<String>,
    pub review_model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<Effort>,
    pub base: Option<String>,
    pub runner: Option<String>,
    pub sandbox: Option<BackendChoice>,
    pub image: Option<String>,
    pub max_retries: Option<u32>,
    pub limits: Limits,
    pub allow_tcp: bool,
    pub allow_new_deps: bool,
    /// Only `verify` has the next two, and it is never resumed.
    #[serde(skip)]
    pub only_related_tests: bool,
    #[serde(skip)]
    pub fresh_results: bool,
    /// The run uses this user's entries in the shared caches.
    pub user: Option<String>,
}

/// The flags that limit what one run may spend.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    /// The cost is in USD.
    pub cost: Option<f64>,
    pub total_tokens: Option<NonZeroU64>,
    pub turns: Option<NonZeroU32>,
    pub minutes: Option<f64>,
}

impl Limits {
    /// Fills in the limits that are not given here from `fallback`.
    pub fn or(self, fallback: Self) -> Self {
        Self {
            cost: self.cost.or(fallback.cost),
            total_tokens: self.total_tokens.or(fallback.total_tokens),
            turns: self.turns.or(fallback.turns),
            minutes: self.minutes.or(fallback.minutes),
        }
    }
}
