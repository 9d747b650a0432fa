//! The tool that searches the patched project's files for a regular expression.

use std::io;
use std::path::Path;

use anyhow::{Result, ensure};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::listing::Listing;
use super::read::MAX_FILE_BYTES;
use crate::workspace::{ConfinedFolder, Tree, glob_set};

const MAX_CONTEXT_LINES: usize = 40;

/// What `search_code` looks for, and how much it shows around each match.
pub struct Query<'a> {
    pub pattern: &'a str,
    pub context_lines: usize,
    pub ignores_case: bool,
}

/// Returns the paths of `tree` that a search's `path` argument selects, and fails if there is none.
///
/// `scope` is a file, a folder, or a glob that may match at any depth. `None` selects every path.
pub fn paths_in_scope<'a>(
    files: &ConfinedFolder,
    tree: &'a Tree,
    scope: Option<&str>,
) -> Result<Vec<&'a str>> {
    let scope = scope.unwrap_or_default();
    let prefix = files.resolve(scope)?;
    let globs = glob_set(&[scope.to_owned(), format!("**/{scope}")]);

    let paths: Vec<&str> = tree
        .paths()
        .filter(|path| Path::new(path).starts_with(&prefix) || globs.is_match(path))
        .collect();
    ensure!(
        !paths.is_empty(),
        "no file of the project matches the path {scope}"
    );
    Ok(paths)
}

/// Lists the lines of `paths` that match `query`, for `search_code`. It skips a file that is
/// binary, too large or unreadable.
pub fn search_code(files: &ConfinedFolder, paths: &[&str], query: &Query) -> Result<String> {
    let matcher = build_matcher(query.pattern, query.ignores_case)?;
    let context_lines = query.context_lines.min(MAX_CONTEXT_LINES);
    let mut searcher = SearcherBuilder::new()
        .binary_detection(BinaryDetection::quit(0))
        .before_context(context_lines)
        .after_context(context_lines)
        .build();

    let mut listing = Listing::default();
    for path in paths {
        if let Ok(contents) = files.read(Path::new(path), MAX_FILE_BYTES) {
            listing.start_file(path);
            searcher.search_slice(&matcher, &contents, &mut listing)?;
        }
    }
    Ok(listing.render())
}

/// Compiles `pattern` as a regular expression, or as literal text if it is not a valid one. Models
/// often search for code such as `call(` without escaping it.
fn build_matcher(pattern: &str, ignores_case: bool) -> Result<RegexMatcher> {
    let mut builder = RegexMatcherBuilder::new();
    builder.line_terminator(Some(b'\n'));
    builder.case_insensitive(ignores_case);
    match builder.build(pattern) {
        Ok(matcher) => Ok(matcher),
        Err(_) => Ok(builder.fixed_strings(true).build(pattern)?),
    }
}

/// Each method returns `true` to keep searching, since even a full listing counts further matches.
impl Sink for Listing {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch) -> io::Result<bool> {
        let number = line.line_number().unwrap_or(0) as usize;
        self.add_match(number, &String::from_utf8_lossy(line.bytes()));
        Ok(true)
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        self.add_gap();
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        let number = line.line_number().unwrap_or(0) as usize;
        self.add_context(number, &String::from_utf8_lossy(line.bytes()));
        Ok(true)
    }
}
