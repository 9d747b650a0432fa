//! Talking to a language model.
//!
//! Callers keep a [`Conversation`], which is the same for every provider, and ask a [`Model`] for
//! the next [`Reply`]. `transport` sends the request, and `anthropic`, `responses` and `chat` each
//! translate to and from one wire protocol. [`check_endpoint`] tries a key and a name at no cost.
//! [`embed`] turns texts into vectors, for semantic search.

mod anthropic;
mod assembler;
mod backend;
mod chat;
mod check;
mod conversation;
mod effort;
mod embeddings;
mod endpoint;
mod estimate;
mod explain;
mod facts;
mod http;
mod model_list;
mod prompt_cache;
mod provider;
mod rate_limit;
mod replay;
mod reply;
mod request_error;
mod responses;
mod sse;
mod tool_spec;
mod transport;
mod usage;

pub use backend::Model;
pub use check::{Finding, check_endpoint};
pub use conversation::{Conversation, ToolCallResult, Turn};
pub use effort::Effort;
pub use embeddings::{embed, estimate_embedding};
pub use endpoint::{Endpoint, Observed};
pub use facts::Facts;
pub use provider::{PROVIDERS, Provider};
pub use replay::Recording;
pub use reply::{Reply, StopReason, ToolCall};
pub use tool_spec::ToolSpec;
pub use transport::Callbacks;
pub use usage::Usage;
