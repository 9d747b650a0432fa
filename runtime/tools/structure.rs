//! The tool that finds code by its syntax, using ast-grep and the bundled tree-sitter grammars.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ast_grep_core::matcher::PatternBuilder;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc, TSLanguage};
use ast_grep_core::{AstGrep, Language, Pattern, PatternError};
use rayon::prelude::*;
use regex::{Captures, Regex};

use super::listing::Listing;
use crate::context::{Index, IndexedFile};
use crate::plugin::Grammar;
use crate::text;

const MAX_PATTERN_BYTES: usize = 2000;
const MAX_LINES_PER_MATCH: usize = 4;
/// How many files are parsed in parallel between two checks of the timeout.
const FILES_PER_BATCH: usize = 32;
const SEARCH_TIMEOUT: Duration = Duration::from_secs(20);
/// Replaces the `$` of a wildcard before a pattern is parsed. Every grammar allows this letter in
/// an identifier, while many do not allow `$`.
const WILDCARD_PREFIX: char = 'µ';

/// The pattern as compiled for each grammar, by the grammar's name. It is `None` for a grammar in
/// which the pattern is not valid.
type PatternsByGrammar = BTreeMap<&'static str, Option<Pattern>>;

/// Lists the code in `files` that has the shape of `pattern`, for `search_structure`.
pub fn search_structure(index: &Index, files: &[IndexedFile], pattern: &str) -> Result<String> {
    ensure!(
        pattern.len() <= MAX_PATTERN_BYTES,
        "the pattern is over {MAX_PATTERN_BYTES} bytes"
    );

    let mut patterns = PatternsByGrammar::new();
    let mut searchable_files = Vec::new();
    for file in files {
        let Some(grammar) = Grammar::for_path(Path::new(file.path)) else {
            continue;
        };
        let compiled_pattern = patterns
            .entry(grammar.name)
            .or_insert_with(|| AstGrepLanguage(grammar).compile(pattern.trim()));
        if compiled_pattern.is_some() {
            searchable_files.push(*file);
        }
    }
    ensure!(
        !patterns.is_empty(),
        "none of those files is in a language with a grammar; use search_code"
    );

    let rejecting_grammars: Vec<&str> = patterns
        .iter()
        .filter(|(_, compiled_pattern)| compiled_pattern.is_none())
        .map(|(name, _)| *name)
        .collect();
    let rejection = format!(
        "the pattern is not one whole expression, statement or definition in {}",
        rejecting_grammars.join(" or ")
    );
    ensure!(!searchable_files.is_empty(), rejection);

    let start_time = Instant::now();
    let mut listing = Listing::default();
    for batch in searchable_files.chunks(FILES_PER_BATCH) {
        if start_time.elapsed() > SEARCH_TIMEOUT {
            return Ok(format!(
                "{}\n[stopped before {}; narrow the path]",
                listing.render(),
                batch[0].path
            ));
        }
        search_batch(index, batch, &patterns, &mut listing);
    }

    let mut output = listing.render();
    if !rejecting_grammars.is_empty() {
        output += &format!("\n[some files not searched: {rejection}]");
    }
    Ok(output)
}

/// Searches `files` in parallel, and adds their matches to `listing` in order.
fn search_batch(
    index: &Index,
    files: &[IndexedFile],
    patterns: &PatternsByGrammar,
    listing: &mut Listing,
) {
    let sources = index.read_texts(files);
    let matches_by_file: Vec<_> = files
        .par_iter()
        .zip(&sources)
        .map(|(file, source)| {
            let grammar = Grammar::for_path(Path::new(file.path))?;
            let pattern = patterns.get(grammar.name)?.as_ref()?;
            AstGrepLanguage(grammar).find_matches(pattern, source)
        })
        .collect();

    for ((file, source), matches) in files.iter().zip(&sources).zip(matches_by_file) {
        listing.start_file(file.path);
        let lines: Vec<&str> = source.lines().collect();
        for line_indexes in matches.unwrap_or_default() {
            list_match(listing, &lines, line_indexes);
        }
    }
}

