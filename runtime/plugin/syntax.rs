//! Parsing with the bundled grammars, and queries over the result.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tree_sitter::{
    ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, StreamingIterator, Tree,
};

use super::Grammar;
use super::bindings::patchproof::skill::syntax::Capture;

const LARGEST_SOURCE: usize = 4 << 20;
const LARGEST_QUERY: usize = 64 << 10;
const MOST_MATCHES: usize = 200_000;
/// Compiling a query can take as long as parsing a megabyte.
const MOST_KEPT_QUERIES: usize = 64;

fn parse(grammar: &Grammar, source: &[u8], deadline: Instant) -> Result<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(grammar.language)())?;
    let mut progress = |_: &_| before(deadline);
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset, _| source.get(offset..).unwrap_or_default();
    parser
        .parse_with_options(&mut read, None, Some(options))
        .context("parsing ran out of time")
}

fn before(deadline: Instant) -> ControlFlow<()> {
    if Instant::now() < deadline {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}

/// The line, from 1, of the first syntax error in a file of a language that we have a grammar for.
pub fn first_syntax_error(path: &Path, source: &[u8]) -> Option<usize> {
    let grammar = Grammar::of(path).filter(|grammar| !grammar.preprocessed)?;
    let tree = parse(grammar, source, Instant::now() + Duration::from_secs(5)).ok()?;
    let mut node = Some(tree.root_node()).filter(|root| root.has_error())?;
    while let Some(child) = node
        .children(&mut node.walk())
        .find(|child| child.has_error())
    {
        node = child;
    }
    Some(node.start_position().row + 1)
}

fn compiled(grammar: &Grammar, query: &str) -> Result<Arc<Query>> {
    type Slot = Arc<OnceLock<Result<Arc<Query>, String>>>;
    static KEPT: Mutex<BTreeMap<(&str, String), Slot>> = Mutex::new(BTreeMap::new());
    let slot = {
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.len() == MOST_KEPT_QUERIES {
            kept.clear();
        }
        kept.entry((grammar.name, query.to_owned()))
            .or_default()
            .clone()
    };
    let compile = || {
        Query::new(&(grammar.language)(), query)
            .map(Arc::new)
            .map_err(|error| error.to_string())
    };
    slot.get_or_init(compile)
        .clone()
        .map_err(anyhow::Error::msg)
}

/// Keeps `deadline` itself, because nothing can interrupt a call into the host.
pub fn query(
    language: &str,
    source: &str,
    query: &str,
    deadline: Instant,
) -> Result<Vec<Vec<Capture>>> {
    ensure!(
        source.len() <= LARGEST_SOURCE && query.len() <= LARGEST_QUERY,
        "the source or the query is too large"
    );
    let grammar =
        Grammar::named(language).with_context(|| format!("there is no grammar for {language}"))?;
    let (tree, query) = (
        parse(grammar, source.as_bytes(), deadline)?,
        compiled(grammar, query)?,
    );

    let (mut cursor, mut found) = (QueryCursor::new(), Vec::new());
    let mut progress = |_: &_| before(deadline);
    let options = QueryCursorOptions::new().progress_callback(&mut progress);
    let mut matches =
        cursor.matches_with_options(&query, tree.root_node(), source.as_bytes(), options);
    while found.len() < MOST_MATCHES
        && let Some(each) = matches.next()
    {
        let captures = each.captures().iter().map(|capture| Capture {
            name: query.capture_names()[capture.index as usize].to_owned(),
            start: capture.node.start_byte() as u32,
            end: capture.node.end_byte() as u32,
        });
        found.push(captures.collect());
    }
    ensure!(before(deadline).is_continue(), "the query ran out of time");
    Ok(found)
}
