//! Method forms of four free functions. Delete this file once nothing calls them.

use std::collections::BTreeMap;

use anyhow::Result;

use super::folder::Folder;
use super::install::{Discovered, Pin, Trust};
use super::registry::SearchResult;
use super::servers::Servers;
use crate::plugin::Engine;
use crate::workspace::Tree;

impl Servers {
    // SHIM: call skills::search_registry(&servers, words, owner) instead
    pub fn search(&self, words: &str, owner: Option<&str>) -> Result<Vec<SearchResult>> {
        super::search_registry(self, words, owner)
    }

    // SHIM: call skills::restore_pinned_skills(&servers, tree, names) instead
    pub fn restore(&self, tree: &Tree, names: &[String]) -> Result<Vec<(String, Folder)>> {
        super::restore_pinned_skills(self, tree, names)
    }

    // SHIM: call skills::discover_skills(servers, terms, trust, taken_names, engine) instead
    pub fn discover(
        self,
        terms: &[String],
        trust: &Trust,
        taken_names: &[String],
        engine: &Engine,
    ) -> Discovered {
        super::discover_skills(self, terms, trust, taken_names, engine)
    }

    // SHIM: call skills::list_discovered_skills(&servers) instead
    pub fn discovered(&self) -> BTreeMap<String, (Pin, Folder)> {
        super::list_discovered_skills(self)
    }
}
