//! Gives the matches of a tree-sitter query as byte ranges, by the names of their captures.

use std::ops::Range;

use crate::host::syntax;

/// One match of a query.
pub struct Match(Vec<syntax::Capture>);

impl Match {
    /// Returns the range of the node that was captured under `name`.
    pub fn range(&self, name: &str) -> Option<Range<usize>> {
        let capture = self.0.iter().find(|capture| capture.name == name)?;
        Some(capture.start as usize..capture.end as usize)
    }
}

/// Runs `query` on `text`.
pub fn find(language: &str, text: &str, query: &str) -> Result<Vec<Match>, String> {
    let matches = syntax::query(language, text, query)?;
    Ok(matches.into_iter().map(Match).collect())
}

/// Returns the ranges that were captured under `name`, in the order of the text.
pub fn ranges(matches: &[Match], name: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = matches
        .iter()
        .filter_map(|found| found.range(name))
        .collect();
    ranges.sort_by_key(|range| (range.start, range.end));
    ranges.dedup();
    ranges
}

/// Returns whether all of `inner` lies in `outer`.
pub fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Returns the text in `range` without that in `holes`, which are sorted by their starts.
pub fn text_without<'a>(
    text: &str,
    range: &Range<usize>,
    holes: impl IntoIterator<Item = &'a Range<usize>>,
) -> String {
    let mut rest = String::new();
    let mut offset = range.start;
    for hole in holes.into_iter().filter(|hole| contains(range, hole)) {
        rest += text.get(offset..hole.start).unwrap_or_default();
        offset = offset.max(hole.end);
    }
    rest + text.get(offset..range.end).unwrap_or_default()
}
