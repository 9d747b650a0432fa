//! The bundled grammars, and queries over them.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tree_sitter::{Language, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, StreamingIterator, Tree};

use super::bindings::patchproof::skill::syntax::Capture;

const LARGEST_SOURCE: usize = 4 << 20;
const LARGEST_QUERY: usize = 64 << 10;
const MOST_MATCHES: usize = 200_000;

/// Each grammar with its name and its files' extensions.
fn grammars() -> [(&'static str, &'static str, Language); 9] {
    [
        ("go", "go", tree_sitter_go::LANGUAGE.into()),
        ("java", "java", tree_sitter_java::LANGUAGE.into()),
        ("javascript", "js mjs cjs jsx", tree_sitter_javascript::LANGUAGE.into()),
        ("php", "php", tree_sitter_php::LANGUAGE_PHP.into()),
        ("python", "py", tree_sitter_python::LANGUAGE.into()),
        ("ruby", "rb", tree_sitter_ruby::LANGUAGE.into()),
        ("rust", "rs", tree_sitter_rust::LANGUAGE.into()),
        ("tsx", "tsx", tree_sitter_typescript::LANGUAGE_TSX.into()),
        ("typescript", "ts mts cts", tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()),
    ]
}

fn parse(grammar: &Language, source: &[u8], deadline: Instant) -> Result<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar)?;
    let mut progress = |_: &_| before(deadline);
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset, _| source.get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options)).context("parsing ran out of time")
}

fn before(deadline: Instant) -> ControlFlow<()> {
    if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

/// The line, from 1, of the first syntax error in a file of a language that we have a grammar for.
pub fn first_syntax_error(path: &Path, source: &[u8]) -> Option<usize> {
    let extension = path.extension()?;
    let (.., grammar) =
        grammars().into_iter().find(|(_, extensions, _)| extensions.split(' ').any(|known| extension == known))?;
    let tree = parse(&grammar, source, Instant::now() + Duration::from_secs(5)).ok()?;
    let mut node = Some(tree.root_node()).filter(|root| root.has_error())?;
    while let Some(child) = node.children(&mut node.walk()).find(|child| child.has_error()) {
        node = child;
    }
    Some(node.start_position().row + 1)
}

/// Keeps `deadline` itself, because nothing can interrupt a call into the host.
pub fn query(language: &str, source: &str, query: &str, deadline: Instant) -> Result<Vec<Vec<Capture>>> {
    ensure!(source.len() <= LARGEST_SOURCE && query.len() <= LARGEST_QUERY, "the source or the query is too large");
    let found = grammars().into_iter().find(|(name, ..)| *name == language);
    let (.., grammar) = found.with_context(|| format!("there is no grammar for {language}"))?;
    let (query, tree) = (Query::new(&grammar, query)?, parse(&grammar, source.as_bytes(), deadline)?);

    let (mut cursor, mut found) = (QueryCursor::new(), Vec::new());
    let mut progress = |_: &_| before(deadline);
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
    ensure!(before(deadline).is_continue(), "the query ran out of time");
    Ok(found)
}
