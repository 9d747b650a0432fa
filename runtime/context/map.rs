//! Writes the briefing's map: the best-ranked files, their most relevant code, and existing tests.

use std::collections::BTreeMap;

use super::budget::Budget;
use super::passages::Passage;
use super::rank::{FileAnalysis, RankedFile, TestFile};
use crate::text;

/// How many files the map names.
pub const MAX_FILES: usize = 12;
const MAX_TEST_FILES: usize = 2;
const MAX_TESTS_PER_FILE: usize = 2;

/// The outlines get this much of the budget, and the tests this much of what is then left. The rest
/// goes to the code.
const OUTLINES_PERCENT: usize = 25;
const TESTS_PERCENT: usize = 30;

/// The passages of a file that scores this much below the best file count for 1/e as much.
const FILE_SCORE_DECAY: f32 = 2.0;
/// A passage whose relevance is lower is only noise. The best file's best passage has 1.
const MIN_RELEVANCE: f32 = 0.2;

/// The map, or one section of it.
pub struct RenderedMap<'a> {
    pub text: String,
    /// The files from which the text quotes code.
    pub quoted_paths: Vec<&'a str>,
}

/// A passage that the map quotes if the budget allows.
struct Quote<'path, 'analysis> {
    /// Where the file comes in its ranking. Quotes are shown in this order.
    file_rank: usize,
    path: &'path str,
    analysis: &'analysis FileAnalysis,
    passage: &'analysis Passage,
}

/// The code that is quoted from one file.
struct QuotedFile<'a> {
    path: &'a str,
    code_by_start_line: BTreeMap<usize, String>,
}

/// Writes the map within `budget`. `ranking` and `test_files` both have their best file first.
pub fn render<'a>(
    ranking: &[RankedFile<'a>],
    test_files: &[TestFile<'a>],
    budget: &mut Budget,
) -> RenderedMap<'a> {
    let outlines = budget.with_share(OUTLINES_PERCENT, |budget| render_outlines(ranking, budget));
    let tests = budget.with_share(TESTS_PERCENT, |budget| {
        render_quotes("Existing tests:", test_quotes(test_files), budget)
    });
    let code = render_quotes("The code that matches best:", code_quotes(ranking), budget);

    let mut sections = vec![outlines, code.text, tests.text];
    sections.retain(|section| !section.is_empty());
    RenderedMap {
        text: sections.join("\n"),
        quoted_paths: [code.quoted_paths, tests.quoted_paths].concat(),
    }
}

/// Lists each file's path with the signatures of its best definitions. All paths are paid for
/// first, so that the signatures of the first files cannot crowd out the later files.
fn render_outlines(ranking: &[RankedFile], budget: &mut Budget) -> String {
    let listed_count = ranking
        .iter()
        .take_while(|ranked_file| budget.try_spend(ranked_file.file.path))
        .count();

    let mut lines = Vec::new();
    for ranked_file in &ranking[..listed_count] {
        lines.push(ranked_file.file.path.to_owned());
        if let Some(analysis) = &ranked_file.analysis {
            lines.extend(best_signatures(analysis, budget));
        }
    }
    lines.join("\n")
}

/// Returns the signatures of as many of a file's best definitions as fit, in the file's order.
fn best_signatures(analysis: &FileAnalysis, budget: &mut Budget) -> Vec<String> {
    let lines = analysis.document.lines();
    let mut signatures_by_line = BTreeMap::new();

    for symbol in analysis.symbols() {
        // A method is shown together with the class around it, or not at all.
        let mut new_signatures = BTreeMap::new();
        for definition in &analysis.document.outline.definitions {
            let contains_symbol = definition.lines().contains(&symbol.line);
            if contains_symbol && !signatures_by_line.contains_key(&definition.line) {
                let signature = format!("{}\t{}", definition.line, definition.signature(&lines));
                new_signatures.insert(definition.line, signature);
            }
        }

        let new_lines: Vec<&str> = new_signatures.values().map(String::as_str).collect();
        if budget.try_spend(&new_lines.join("\n")) {
            signatures_by_line.extend(new_signatures);
        }
    }
    signatures_by_line.into_values().collect()
}

