//! Opens semantic search for a repository, if the user has an embedding model.

use crate::context::{Allowance, Embedder, EmbeddingLimits, SemanticSearch, VectorCache};
use crate::model::estimate_embedding;
use crate::run::{RunRepository, Session};

/// Returns `None` if the search is off. `limits` replace those of the settings.
///
/// A wrong setting gives only a warning, as the variable may be that of an application.
pub fn open_semantic_search(
    session: Session,
    repository: &RunRepository,
    allowance: Allowance,
    limits: Option<EmbeddingLimits>,
) -> Option<SemanticSearch> {
    let settings = session.settings;
    let mut options = match settings.semantic_search.as_ref()? {
        Ok(options) => options.clone(),
        Err(failure) => {
            session.warn(failure.as_warning(SemanticSearch::GOING_ON_WITHOUT));
            return None;
        }
    };
    options.limits = limits.unwrap_or(options.limits);

    let endpoint = &options.endpoint;
    let has_price = estimate_embedding(endpoint, &[]).cost_usd.is_some();
    if !has_price && !endpoint.provider.reports_cost() {
        session.warn(endpoint.unknown_price_warning());
    }

    let embedder = Embedder::new(
        options,
        session.network,
        settings.redactor.clone(),
        allowance,
    );
    let cache = VectorCache::open(&repository.objects, settings.shared_vectors.as_ref());
    Some(SemanticSearch::new(embedder, cache))
}
