//! What a tool gives back to the model.

use serde::{Deserialize, Serialize};

/// A tool's reply to the model.
///
/// `Err` means that the call was wrong, and tells the model why. It does not end the run. In a
/// `Result<Answer>`, the outer error is the one that does.
pub type Answer = Result<String, String>;

/// What a command or a test run showed, as far as that bears on ending a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallFinding {
    Passed,
    /// A command or a new test failed, or no test ran. Before the fix, that may be as planned.
    Failed,
    /// A test that passes or builds on the base no longer does.
    BrokeTests,
    /// A command made files that are not in the patch.
    LeftOutFiles,
}

/// Turns an error, with all of its causes, into a reply that the model can act on.
pub fn to_answer(result: anyhow::Result<String>) -> Answer {
    result.map_err(|error| format!("{error:#}"))
}
