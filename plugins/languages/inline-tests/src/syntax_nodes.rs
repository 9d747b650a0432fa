//! Gives the results of a tree-sitter query as byte ranges.

use std::ops::Range;

use patchproof_sdk::{log, syntax};

/// One match of a query.
pub struct Match(Vec<syntax::Capture>);

impl Match {
    /// Returns the range of the node that was captured under `name`.
    pub fn range(&self, name: &str) -> Option<Range<usize>> {
        let capture = self.0.iter().find(|capture| capture.name == name)?;
        Some(capture.start as usize..capture.end as usize)
    }
}

/// Runs `query` on `source`. If the host cannot, the error is logged and nothing matches.
pub fn matches(language: &str, source: &str, query: &str) -> Vec<Match> {
    let matches = syntax::query(language, source, query).unwrap_or_else(|error| {
        log::write(&error);
        Vec::new()
    });
    matches.into_iter().map(Match).collect()
}