/// Picks the tests to show as examples: the best one of each file, and then the second best.
fn test_quotes<'path, 'analysis>(
    test_files: &'analysis [TestFile<'path>],
) -> Vec<Quote<'path, 'analysis>> {
    let mut quotes = Vec::new();
    for passage_rank in 0..MAX_TESTS_PER_FILE {
        for (file_rank, test_file) in test_files.iter().take(MAX_TEST_FILES).enumerate() {
            if let Some(passage) = test_file.analysis.passages.get(passage_rank) {
                quotes.push(Quote {
                    file_rank,
                    path: test_file.path,
                    analysis: &test_file.analysis,
                    passage,
                });
            }
        }
    }
    quotes
}

/// Picks the passages of code to show, the most relevant first.
///
/// A passage's relevance is the product of two factors between 0 and 1: how its file compares with
/// the best file, and how it compares with the best passage of its file.
fn code_quotes<'path, 'analysis>(
    ranking: &'analysis [RankedFile<'path>],
) -> Vec<Quote<'path, 'analysis>> {
    let mut rated_quotes = Vec::new();
    for (file_rank, ranked_file) in ranking.iter().enumerate() {
        let Some(analysis) = &ranked_file.analysis else {
            continue;
        };

        let file_factor = ((ranked_file.score - ranking[0].score) / FILE_SCORE_DECAY).exp();
        for passage in analysis.best_passages() {
            let passage_factor = (passage.score / analysis.passages[0].score).powi(2);
            let relevance = file_factor * passage_factor;
            if relevance >= MIN_RELEVANCE {
                let quote = Quote {
                    file_rank,
                    path: ranked_file.file.path,
                    analysis,
                    passage,
                };
                rated_quotes.push((relevance, quote));
            }
        }
    }

    rated_quotes.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    rated_quotes.into_iter().map(|(_, quote)| quote).collect()
}

/// Takes each of `quotes` that still fits, and shows them under `heading` by file and line.
fn render_quotes<'a>(
    heading: &str,
    quotes: Vec<Quote<'a, '_>>,
    budget: &mut Budget,
) -> RenderedMap<'a> {
    let mut files_by_rank: BTreeMap<usize, QuotedFile> = BTreeMap::new();
    for quote in quotes {
        let code = numbered_code(quote.analysis, quote.passage);

        // The first quote pays for the heading, and the first of each file for that file's tags.
        let mut added_text = format!("{code}\n");
        if files_by_rank.is_empty() {
            added_text += heading;
        }
        if !files_by_rank.contains_key(&quote.file_rank) {
            added_text += &code_block(quote.path, "");
        }
        if !budget.try_spend(&added_text) {
            continue;
        }

        let file = files_by_rank.entry(quote.file_rank).or_insert(QuotedFile {
            path: quote.path,
            code_by_start_line: BTreeMap::new(),
        });
        let start_line = *quote.passage.lines.start();
        file.code_by_start_line.insert(start_line, code);
    }

    let mut parts = Vec::new();
    if !files_by_rank.is_empty() {
        parts.push(heading.to_owned());
    }
    let mut quoted_paths = Vec::new();
    for file in files_by_rank.into_values() {
        let passages: Vec<String> = file.code_by_start_line.into_values().collect();
        parts.push(code_block(file.path, &passages.join("\n\n")));
        quoted_paths.push(file.path);
    }

    RenderedMap {
        text: parts.join("\n"),
        quoted_paths,
    }
}

/// Returns a passage's lines with their numbers. A passage from the middle of a definition is
/// labelled with that definition's name.
fn numbered_code(analysis: &FileAnalysis, passage: &Passage) -> String {
    let code = text::numbered_lines(&analysis.document.text, passage.lines.clone());
    match analysis.definition_of(passage) {
        Some(definition) if definition.line < *passage.lines.start() => {
            format!("[in {}]\n{code}", definition.full_name())
        }
        _ => code,
    }
}

fn code_block(path: &str, code: &str) -> String {
    format!("<code path={path:?}>\n{code}\n</code>")
}
