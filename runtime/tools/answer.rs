//! What a tool gives back to the model.

/// A tool's reply to the model.
///
/// `Err` means that the call was wrong, and tells the model why. It does not end the run. In a
/// `Result<Answer>`, the outer error is the one that does.
pub type Answer = Result<String, String>;

/// Turns an error, with all of its causes, into a reply that the model can act on.
pub fn to_answer(result: anyhow::Result<String>) -> Answer {
    result.map_err(|error| format!("{error:#}"))
}
