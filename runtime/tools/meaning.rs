//! The tool that finds code by what it does.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use crate::context::{Document, IndexedFile, ProjectContext, order_by_words};
use crate::store::vectors::PassageMatch;
use crate::text;

const MAX_RESULTS: usize = 10;
const MAX_RESULTS_PER_FILE: usize = 3;
/// The first results are quoted, which often saves a read.
const QUOTED_RESULTS: usize = 3;
const MAX_QUOTE_BYTES: usize = 2000;
const NOT_AVAILABLE: &str = "this search is not available; use search_code or find_symbol";

/// Lists the passages that are closest to `query`, for `search_by_meaning`. `files` are all of the
/// project's, and only those with a path in `scope` are listed.
pub fn search_by_meaning(
    project: &mut ProjectContext,
    files: &[IndexedFile],
    scope: &HashSet<&str>,
    query: &str,
) -> Result<String> {
    let search = project.semantic_search.as_mut().context(NOT_AVAILABLE)?;
    let query = query.trim().to_owned();
    ensure!(!query.is_empty(), "say in `query` what the code does");

    let mut files = order_by_words(&project.index, files, &query);
    files.sort_by_key(|file| !scope.contains(file.path));
    // The user already sees that the tool is at work, and a search has a time limit.
    let progress = |line| tracing::debug!("{line}");
    let comparison = search.compare(&mut project.index, &[query], &files, &progress);
    let comparison = comparison.context(NOT_AVAILABLE)?;

    let mut results: Vec<(IndexedFile, &PassageMatch)> = Vec::new();
    for file in files.iter().filter(|file| scope.contains(file.path)) {
        let matches = comparison.matches_in(file).iter();
        let matches = matches.map(|passage| (*file, passage)).collect();
        results.extend(closest(matches, MAX_RESULTS_PER_FILE));
    }
    let (files, passages): (Vec<_>, Vec<_>) = closest(results, MAX_RESULTS).into_iter().unzip();
    let documents = project.index.read_documents(&files);

    let mut output = Vec::new();
    for (rank, passage) in passages.into_iter().enumerate() {
        let is_quoted = rank < QUOTED_RESULTS;
        output.push(describe(
            files[rank].path,
            &documents[rank],
            passage,
            is_quoted,
        ));
    }
    if output.is_empty() {
        output
            .push("No source code was found. Tests and prose are not searched by meaning.".into());
    }
    if comparison.waiting_count > 0 {
        let files = text::pluralize(comparison.waiting_count, "file");
        output.push(format!(
            "[{files} not searched yet; `path` puts a folder first]"
        ));
    }
    Ok(output.join("\n"))
}

fn closest<T>(mut results: Vec<(T, &PassageMatch)>, count: usize) -> Vec<(T, &PassageMatch)> {
    results.sort_by(|(_, left), (_, right)| right.similarity.total_cmp(&left.similarity));
    results.truncate(count);
    results
}

fn describe(path: &str, document: &Document, passage: &PassageMatch, is_quoted: bool) -> String {
    let (start_line, end_line) = passage.lines.clone().into_inner();
    let mut description = format!("{path}:{start_line}-{end_line}");
    if let Some(definition) = document.outline.innermost_definition_at(start_line) {
        description += &format!(" {}", definition.full_name());
    }
    if is_quoted {
        let code = text::numbered_lines(&document.text, start_line..=end_line);
        description += &format!("\n{}\n", text::truncate(&code, MAX_QUOTE_BYTES));
    }
    description
}
