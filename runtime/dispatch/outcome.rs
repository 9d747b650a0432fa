//! Reads back the outcome that a run's process prints.

use serde::Deserialize;

const ERROR_STATUS: &str = "error";

/// The fields of a run's [`Outcome`](crate::run::Outcome) that decide what the queue does next.
///
/// Every other field is ignored, and any of these may be missing. So a change to the rest of the
/// outcome cannot make a finished run look like one whose process died.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ProcessOutcome {
    /// This is text rather than an enum, so that an unknown status reaches the ledger as it is.
    pub(super) status: Option<String>,
    pub(super) reason: Option<String>,
    /// This is set once the run has pushed its commit.
    pub(super) branch: Option<String>,
    pub(super) pr_url: Option<String>,
    /// Whether the run can be taken further from its checkpoint.
    pub(super) resumable: bool,
    /// Whether the patch is ready to be published, and only needs a person's approval.
    pub(super) unconfirmed: bool,
}

impl ProcessOutcome {
    /// Makes the outcome of a run whose process died without printing one.
    pub fn error(reason: impl Into<String>) -> Self {
        Self {
            status: Some(ERROR_STATUS.to_owned()),
            reason: Some(reason.into()),
            ..Self::default()
        }
    }

    pub fn is_error(&self) -> bool {
        self.status.as_deref() == Some(ERROR_STATUS)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use serde::Deserialize;
    use serde_json::{Value, json};

    use super::ProcessOutcome;

    /// Reads the outcome from the journal of a run that the first release stored.
    fn released_outcome(run_id: &str) -> ProcessOutcome {
        let runs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/v1/server-home/runs");
        let journal = fs::read_to_string(runs.join(run_id).join("journal.jsonl")).unwrap();
        let finished_event = journal
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .find(|event| event["event"] == "finished")
            .unwrap();
        ProcessOutcome::deserialize(&finished_event["outcome"]).unwrap()
    }

    #[test]
    fn the_outcomes_of_the_first_release_are_read() {
        let awaiting_approval = released_outcome("20261226-101440-78bbd4");
        assert_eq!(awaiting_approval.status.as_deref(), Some("verified"));
        assert!(awaiting_approval.unconfirmed);
        assert!(!awaiting_approval.resumable);

        let interrupted = released_outcome("20261226-101502-30c78f");
        assert!(interrupted.is_error());
        assert_eq!(interrupted.reason.as_deref(), Some("interrupted"));
        assert!(interrupted.resumable);
    }

    #[test]
    fn an_unknown_status_and_unknown_or_missing_fields_are_accepted() {
        let printed = json!({"status": "postponed", "new_field": [1]});

        let outcome = ProcessOutcome::deserialize(&printed).unwrap();

        assert_eq!(outcome.status.as_deref(), Some("postponed"));
        assert_eq!(outcome.reason, None);
        assert!(!outcome.resumable);
        assert!(!outcome.unconfirmed);
    }
}
