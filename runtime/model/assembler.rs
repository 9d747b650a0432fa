//! The interface through which each wire protocol builds a reply from a response.

use serde_json::Value;

use super::facts::Facts;
use super::reply::Reply;
use super::request_error::{RequestError, find_error};
use super::usage::Usage;

/// The reason that is given for a refusal when a provider's content filter ends a reply.
pub const CONTENT_FILTER_REASON: &str = "its content filter stopped the reply";

/// Builds one reply. It is given either every event of a stream or one whole body, and is then
/// finished.
pub trait Assembler {
    /// Takes the data of the next server-sent event.
    fn push_event(&mut self, data: &str) -> Result<(), RequestError>;

    /// Takes the whole response of a server that did not stream.
    fn push_body(&mut self, body: &Value);

    /// Returns what the provider has counted so far, with its cost according to `facts`.
    fn usage(&self, facts: &Facts) -> Usage;

    /// Returns how much of the reply has arrived, for estimating the cost of one that breaks off.
    fn output_bytes(&self) -> usize;

    /// Returns the reply, with its cost according to `facts`. It fails if the reply is incomplete.
    fn finish(&mut self, facts: &Facts) -> Result<Reply, RequestError>;
}

/// Parses an event's data as JSON. It fails if the event is damaged or reports an error.
pub fn parse_event(data: &str) -> Result<Value, RequestError> {
    let event: Value = serde_json::from_str(data).map_err(|_| RequestError::garbled_stream())?;
    if find_error(&event).is_some() {
        return Err(RequestError::from_body(None, data));
    }
    Ok(event)
}

/// Returns `value` as a string, or "" if it is missing or of another type.
pub fn str_or_empty(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns the items of `value`, or none if it is missing or is not an array.
pub fn array_or_empty(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests;
