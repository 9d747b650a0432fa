//! The choice between a live model and recorded replies, behind one type.

use anyhow::Result;

use super::conversation::Conversation;
use super::endpoint::Endpoint;
use super::estimate::usage_of_next_call;
use super::facts::Facts;
use super::replay::Recording;
use super::reply::Reply;
use super::transport::{self, Callbacks};
use super::usage::Usage;
use crate::network::Network;

/// The source of the replies in a conversation.
#[derive(Clone)]
pub enum Model {
    /// A provider's model answers over HTTP.
    Live(Box<Endpoint>),
    /// Replies are played back from a recording, without the network.
    Recorded(Recording),
}

impl Model {
    /// Gets the next reply to `conversation`.
    pub fn request_reply(
        &mut self,
        conversation: &Conversation,
        network: &Network,
        callbacks: Callbacks,
    ) -> Result<Reply> {
        match self {
            Self::Live(endpoint) => {
                transport::request_reply(endpoint, conversation, network, callbacks)
            }
            Self::Recorded(recording) => recording.next_reply(),
        }
    }

    /// Estimates what the next reply to `conversation` will use.
    pub fn estimate_call(&self, conversation: &Conversation) -> Usage {
        match self {
            Self::Live(endpoint) => usage_of_next_call(endpoint, conversation),
            Self::Recorded(_) => Usage::ZERO,
        }
    }

    /// Returns the name to show the user, which is `PROVIDER/NAME` for a live model.
    pub fn name(&self) -> String {
        match self {
            Self::Live(endpoint) => endpoint.name(),
            Self::Recorded(_) => "recorded replies".into(),
        }
    }

    /// Returns the model's prices and context size, as far as they are known.
    pub fn facts(&self) -> Facts {
        match self {
            Self::Live(endpoint) => endpoint.facts,
            Self::Recorded(_) => Facts::default(),
        }
    }
}
