//! Parses a few files and scores each of their passages against the issue.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::bm25::Bm25;
use super::candidates::Candidates;
use super::query::{Hits, Query};
use crate::context::index::{Definition, Document, Index, IndexedFile};
use crate::context::passages::{Passage, split_into_passages};

/// BM25's parameters for passages. Only a few files are parsed, so the average length of a passage
/// is assumed and not measured.
const AVERAGE_PASSAGE_WORDS: f32 = 150.0;
const PASSAGE_K1: f32 = 1.2;
const PASSAGE_B: f32 = 0.6;
/// A passage's score is multiplied by this if the issue gives the number of one of its lines.
const MENTIONED_LINE_BOOST: f32 = 1.5;

const MAX_PASSAGES: usize = 20;
const MAX_SYMBOLS: usize = 5;
/// A passage is worth showing if it has at least this share of the best score in its file.
const MIN_RELATIVE_SCORE: f32 = 0.4;

/// A file in the final ranking.
pub struct RankedFile<'a> {
    pub file: IndexedFile<'a>,
    /// The weighted sum of the signals. Scores can be compared only within one ranking.
    pub score: f32,
    /// The value of each signal, by its name and without its weight.
    pub signals: BTreeMap<&'static str, f32>,
    /// The parts of the file that match the issue. Only the best files are analysed.
    pub analysis: Option<FileAnalysis>,
}

/// A parsed file, with the passages in it that match the issue.
pub struct FileAnalysis {
    pub document: Document,
    /// The passages that match the issue, the best first.
    pub passages: Vec<Passage>,
}

/// Which passages to look at, since one file can hold both code and its tests.
#[derive(Clone, Copy, PartialEq)]
pub enum PassageFilter {
    /// Passages that are not tests and that match the issue.
    Code,
    /// Tests, even those that do not match the issue, as any test will do as an example of style.
    Tests,
}

impl FileAnalysis {
    /// Returns the passages that score close enough to the best one to be worth showing.
    pub fn best_passages(&self) -> impl Iterator<Item = &Passage> {
        self.passages
            .iter()
            .take_while(|passage| passage.score >= MIN_RELATIVE_SCORE * self.passages[0].score)
    }

    /// Returns the innermost definition around a passage of this file.
    pub fn definition_of(&self, passage: &Passage) -> Option<&Definition> {
        let definitions = &self.document.outline.definitions;
        definitions.get(passage.definition_index?)
    }

    /// Returns the definitions that match the issue best, the best first.
    pub fn symbols(&self) -> Vec<&Definition> {
        // One definition can have several passages.
        let mut seen_definitions = HashSet::new();
        self.best_passages()
            .filter(|passage| seen_definitions.insert(passage.definition_index))
            .filter_map(|passage| self.definition_of(passage))
            .take(MAX_SYMBOLS)
            .collect()
    }
}

/// Parses and analyses the files at `file_indexes` on all cores. The result's keys are those
/// indexes.
pub fn analyze_files(
    candidates: &Candidates,
    index: &mut Index,
    file_indexes: &[usize],
    filter: PassageFilter,
) -> BTreeMap<usize, FileAnalysis> {
    let files: Vec<IndexedFile> = file_indexes
        .iter()
        .map(|file_index| candidates.files[*file_index])
        .collect();
    let documents = index.read_documents(&files);

    // A term is as rare in passages as it is in all the code files.
    let bm25 = Bm25 {
        idf: candidates.code_bm25.idf.clone(),
        average_words: AVERAGE_PASSAGE_WORDS,
        k1: PASSAGE_K1,
        b: PASSAGE_B,
    };

    file_indexes
        .par_iter()
        .zip(documents)
        .map(|(&file_index, document)| {
            let passages = rank_passages(candidates, &bm25, file_index, &document, filter);
            (file_index, FileAnalysis { document, passages })
        })
        .collect()
}

/// Returns the best passages of one file, the best first.
fn rank_passages(
    candidates: &Candidates,
    bm25: &Bm25,
    file_index: usize,
    document: &Document,
    filter: PassageFilter,
) -> Vec<Passage> {
    let outline = &document.outline;
    let file_lines = document.lines();
    let mut passages = split_into_passages(&outline.definitions, file_lines.len());

    // If the extractor saw no tests, every passage stays. A test file may be written in a style
    // that its extractor does not know.
    if outline.has_tests() {
        let wants_tests = filter == PassageFilter::Tests;
        passages.retain(|passage| outline.is_test_line(*passage.lines.start()) == wants_tests);
    }
    passages.retain(|passage| {
        let lines = passage.text_in(&file_lines);
        lines.iter().any(|line| !line.trim().is_empty())
    });

    let mentioned_lines: Vec<usize> = candidates
        .mentions
        .iter()
        .filter(|mention| mention.file_index == file_index)
        .filter_map(|mention| mention.line)
        .collect();
    for passage in &mut passages {
        let definition = passage
            .definition_index
            .map(|definition_index| &outline.definitions[definition_index]);
        let lines = passage.text_in(&file_lines);
        let hits = passage_hits(&candidates.query, lines, definition);
        passage.score = bm25.score(&candidates.query, &hits).combined();

        let has_mentioned_line = mentioned_lines
            .iter()
            .any(|line| passage.lines.contains(line));
        if has_mentioned_line {
            passage.score *= MENTIONED_LINE_BOOST;
        }
    }

    if filter == PassageFilter::Code {
        passages.retain(|passage| passage.score > 0.0);
    }
    passages.sort_by(|left, right| right.score.total_cmp(&left.score));
    passages.truncate(MAX_PASSAGES);
    passages
}

/// Finds the query's terms in a passage. Its definition's scope counts as part of its text, and the
/// definition's name counts twice more, so that defining a name beats using it.
fn passage_hits(query: &Query, lines: &[&str], definition: Option<&Definition>) -> Hits {
    let names = definition
        .into_iter()
        .flat_map(|definition| [&definition.scope, &definition.name, &definition.name])
        .map(String::as_str);
    query.hits_in_text(lines.iter().copied().chain(names))
}
