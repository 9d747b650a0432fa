//! Talking to a model: one conversation type, and one file for each wire protocol.

mod anthropic;
mod chat;
mod conversation;
mod facts;
mod fault;
mod provider;
mod replay;
mod responses;
mod sse;
mod transport;

use anyhow::Result;
pub use conversation::{Call, CallResult, Conversation, Reply, Stop, ToolSpec, Turn, Usage};
pub use facts::Facts;
pub use provider::{Endpoint, PROVIDERS};
pub use replay::Recording;

use crate::network::Network;

#[derive(Clone)]
pub enum Model {
    Live(Box<Endpoint>),
    Recorded(Recording),
}

impl Model {
    /// The next reply. `warn` hears why a request is repeated, and what else the user should know.
    pub fn reply(
        &mut self,
        conversation: &Conversation,
        network: &Network,
        warn: &dyn Fn(&str),
    ) -> Result<Reply> {
        match self {
            Self::Live(endpoint) => transport::request(endpoint, conversation, network, warn),
            Self::Recorded(recording) => recording.next_reply(),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Live(endpoint) => endpoint.name(),
            Self::Recorded(_) => "recorded replies".into(),
        }
    }

    pub fn facts(&self) -> Facts {
        match self {
            Self::Live(endpoint) => endpoint.facts,
            Self::Recorded(_) => Facts::default(),
        }
    }
}
