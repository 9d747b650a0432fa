//! A file cut into passages along its definitions, each scored against the issue.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::Ranker;
use super::query::Collection;
use crate::context::index::{Definition, Document, Index, Kind};

const LONGEST_PASSAGE: usize = 60;
const USUAL_WORDS: f32 = 150.0;
const MOST_PASSAGES: usize = 20;
const MOST_SYMBOLS: usize = 5;
/// The share of a file's best score that another passage needs to be worth showing.
const WORTH_SHOWING: f32 = 0.4;
/// What a passage's score is multiplied by if the issue names one of its lines.
const POINTED_AT: f32 = 1.5;

pub struct Reading {
    pub document: Document,
    /// Those that match the issue best, in that order.
    pub passages: Vec<Passage>,
}

/// Lines that have the same innermost definition.
pub struct Passage {
    pub lines: RangeInclusive<usize>,
    pub score: f32,
    definition: Option<usize>,
}

impl Reading {
    pub fn best_passages(&self) -> impl Iterator<Item = &Passage> {
        self.passages
            .iter()
            .take_while(|passage| passage.score >= WORTH_SHOWING * self.passages[0].score)
    }

    pub fn definition_of(&self, passage: &Passage) -> Option<&Definition> {
        self.document.outline.definitions.get(passage.definition?)
    }

    /// The definitions that match the issue best, in that order.
    pub fn symbols(&self) -> Vec<&Definition> {
        let mut seen = std::collections::HashSet::new();
        let firsts = self
            .best_passages()
            .filter(|passage| seen.insert(passage.definition));
        firsts
            .filter_map(|passage| self.definition_of(passage))
            .take(MOST_SYMBOLS)
            .collect()
    }
}

impl Ranker<'_> {
    /// Reads the files at `places`: either their tests, or all else.
    pub(super) fn read(
        &self,
        index: &mut Index,
        places: Vec<usize>,
        tests: bool,
    ) -> BTreeMap<usize, Reading> {
        let documents =
            index.documents(&places.iter().map(|at| self.files[*at]).collect::<Vec<_>>());
        let among = Collection {
            usual_words: USUAL_WORDS,
            saturation: 1.2,
            length_penalty: 0.6,
            ..self.code.clone()
        };
        let read = |(at, document): (usize, Document)| {
            let (outline, lines) = (&document.outline, document.lines());
            let pointed_at: Vec<usize> = self
                .mentions
                .iter()
                .filter(|each| each.file == at)
                .filter_map(|each| each.line)
                .collect();
            let mut passages = cut(&outline.definitions, lines.len());
            // A test file may be written in a style that its extractor does not know.
            if outline.has_tests() {
                passages.retain(|passage| outline.is_test(*passage.lines.start()) == tests);
            }
            for passage in &mut passages {
                let own = passage.definition.map(|own| &outline.definitions[own]);
                let heading = own
                    .into_iter()
                    .flat_map(|own| [&*own.scope, &own.name, &own.name]);
                let hits = self.query.hits_in(
                    passage
                        .lines
                        .clone()
                        .map(|line| lines[line - 1])
                        .chain(heading),
                );
                let factor = if pointed_at.iter().any(|line| passage.lines.contains(line)) {
                    POINTED_AT
                } else {
                    1.0
                };
                passage.score = factor * self.query.score(&hits, &among).total();
            }
            // Any test will do as an example.
            passages.retain(|passage| passage.score > 0.0 || tests);
            passages.retain(|passage| {
                passage
                    .lines
                    .clone()
                    .any(|line| !lines[line - 1].trim().is_empty())
            });
            passages.sort_by(|one, other| other.score.total_cmp(&one.score));
            passages.truncate(MOST_PASSAGES);
            (at, Reading { document, passages })
        };
        places.into_par_iter().zip(documents).map(read).collect()
    }
}

fn cut(definitions: &[Definition], line_count: usize) -> Vec<Passage> {
    let mut owners = vec![None; line_count];
    // A field is too small to stand alone.
    for (at, each) in definitions
        .iter()
        .enumerate()
        .filter(|(_, each)| each.kind != Kind::Value || each.scope.is_empty())
    {
        owners
            .get_mut(each.start_line - 1..each.end_line)
            .unwrap_or_default()
            .fill(Some(at));
    }
    let mut end = 0;
    let pieces = owners
        .chunk_by(PartialEq::eq)
        .flat_map(|run| run.chunks(run.len().div_ceil(run.len().div_ceil(LONGEST_PASSAGE))));
    let passage = |piece: &[Option<usize>]| {
        end += piece.len();
        Passage {
            lines: end - piece.len() + 1..=end,
            score: 0.0,
            definition: piece[0],
        }
    };
    pieces.map(passage).collect()
}
