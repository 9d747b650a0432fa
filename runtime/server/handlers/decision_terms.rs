//! Reads and checks the body of a decision: the patch that is approved, or a resumed run's limits.

use std::num::{NonZeroU32, NonZeroU64};

use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::patches::{patch_digest, read_patch};
use crate::config::Limits;
use crate::dispatch::QueuedRequest;
use crate::run::has_checkpoint;
use crate::server::lookup::FoundRun;
use crate::server::reply::Refusal;
use crate::server::service::Service;
use crate::store::StoredRun;

/// What a decision depends on. A decision ignores the fields that are not its own.
#[derive(Default, Deserialize, ToSchema)]
pub struct Terms {
    /// For approve: the `digest` of the changes that were read. Any other patch is refused
    #[schema(nullable = false)]
    digest: Option<String>,
    /// For resume: the run's total cost limit, in USD
    #[schema(nullable = false)]
    max_cost: Option<f64>,
    /// For resume
    #[schema(value_type = Option<u64>, nullable = false)]
    max_total_tokens: Option<NonZeroU64>,
    /// For resume
    #[schema(value_type = Option<u32>, nullable = false)]
    max_turns: Option<NonZeroU32>,
    /// For resume
    #[schema(nullable = false)]
    max_minutes: Option<f64>,
}

impl Terms {
    /// A decision once took no body, so one that is no JSON object counts as empty.
    pub fn parse(body: &[u8]) -> Result<Self, Refusal> {
        let Ok(object @ Value::Object(_)) = serde_json::from_slice(body) else {
            return Ok(Self::default());
        };
        let malformed = |error: String| {
            Refusal::new(
                400,
                error,
                "Give each limit as a number above 0, and `digest` as text.",
            )
            .with_message("That is no limit. Give a number above 0.")
        };
        let terms = Self::deserialize(object).map_err(|error| malformed(error.to_string()))?;
        let mut amounts = [terms.max_cost, terms.max_minutes].into_iter().flatten();
        match amounts.find(|amount| *amount <= 0.0) {
            Some(amount) => Err(malformed(format!("{amount} is no limit"))),
            None => Ok(terms),
        }
    }
}

/// Refuses an approval unless the run can publish the very patch that the approver has read.
pub fn check_approved_patch(service: &Service, run_id: &str, terms: &Terms) -> Result<(), Refusal> {
    let patch = read_patch(service, run_id)?;
    let stored = StoredRun::new(&service.run_settings().runs, run_id);
    if patch.is_empty() || !has_checkpoint(&stored)? {
        return Err(Refusal::new(
            409,
            "the run's files have been removed, so its patch cannot be published",
            "Reject it, and start a new run.",
        ));
    }
    if terms
        .digest
        .as_ref()
        .is_some_and(|digest| *digest != patch_digest(&patch))
    {
        let hint = "GET its changes again, and approve their digest.";
        return Err(
            Refusal::new(409, "the run has another patch", hint).with_message(
                "Nothing was published, because the patch is not the one that this page showed. \
             Read the diff again before you approve.",
            ),
        );
    }
    Ok(())
}

/// Returns the request with which to queue `run` again.
pub fn work_with_new_limits(run: &FoundRun, terms: &Terms) -> Result<String, Refusal> {
    let has_lost_work = run.history.is_none() && run.entry.summary.tokens > 0;
    if has_lost_work {
        return Err(Refusal::new(
            409,
            "the run's files have been removed, so it has nothing to go on from",
            "Start a new run.",
        ));
    }

    let mut work = QueuedRequest::parse(run.entry.work.as_deref().unwrap_or_default())?;
    work.own_cost_limit = terms.max_cost.or(work.own_cost_limit);
    let limits = Limits {
        cost: None,
        total_tokens: terms.max_total_tokens,
        turns: terms.max_turns,
        minutes: terms.max_minutes,
    };
    work.flags.limits = limits.or(work.flags.limits);
    Ok(serde_json::to_string(&work).map_err(anyhow::Error::from)?)
}
