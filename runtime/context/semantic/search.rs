//! Compares a query with a tree's code, and turns any failure into a warning.

use std::collections::HashSet;

use anyhow::Result;

use super::embedder::Embedder;
use super::indexing::Indexing;
use super::vector_cache::VectorCache;
use crate::context::index::{Index, IndexedFile, Role};
use crate::failure::Failure;
use crate::model::Usage;
use crate::store::RecordKey;
use crate::store::vectors::{MatchesByBlob, PassageMatch};

/// After this many searches have failed, the model is asked no more, as each try may take long.
const MAX_FAILED_SEARCHES: usize = 2;
const OVER_BUDGET: &str = "Some files are not embedded, as that would cost too much of the budget. \
    Raise --max-cost or --max-total-tokens, or their keys in config.toml.";

pub struct SemanticSearch {
    embedder: Embedder,
    cache: VectorCache,
    /// This much of the embedder's usage has been handed to the caller.
    taken_usage: Usage,
    warnings: Vec<String>,
    failures: Vec<Failure>,
}

/// How close the code of a tree is to one query.
pub struct Comparison {
    matches: MatchesByBlob,
    /// This many files have no vectors yet.
    pub waiting_count: usize,
}

impl Comparison {
    /// Returns the matches of all the passages of `file`, in no order.
    pub fn matches_in(&self, file: &IndexedFile) -> &[PassageMatch] {
        let matches = self.matches.get(&file.cache_key());
        matches
            .filter(|_| is_embedded(file))
            .map_or(&[], Vec::as_slice)
    }
}

impl SemanticSearch {
    pub const GOING_ON_WITHOUT: &str = "Going on without semantic search";

    pub fn new(embedder: Embedder, cache: VectorCache) -> Self {
        Self {
            embedder,
            cache,
            taken_usage: Usage::ZERO,
            warnings: Vec::new(),
            failures: Vec::new(),
        }
    }

    /// Returns the weight that the user gives to meaning in the ranking, if any.
    pub fn weight(&self) -> Option<f32> {
        self.embedder.options.weight
    }

    /// Compares `query`, which is one or more wordings of the same thing, with `files`. Those are all of
    /// a tree's, with the likeliest first. Returns `None` if the model cannot be asked, and leaves a
    /// warning that says why.
    pub fn compare(
        &mut self,
        index: &mut Index,
        query: &[String],
        files: &[IndexedFile],
        progress: &dyn Fn(String),
    ) -> Option<Comparison> {
        if self.failures.len() >= MAX_FAILED_SEARCHES {
            return None;
        }
        let result = self.try_to_compare(index, query, files, progress);
        if let Err(error) = &result {
            self.record_failure(Self::GOING_ON_WITHOUT, error);
        }
        result.ok()
    }

    /// Returns the latest failure, even if that left only some files without vectors.
    pub fn last_failure(&self) -> Option<&Failure> {
        self.failures.last()
    }

    /// Returns what the model has used since the last call.
    pub fn take_usage(&mut self) -> Usage {
        let total = self.embedder.usage;
        total.since(std::mem::replace(&mut self.taken_usage, total))
    }

    /// Returns the warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.warnings.extend(self.cache.warning.take());
        std::mem::take(&mut self.warnings)
    }

    fn try_to_compare(
        &mut self,
        index: &mut Index,
        query: &[String],
        files: &[IndexedFile],
        progress: &dyn Fn(String),
    ) -> Result<Comparison> {
        let mut seen_blobs = HashSet::new();
        let mut files = files.to_vec();
        files.retain(|file| is_embedded(file) && seen_blobs.insert(file.cache_key()));
        let blobs: Vec<RecordKey> = files.iter().map(IndexedFile::cache_key).collect();

        let query = self.embedder.embed_query(query)?;
        let model_key = self.embedder.model_key(&query);
        let matches = self.cache.compare(&model_key, &query, &blobs)?;

        let indexing = Indexing::new(&mut self.embedder, &mut self.cache, &query, progress);
        let mut outcome = indexing.run(index, files, matches);
        if let Some(error) = outcome.errors.pop() {
            if outcome.matches.values().all(Vec::is_empty) {
                return Err(error);
            }
            self.record_failure("Some files are not embedded", &error);
        }
        if outcome.has_used_allowance {
            self.warnings.push(OVER_BUDGET.into());
        }
        Ok(Comparison {
            waiting_count: blobs.len().saturating_sub(outcome.matches.len()),
            matches: outcome.matches,
        })
    }

    fn record_failure(&mut self, consequence: &str, error: &anyhow::Error) {
        let failure = Failure::from_error(error);
        if !self.embedder.network.interrupt.is_raised() {
            self.warnings.push(failure.as_warning(consequence));
        }
        self.failures.push(failure);
    }
}

/// A file that no extractor knows may hold anything, such as a private key, so it is never sent.
fn is_embedded(file: &IndexedFile) -> bool {
    file.role == Role::Code && file.extractor.is_some()
}
