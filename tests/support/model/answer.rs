//! What a test can make the fake model do in answer to a request.

use serde_json::Value;

use crate::support::http_server::Response;

/// A tool's name and its arguments. Arguments that are a JSON string are sent as raw text, which is
/// how a test sends malformed JSON.
pub type ToolCall = (&'static str, Value);

/// One entry in the fake model's script.
pub enum Answer {
    /// The model calls these tools.
    Calls(Vec<ToolCall>),
    /// The model says this, and calls no tool.
    Text(&'static str),
    /// The token limit ends the reply in the middle of this call.
    CutOff(ToolCall),
    /// These calls arrive whole, and then the stream reports an error.
    ErrorAfter(Vec<ToolCall>),
    /// These calls arrive whole, and then the stream ends without its closing event.
    DroppedAfter(Vec<ToolCall>),
    /// The stream begins, and then reports a rate limit that names this wait, such as `20ms`.
    RateLimitInStream(&'static str),
    /// The service sends exactly this HTTP response.
    Raw(Response),
    /// The service never answers.
    Never,
    /// This runs while the product waits for a reply. The next entry then answers the request.
    Meanwhile(Box<dyn FnOnce() + Send>),
}
