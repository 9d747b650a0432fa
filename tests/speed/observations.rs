//! Reads the test runs that a `verify` has stored.

use serde_json::Value;

use crate::support::CommandResult;

/// Returns the runs of the first project.
pub fn stored_runs(ran: &CommandResult) -> Vec<Value> {
    let text = ran.read_observations();
    let stored: Value = serde_json::from_str(&text).unwrap();
    stored["projects"][0]["runs"].as_array().unwrap().clone()
}
