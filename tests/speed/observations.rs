//! Reads the test runs that a `verify` has stored.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::CommandResult;

/// Returns the runs of the first project.
pub fn stored_runs(ran: &CommandResult) -> Vec<Value> {
    let patch_path = Path::new(ran.json["patch"].as_str().unwrap());
    let text = fs::read_to_string(patch_path.with_file_name("observations.json")).unwrap();
    let stored: Value = serde_json::from_str(&text).unwrap();
    stored["projects"][0]["runs"].as_array().unwrap().clone()
}