/// Lists the first line of a match as the match, and the next few as its context.
fn list_match(listing: &mut Listing, lines: &[&str], line_indexes: RangeInclusive<usize>) {
    let first_index = *line_indexes.start();
    for line_index in line_indexes.take(MAX_LINES_PER_MATCH) {
        let Some(line) = lines.get(line_index) else {
            return;
        };
        if line_index == first_index {
            listing.add_match(line_index + 1, line);
        } else {
            listing.add_context(line_index + 1, line);
        }
    }
}

/// One of the bundled grammars, in the form that ast-grep needs.
#[derive(Clone, Copy)]
struct AstGrepLanguage(&'static Grammar);

/// One way to read a pattern as a syntax node.
struct ParsedPattern {
    pattern: Pattern,
    error_count: usize,
}

impl AstGrepLanguage {
    /// Compiles a pattern, or returns `None` if it is not a single node of this grammar.
    ///
    /// A piece of code often parses only in the right place, such as a method inside a class. So
    /// each of the grammar's templates is tried, and the first with the fewest errors wins.
    fn compile(self, pattern: &str) -> Option<Pattern> {
        static WILDCARD: LazyLock<Regex> = text::pattern!(r"\$\$\$|\$\$?[A-Z_][A-Z0-9_]*(?-u:\b)");
        let pattern = WILDCARD.replace_all(pattern, |wildcard: &Captures| {
            wildcard[0].replace('$', &WILDCARD_PREFIX.to_string())
        });

        let templates = self.0.pattern_contexts.iter();
        let best_parse = templates
            .filter_map(|template| self.parse_in_template(&pattern, template))
            .min_by_key(|parse| parse.error_count)?;
        Some(best_parse.pattern)
    }

    /// Parses `template` with `pattern` in place of its `@`, and picks out the pattern's node.
    fn parse_in_template(self, pattern: &str, template: &str) -> Option<ParsedPattern> {
        let (prefix, suffix) = template.split_once('@')?;
        let syntax_tree = AstGrep::try_new(&format!("{prefix}{pattern}{suffix}"), self).ok()?;
        let root = syntax_tree.root();

        // Of the nodes that span exactly the pattern, the last in depth-first order is innermost.
        let pattern_range = prefix.len()..prefix.len() + pattern.len();
        let pattern_node = root
            .dfs()
            .filter(|node| node.is_named() && node.range() == pattern_range)
            .last()?;

        // A wildcard that stands for statements or parameters is seldom valid code. ast-grep copes
        // with that, so only the other errors count against the pattern.
        let errors: Vec<_> = root.dfs().filter(|node| node.is_error()).collect();
        let has_real_error = errors
            .iter()
            .any(|error| !error.text().starts_with(WILDCARD_PREFIX));
        let matches_everything = pattern.starts_with(WILDCARD_PREFIX) && pattern_node.is_leaf();
        if has_real_error || matches_everything || pattern.is_empty() {
            return None;
        }

        Some(ParsedPattern {
            pattern: Pattern::from(pattern_node),
            error_count: errors.len(),
        })
    }

    /// Returns the lines of each match, counted from 0. Of several matches that start on one line,
    /// only the first is returned.
    fn find_matches(self, pattern: &Pattern, source: &str) -> Option<Vec<RangeInclusive<usize>>> {
        // Parsing is slow, so first look for literal text that any match must contain.
        if !source.contains(&*pattern.fixed_string()) {
            return None;
        }

        let syntax_tree = AstGrep::try_new(source, self).ok()?;
        let mut matches: Vec<_> = syntax_tree
            .root()
            .find_all(pattern)
            .map(|node| node.start_pos().line()..=node.end_pos().line())
            .collect();
        matches.dedup_by_key(|lines| *lines.start());
        Some(matches)
    }
}

impl Language for AstGrepLanguage {
    fn expando_char(&self) -> char {
        WILDCARD_PREFIX
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.get_ts_language().id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.get_ts_language()
            .field_id_for_name(field)
            .map(u16::from)
    }

    fn build_pattern(&self, builder: &PatternBuilder) -> Result<Pattern, PatternError> {
        builder.build(|source| StrDoc::try_new(source, *self))
    }
}

impl LanguageExt for AstGrepLanguage {
    fn get_ts_language(&self) -> TSLanguage {
        (self.0.language)()
    }
}
