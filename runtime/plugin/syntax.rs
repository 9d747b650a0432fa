//! The bundled grammars, and queries over them.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use tree_sitter::{Language, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, StreamingIterator};

use super::bindings::patchproof::skill::syntax::Capture;

const LARGEST_SOURCE: usize = 4 << 20;
const LARGEST_QUERY: usize = 64 << 10;
const MOST_MATCHES: usize = 200_000;

fn grammar(language: &str) -> Result<Language> {
    match language {
        "python" => Ok(tree_sitter_python::LANGUAGE.into()),
        _ => bail!("there is no grammar for {language}"),
    }
}

/// Keeps `deadline` itself, because nothing can interrupt a call into the host.
pub fn query(language: &str, source: &str, query: &str, deadline: Instant) -> Result<Vec<Vec<Capture>>> {
    ensure!(source.len() <= LARGEST_SOURCE && query.len() <= LARGEST_QUERY, "the source or the query is too large");
    let go_on = || if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let grammar = grammar(language)?;
    let query = Query::new(&grammar, query)?;
    let mut parser = Parser::new();
    parser.set_language(&grammar)?;
    let mut read = |offset, _| source.as_bytes().get(offset..).unwrap_or_default();
    let tree =
        parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut |_| go_on())));
    let tree = tree.context("parsing ran out of time")?;

    let (mut cursor, mut found) = (QueryCursor::new(), Vec::new());
    let mut progress = |_: &_| go_on();
    let options = QueryCursorOptions::new().progress_callback(&mut progress);
    let mut matches = cursor.matches_with_options(&query, tree.root_node(), source.as_bytes(), options);
    while let Some(each) = matches.next() {
        ensure!(found.len() < MOST_MATCHES, "the query has over {MOST_MATCHES} matches");
        let captures = each.captures().iter().map(|capture| Capture {
            name: query.capture_names()[capture.index as usize].to_owned(),
            start: capture.node.start_byte() as u32,
            end: capture.node.end_byte() as u32,
        });
        found.push(captures.collect());
    }
    ensure!(go_on().is_continue(), "the query ran out of time");
    Ok(found)
}
