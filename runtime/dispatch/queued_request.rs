//! Defines the request that waits in the queue, and that a run's process is started with.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::Flags;
use crate::run::Request;

const FORMAT_VERSION: u32 = 1;
const UNREADABLE: &str = "cannot read the order";

/// Everything that a process needs to start or resume one queued run.
///
/// The ledger stores this as JSON, so any change must keep the stored ones readable.
#[derive(Serialize, Deserialize)]
pub struct QueuedRequest {
    version: u32,
    pub run_id: String,
    pub request: Request,
    pub flags: Flags,
    /// Whether a person has approved publishing the patch.
    pub approved: bool,
    /// Whether an earlier start has called the model, so that the run must not begin anew.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_spent: bool,
    /// This identifies one start of the run. A start with a higher turn takes the run over.
    pub turn: i64,
    /// A person has given the run this limit in US dollars. The ledger reads it by its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_cost_limit: Option<f64>,
}

impl QueuedRequest {
    /// Makes the request for a run that has not been started or approved yet.
    pub fn new(run_id: String, request: Request, flags: Flags) -> Self {
        Self {
            version: FORMAT_VERSION,
            run_id,
            request,
            flags,
            approved: false,
            has_spent: false,
            turn: 0,
            own_cost_limit: None,
        }
    }

    /// Reads a request from JSON, and refuses one that has another version of the format.
    pub fn parse(text: &str) -> Result<Self> {
        // The version is checked first, because the other fields may differ between versions.
        let json: Value = serde_json::from_str(text).context(UNREADABLE)?;
        let version = &json["version"];
        ensure!(
            *version == FORMAT_VERSION,
            "the order has version {version}; upgrade Patchproof"
        );
        serde_json::from_value(json).context(UNREADABLE)
    }
}
