//! A fake language model service that gives scripted answers.
//!
//! It speaks three protocols: Anthropic's Messages, OpenAI's Responses, and the Chat Completions
//! that other providers use. It rejects the requests that the real services reject.

mod answer;
pub mod errors;
mod fake;
pub mod rules;
mod service;
mod streams;

pub use answer::{Answer, ToolCall};
pub use fake::{FakeModel, is_challenge, turn_number};
pub use service::{Billing, Listing, MODEL_API_KEY};
