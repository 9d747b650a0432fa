//! Remembers between runs what discovery has searched for, installed and failed to install.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::lock::Pin;
use crate::skills::registry::SearchResult;
use crate::store;

const CACHE_FILE: &str = "discovered.json";
const FORMAT_VERSION: u32 = 1;
/// After this long, a search is repeated and a failed installation is tried again.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(24);

/// The contents of `discovered.json`. Each source in it ends in `@name`.
#[derive(Serialize, Deserialize)]
pub struct DiscoveryCache {
    version: u32,
    /// This maps each search term to the time of the search and its results.
    searches: BTreeMap<String, (Timestamp, Vec<SearchResult>)>,
    /// This maps the source of each installed skill to its pin.
    pub pins: BTreeMap<String, Pin>,
    /// This maps the source of each skill that could not be installed to the time of the attempt.
    #[serde(rename = "refused")]
    failures: BTreeMap<String, Timestamp>,
}

impl DiscoveryCache {
    /// Reads the file in `folder`. It is only a cache, so one that cannot be used counts as empty.
    pub fn read(folder: &Path) -> Self {
        if let Ok(bytes) = fs::read(folder.join(CACHE_FILE))
            && let Ok(cache) = serde_json::from_slice::<Self>(&bytes)
            && cache.version == FORMAT_VERSION
        {
            return cache;
        }
        Self {
            version: FORMAT_VERSION,
            searches: BTreeMap::new(),
            pins: BTreeMap::new(),
            failures: BTreeMap::new(),
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        store::write_atomically(&folder.join(CACHE_FILE), &serde_json::to_vec(self)?)
    }

    /// Returns the results of the last search for `term`, however old they are.
    pub fn search_results(&self, term: &str) -> &[SearchResult] {
        match self.searches.get(term) {
            Some((_, results)) => results,
            None => &[],
        }
    }

    pub fn has_recent_search(&self, term: &str) -> bool {
        self.searches
            .get(term)
            .is_some_and(|(searched_at, _)| is_recent(searched_at))
    }

    pub fn record_search(&mut self, term: &str, time: Timestamp, results: Vec<SearchResult>) {
        self.searches.insert(term.to_owned(), (time, results));
    }

    pub fn has_recent_failure(&self, source: &str) -> bool {
        self.failures.get(source).is_some_and(is_recent)
    }

    pub fn record_failure(&mut self, source: &str) {
        self.failures.insert(source.to_owned(), Timestamp::now());
    }
}

/// A time in the future is not recent, so that a wrong clock cannot make an entry last for ever.
fn is_recent(time: &Timestamp) -> bool {
    let age = Timestamp::now().duration_since(*time);
    (SignedDuration::ZERO..MAX_AGE).contains(&age)
}
