//! Structural search: code that has the shape of a pattern, by ast-grep over the bundled grammars.

use std::collections::BTreeMap;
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
use crate::context::{File, Index};
use crate::plugin::Grammar;
use crate::text;

const LONGEST_PATTERN: usize = 2000;
const MOST_LINES_A_MATCH: usize = 4;
const FILES_AT_ONCE: usize = 32;
const PATIENCE: Duration = Duration::from_secs(20);
/// Stands for a wildcard's `$`, as every grammar allows it in a name.
const WILDCARD: char = 'µ';

pub fn search(index: &Index, files: &[File], pattern: &str) -> Result<String> {
    ensure!(
        pattern.len() <= LONGEST_PATTERN,
        "the pattern is over {LONGEST_PATTERN} bytes"
    );
    let mut patterns = BTreeMap::new();
    let mut searchable = Vec::new();
    for (file, grammar) in files
        .iter()
        .filter_map(|file| Some((file, Grammar::of(Path::new(file.path))?)))
    {
        let compiled = patterns
            .entry(grammar.name)
            .or_insert_with(|| Syntax(grammar).compile(pattern.trim()));
        searchable.extend(compiled.is_some().then_some(*file));
    }
    ensure!(
        !patterns.is_empty(),
        "none of those files is in a language with a grammar; use search_code"
    );
    let unfit: Vec<&str> = patterns
        .iter()
        .filter(|(_, compiled)| compiled.is_none())
        .map(|(name, _)| *name)
        .collect();
    let complaint = format!(
        "the pattern is not one whole expression, statement or definition in {}",
        unfit.join(" or ")
    );
    ensure!(!searchable.is_empty(), complaint);

    let (started, mut listing) = (Instant::now(), Listing::default());
    for share in searchable.chunks(FILES_AT_ONCE) {
        if started.elapsed() > PATIENCE {
            return Ok(format!(
                "{}\n[stopped before {}; narrow the path]",
                listing.finish(),
                share[0].path
            ));
        }
        let texts = index.texts(share);
        let matches = share.par_iter().zip(&texts).map(|(file, text)| {
            let grammar = Grammar::of(Path::new(file.path))?;
            Syntax(grammar).matches(patterns.get(grammar.name)?.as_ref()?, text)
        });
        for ((file, text), found) in share.iter().zip(&texts).zip(matches.collect::<Vec<_>>()) {
            listing.start_file(file.path);
            let lines: Vec<&str> = text.lines().collect();
            for (first, last) in found.unwrap_or_default() {
                let mut own = (first..=last)
                    .take(MOST_LINES_A_MATCH)
                    .filter_map(|at| Some((at + 1, *lines.get(at)?)));
                own.next()
                    .into_iter()
                    .for_each(|(number, line)| listing.add_match(number, line));
                own.for_each(|(number, line)| listing.add_context(number, line));
            }
        }
    }
    Ok(if unfit.is_empty() {
        listing.finish()
    } else {
        format!(
            "{}\n[some files not searched: {complaint}]",
            listing.finish()
        )
    })
}

#[derive(Clone, Copy)]
struct Syntax(&'static Grammar);

impl Syntax {
    /// Tries the pattern in each of the grammar's surroundings, and takes the first in which it is one
    /// node with the fewest errors.
    fn compile(self, pattern: &str) -> Option<Pattern> {
        static WILDCARDS: LazyLock<Regex> = text::pattern!(r"\$\$\$|\$\$?[A-Z_][A-Z0-9_]*(?-u:\b)");
        let pattern = WILDCARDS.replace_all(pattern, |found: &Captures| {
            found[0].replace('$', &WILDCARD.to_string())
        });
        let readings = self.0.surroundings.iter().filter_map(|surrounding| {
            let (before, after) = surrounding.split_once('@')?;
            let parsed = AstGrep::try_new(&format!("{before}{pattern}{after}"), self).ok()?;
            let range = before.len()..before.len() + pattern.len();
            let node = parsed
                .root()
                .dfs()
                .filter(|node| node.is_named() && node.range() == range)
                .last()?;
            // A wildcard for statements or parameters is seldom valid code, and ast-grep copes with that.
            let errors: Vec<_> = parsed.root().dfs().filter(|node| node.is_error()).collect();
            let is_bare_wildcard = pattern.starts_with(WILDCARD) && node.is_leaf();
            let is_sound = errors
                .iter()
                .all(|error| error.text().starts_with(WILDCARD));
            (is_sound && !is_bare_wildcard && !pattern.is_empty())
                .then(|| (errors.len(), Pattern::from(node)))
        });
        readings
            .min_by_key(|(errors, _)| *errors)
            .map(|(_, pattern)| pattern)
    }

    /// The first and last line of each match, from 0.
    fn matches(self, pattern: &Pattern, text: &str) -> Option<Vec<(usize, usize)>> {
        if !text.contains(&*pattern.fixed_string()) {
            return None;
        }
        let parsed = AstGrep::try_new(text, self).ok()?;
        let mut lines: Vec<_> = parsed
            .root()
            .find_all(pattern)
            .map(|found| (found.start_pos().line(), found.end_pos().line()))
            .collect();
        lines.dedup_by_key(|(first, _)| *first);
        Some(lines)
    }
}

impl Language for Syntax {
    fn expando_char(&self) -> char {
        WILDCARD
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

impl LanguageExt for Syntax {
    fn get_ts_language(&self) -> TSLanguage {
        (self.0.language)()
    }
}
