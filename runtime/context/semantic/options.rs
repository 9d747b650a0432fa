//! What the user can choose about semantic search.

use std::time::Duration;

use crate::model::Endpoint;

#[derive(Clone)]
pub struct SemanticOptions {
    pub endpoint: Endpoint,
    /// Some models were trained with a fixed text in front of each query.
    pub query_prefix: String,
    /// Some were trained with another in front of each passage.
    pub code_prefix: String,
    /// This replaces the weight of meaning in the ranking.
    pub weight: Option<f32>,
    pub limits: EmbeddingLimits,
}

/// One search begins no further file once it has reached either limit. The next search goes on.
#[derive(Clone, Copy)]
pub struct EmbeddingLimits {
    pub passages: usize,
    pub time: Duration,
}

impl EmbeddingLimits {
    pub const NONE: Self = Self {
        passages: usize::MAX,
        time: Duration::MAX,
    };
}
