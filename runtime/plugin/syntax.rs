//! Parses source code with the bundled grammars, and runs tree-sitter queries on the result.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tree_sitter::{
    ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, StreamingIterator, Tree,
};

use super::grammars::Grammar;
use super::types::syntax::Capture;

const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_QUERY_BYTES: usize = 64 << 10;
const MAX_MATCHES: usize = 200_000;
const MAX_CACHED_QUERIES: usize = 64;
const SYNTAX_CHECK_TIMEOUT: Duration = Duration::from_secs(5);

/// A query that the first thread to need it compiles, while any others wait for the result.
type QuerySlot = Arc<OnceLock<Result<Arc<Query>, String>>>;

/// Compiling a query can take as long as parsing a megabyte, so compiled queries are cached by the
/// grammar's name and the query's text.
static QUERY_CACHE: Mutex<BTreeMap<(&str, String), QuerySlot>> = Mutex::new(BTreeMap::new());

/// Returns the line of the first syntax error in a file, counting from 1. It also returns `None` if
/// it cannot tell, for example because there is no grammar for the file's language.
pub fn first_syntax_error(path: &Path, source: &[u8]) -> Option<usize> {
    let grammar = Grammar::for_path(path)?;
    if grammar.has_preprocessor {
        return None;
    }

    let tree = parse(grammar, source, Instant::now() + SYNTAX_CHECK_TIMEOUT).ok()?;
    let mut node = tree.root_node();
    if !node.has_error() {
        return None;
    }

    // A node also reports the errors of its descendants, so go down to the innermost one.
    while let Some(child) = node
        .children(&mut node.walk())
        .find(|child| child.has_error())
    {
        node = child;
    }
    Some(node.start_position().row + 1)
}

/// Runs a plugin's query on `source`, and returns the captures of each match.
///
/// It checks `deadline` itself, because nothing can interrupt a plugin's call into the host.
pub fn run_query(
    language: &str,
    source: &str,
    query: &str,
    deadline: Instant,
) -> Result<Vec<Vec<Capture>>> {
    ensure!(
        source.len() <= MAX_SOURCE_BYTES && query.len() <= MAX_QUERY_BYTES,
        "the source or the query is too large"
    );
    let grammar =
        Grammar::named(language).with_context(|| format!("there is no grammar for {language}"))?;
    let tree = parse(grammar, source.as_bytes(), deadline)?;
    let query = compile_query(grammar, query)?;

    let mut cursor = QueryCursor::new();
    let mut on_progress = |_: &_| continue_until(deadline);
    let options = QueryCursorOptions::new().progress_callback(&mut on_progress);
    let mut matches =
        cursor.matches_with_options(&query, tree.root_node(), source.as_bytes(), options);

    let mut captures_by_match = Vec::new();
    while captures_by_match.len() < MAX_MATCHES
        && let Some(query_match) = matches.next()
    {
        let captures = query_match.captures().iter().map(|capture| Capture {
            name: query.capture_names()[capture.index as usize].to_owned(),
            start: capture.node.start_byte() as u32,
            end: capture.node.end_byte() as u32,
        });
        captures_by_match.push(captures.collect());
    }

    // A cursor that is stopped at the deadline looks like one that has no more matches.
    ensure!(Instant::now() < deadline, "the query ran out of time");
    Ok(captures_by_match)
}

fn parse(grammar: &Grammar, source: &[u8], deadline: Instant) -> Result<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(grammar.language)())?;

    let mut on_progress = |_: &_| continue_until(deadline);
    let options = ParseOptions::new().progress_callback(&mut on_progress);
    let mut read_from = |offset, _| source.get(offset..).unwrap_or_default();
    parser
        .parse_with_options(&mut read_from, None, Some(options))
        .context("parsing ran out of time")
}

/// Tells tree-sitter, from one of its progress callbacks, whether to go on.
fn continue_until(deadline: Instant) -> ControlFlow<()> {
    if Instant::now() < deadline {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}

fn compile_query(grammar: &Grammar, query: &str) -> Result<Arc<Query>> {
    // The cache is unlocked again before compiling, so different queries compile in parallel.
    let slot = query_slot(grammar, query);
    let result = slot.get_or_init(|| {
        Query::new(&(grammar.language)(), query)
            .map(Arc::new)
            .map_err(|error| error.to_string())
    });
    result.clone().map_err(anyhow::Error::msg)
}

fn query_slot(grammar: &Grammar, query: &str) -> QuerySlot {
    let mut cache = QUERY_CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if cache.len() == MAX_CACHED_QUERIES {
        cache.clear();
    }
    let key = (grammar.name, query.to_owned());
    cache.entry(key).or_default().clone()
}
