//! Talking to a model: one conversation type, and one file for each wire protocol.

mod anthropic;
mod chat;
mod conversation;
mod fault;
mod prices;
mod provider;
mod replay;
mod sse;
mod transport;

use std::time::Duration;

use anyhow::Result;
pub use conversation::{Call, CallResult, Conversation, Reply, Stop, ToolSpec, Turn, Usage};
pub use prices::Price;
pub use provider::{Endpoint, PROVIDERS};
pub use replay::Recording;

use crate::network::Network;

pub enum Model {
    Live(Box<Endpoint>),
    Recorded(Recording),
}

impl Model {
    /// The next reply. `on_retry` hears why a request is repeated, and after what wait.
    pub fn reply(
        &mut self,
        conversation: &Conversation,
        network: &Network,
        on_retry: &dyn Fn(&str, Duration),
    ) -> Result<Reply> {
        match self {
            Self::Live(endpoint) => transport::request(endpoint, conversation, network, on_retry),
            Self::Recorded(recording) => recording.next_reply(),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Live(endpoint) => format!("{}/{}", endpoint.provider.name, endpoint.model),
            Self::Recorded(_) => "recorded replies".into(),
        }
    }
}
