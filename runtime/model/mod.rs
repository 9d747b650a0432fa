//! Talking to a language model.
//!
//! Callers keep a [`Conversation`], which is the same for every provider, and ask a [`Model`] for
//! the next [`Reply`]. `transport` sends the request, and `anthropic`, `responses` and `chat` each
//! translate to and from one wire protocol.

mod anthropic;
mod assembler;
mod backend;
mod chat;
mod conversation;
mod endpoint;
mod facts;
mod provider;
mod replay;
mod reply;
mod request_error;
mod responses;
mod sse;
mod tool_spec;
mod transport;
mod usage;

pub use backend::Model;
pub use conversation::{Conversation, ToolCallResult, Turn};
pub use endpoint::Endpoint;
pub use facts::Facts;
pub use provider::PROVIDERS;
pub use replay::Recording;
pub use reply::{Reply, StopReason, ToolCall};
pub use tool_spec::ToolSpec;
pub use usage::Usage;
