//! Matches a repository's paths against glob patterns.

use globset::{GlobBuilder, GlobSet};

/// Builds a matcher for any of `patterns`, in which `*` does not match `/`. A pattern that does not
/// parse matches nothing.
pub fn glob_set(patterns: &[impl AsRef<str>]) -> GlobSet {
    let globs = patterns.iter().filter_map(|pattern| {
        GlobBuilder::new(pattern.as_ref())
            .literal_separator(true)
            .build()
            .ok()
    });
    GlobSet::new(globs).unwrap_or_else(|_| GlobSet::empty())
}
