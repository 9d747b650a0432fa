//! Asks the embedding model for vectors, in batches and within an allowance.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::allowance::Allowance;
use super::options::SemanticOptions;
use crate::failure::FailureKind;
use crate::model::{self, Usage};
use crate::network::Network;
use crate::secret::Redactor;
use crate::store::vectors::Vector;
use crate::{digest, text};

/// Raise this when the texts of the passages change.
const TEXT_VERSION: &str = "1";
/// Small embedding models read no more of a query than this.
const MAX_QUERY_BYTES: usize = 1500;
/// Batches start small, and double while the server is quick. A slow one then still answers in time.
const FIRST_BATCH_TEXTS: usize = 16;
const MAX_BATCH_TEXTS: usize = 64;
const QUICK_BATCH_TIME: Duration = Duration::from_secs(2);
/// A server may have to load its model for the query.
const QUERY_TIMEOUT: Duration = Duration::from_secs(30);
const BATCH_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Embedder {
    pub(super) options: SemanticOptions,
    pub(super) network: Network,
    /// A text is masked before it is shortened, which could leave a part of a credential.
    pub(super) redactor: Redactor,
    allowance: Allowance,
    batch_size: usize,
    /// This is what all requests so far have used.
    pub(super) usage: Usage,
}

impl Embedder {
    pub fn new(
        options: SemanticOptions,
        network: &Network,
        redactor: Redactor,
        allowance: Allowance,
    ) -> Self {
        Self {
            options,
            network: network.with_time_limit(allowance.time),
            redactor,
            allowance,
            batch_size: FIRST_BATCH_TEXTS,
            usage: Usage::ZERO,
        }
    }

    /// Returns the key under which those vectors are cached that can be compared with `query`.
    pub(super) fn model_key(&self, query: &Vector) -> String {
        digest::sha256_hex([
            TEXT_VERSION,
            &self.options.endpoint.name(),
            &self.options.code_prefix,
            &query.0.len().to_string(),
        ])
    }

    /// Returns the mean of the vectors of `wordings`. That costs next to nothing, so it needs no
    /// allowance.
    pub(super) fn embed_query(&mut self, wordings: &[String]) -> Result<Vector> {
        // Some providers refuse an empty text.
        let wordings = wordings.iter().filter(|text| !text.trim().is_empty());
        let prepare = |wording: &String| {
            let wording = text::truncate(&self.redactor.redact(wording), MAX_QUERY_BYTES);
            format!("{}{wording}", self.options.query_prefix)
        };
        let texts: Vec<String> = wordings.map(prepare).collect();
        Ok(Vector::mean(&self.request(&texts, QUERY_TIMEOUT)?))
    }

    /// Returns one vector for each of `texts`, of the same length as `query`.
    pub(super) fn embed_code(&mut self, texts: &[&str], query: &Vector) -> Result<Vec<Vector>> {
        let mut vectors = Vec::new();
        while vectors.len() < texts.len() {
            let batch = texts[vectors.len()..].iter().take(self.batch_size);
            let with_prefix = |text| format!("{}{text}", self.options.code_prefix);
            let batch: Vec<String> = batch.map(with_prefix).collect();

            let start = Instant::now();
            vectors.extend(self.request(&batch, BATCH_TIMEOUT)?);
            if start.elapsed() < QUICK_BATCH_TIME {
                self.batch_size = MAX_BATCH_TEXTS.min(2 * self.batch_size);
            }
        }
        if vectors.iter().any(|vector| vector.0.len() != query.0.len()) {
            return Err(FailureKind::External.error(
                format!("the vectors of {} differ in length", self.name()),
                "Check that one model answers under that name.",
            ));
        }
        Ok(vectors)
    }

    /// Returns whether the allowance is likely to cover `texts` too.
    pub(super) fn can_afford(&self, texts: &[&str]) -> bool {
        let estimate = model::estimate_embedding(&self.options.endpoint, texts);
        self.allowance.covers(self.usage, estimate)
    }

    pub(super) fn name(&self) -> String {
        self.options.endpoint.name()
    }

    fn request(&mut self, texts: &[String], timeout: Duration) -> Result<Vec<Vector>> {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();

        let network = self.network.with_time_limit(timeout);
        match model::embed(&self.options.endpoint, &texts, &network, &mut self.usage) {
            Ok(embeddings) => Ok(embeddings.iter().map(|it| Vector::new(it)).collect()),
            Err(_) if network.is_out_of_time() => Err(FailureKind::External.error(
                format!("{} did not answer in time", self.name()),
                format!("Check the server at {}.", self.options.endpoint.base_url),
            )),
            Err(error) => Err(error),
        }
    }
}
