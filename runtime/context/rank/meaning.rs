//! The signal that comes from semantic search.

use std::collections::BTreeMap;

use super::analysis::FileAnalysis;
use super::score_table::{ScoreTable, ScoredFile, max_or_zero};
use super::signals::{self, Signal};
use crate::context::index::IndexedFile;
use crate::context::passages::split_into_passages;
use crate::context::semantic::Comparison;
use crate::store::vectors::PassageMatch;

/// A model's similarities have no fixed range, so the file at this rank sets the level of 0.
const REFERENCE_RANK: usize = 16;
/// A file whose similarity is further above that level than this stands out, and gets more than 1.
const ORDINARY_RANGE: f32 = 0.2;
/// The closest file has at least this rank, since many others may share words with the issue.
const WORST_RANK_OF_CLOSEST: usize = 5;
/// From this value of the signal on, a file's closest passage is shown even if no word matches.
const MIN_VALUE_TO_SHOW: f32 = 0.5;

/// The passage of each file that is closest to the issue in meaning.
pub struct ClosestPassages {
    passages: Vec<Option<PassageMatch>>,
    /// This is the value of the signal for each file.
    values: Vec<f32>,
}

impl ClosestPassages {
    pub fn new(files: &[IndexedFile], comparison: &Comparison) -> Self {
        let closest_in = |file| {
            let matches = comparison.matches_in(file).iter().cloned();
            matches.max_by(|left, right| left.similarity.total_cmp(&right.similarity))
        };
        let passages: Vec<_> = files.iter().map(closest_in).collect();
        let values = signal_values(&passages);
        Self { passages, values }
    }

    /// `weight` replaces the signal's usual one.
    pub fn add_signal(&self, table: &mut ScoreTable, weight: Option<f32>) {
        let signal = Signal {
            weight: weight.unwrap_or(signals::MEANING.weight),
            ..signals::MEANING
        };
        table.add(signal, self.values.iter().copied());
    }

    /// Moves the closest file up to its guaranteed rank, and gives it the score of that place.
    pub fn lift_closest_file(&self, ranking: &mut [ScoredFile]) {
        let best_value = max_or_zero(self.values.iter().copied());
        let is_closest = |file: &ScoredFile| self.values[file.file_index] == best_value;
        let place = WORST_RANK_OF_CLOSEST - 1;
        if let Some(position) = ranking.iter().position(is_closest)
            && position > place
        {
            ranking[position].score = ranking[place].score;
            ranking[place..=position].rotate_right(1);
        }
    }

    /// Makes the closest passage one of the best of its file, if that file is close to the issue.
    /// The keys of `analyses` are file indexes.
    pub fn promote_in(&self, analyses: &mut BTreeMap<usize, FileAnalysis>) {
        for (&file_index, analysis) in analyses {
            if let Some(closest) = &self.passages[file_index]
                && self.values[file_index] >= MIN_VALUE_TO_SHOW
            {
                promote(analysis, *closest.lines.start());
            }
        }
    }
}

/// Gives the closest file 1 or more, and those from the reference rank on 0.
fn signal_values(passages: &[Option<PassageMatch>]) -> Vec<f32> {
    let mut similarities: Vec<f32> = passages.iter().flatten().map(|it| it.similarity).collect();
    similarities.sort_by(|left, right| right.total_cmp(left));
    similarities.truncate(REFERENCE_RANK);
    let (best, reference) = match similarities[..] {
        [best, .., reference] => (best, reference),
        [only] => (only, only - ORDINARY_RANGE),
        [] => (0.0, 0.0),
    };

    let range = (best - reference).clamp(f32::EPSILON, ORDINARY_RANGE);
    let value_of = |passage: &PassageMatch| ((passage.similarity - reference) / range).max(0.0);
    let values = passages.iter().map(|it| it.as_ref().map_or(0.0, value_of));
    values.collect()
}

/// Gives the passage that has `line` the best score of its file, and the place after the best.
fn promote(analysis: &mut FileAnalysis, line: usize) {
    let document = &analysis.document;
    let passages = split_into_passages(&document.outline.definitions, document.lines().len());
    let Some(mut passage) = passages.into_iter().find(|it| it.lines.contains(&line)) else {
        return;
    };

    let ranked_passages = &mut analysis.passages;
    match ranked_passages.first() {
        Some(best) if best.lines == passage.lines => {}
        Some(best) => {
            passage.score = best.score;
            ranked_passages.retain(|other| other.lines != passage.lines);
            ranked_passages.insert(1, passage);
        }
        None => {
            passage.score = 1.0;
            ranked_passages.push(passage);
        }
    }
}
