//! Collects the value of each signal for each file, and adds them up to scores.

use std::collections::BTreeMap;

use super::signals::Signal;
use crate::context::index::{IndexedFile, Role};

/// A table with a row for each file and a column for each signal.
#[derive(Clone)]
pub struct ScoreTable<'a> {
    files: &'a [IndexedFile<'a>],
    /// Scores are summed in this order, so reordering the columns changes how they are rounded.
    columns: Vec<Column>,
}

#[derive(Clone)]
struct Column {
    signal: Signal,
    /// The signal's value for each file.
    values: Vec<f32>,
}

/// One place in a ranking.
pub struct ScoredFile {
    pub file_index: usize,
    pub score: f32,
}

impl<'a> ScoreTable<'a> {
    pub fn new(files: &'a [IndexedFile<'a>]) -> Self {
        Self {
            files,
            columns: Vec::new(),
        }
    }

    /// Adds a signal with one value for each file. The values should lie between 0 and about 1.
    pub fn add(&mut self, signal: Signal, values: impl IntoIterator<Item = f32>) {
        self.columns.push(Column {
            signal,
            values: values.into_iter().collect(),
        });
    }

    /// Adds a signal whose values first have to be scaled by [`Self::normalize`].
    pub fn add_normalized(&mut self, signal: Signal, values: impl IntoIterator<Item = f32>) {
        self.add(signal, self.normalize(values));
    }

    /// Scales one value for each file so that the best code file has 1, and no file has more.
    ///
    /// Raw BM25 scores grow with the length of the issue, so one weight could not suit all issues.
    /// Code sets the scale because a test or a changelog often matches far better than any code,
    /// and would flatten the differences that matter. If no code file has a value, any file sets
    /// it.
    pub fn normalize(&self, values: impl IntoIterator<Item = f32>) -> Vec<f32> {
        let values: Vec<f32> = values.into_iter().collect();
        let max_in_code = max_or_zero(of_code_files(self.files, &values).copied());
        let max_overall = max_or_zero(values.iter().copied());

        let scale = if max_in_code > 0.0 {
            max_in_code
        } else if max_overall > 0.0 {
            max_overall
        } else {
            1.0
        };
        values
            .into_iter()
            .map(|value| (value / scale).min(1.0))
            .collect()
    }

    /// Scores the files by the signals so far, and returns those that have anything to do with the
    /// issue, the best first. Files with equal scores stay in their order.
    pub fn ranking(&self) -> Vec<ScoredFile> {
        let file_indexes = 0..self.files.len();
        self.sort_by_score(file_indexes.filter(|index| self.is_related_to_issue(*index)))
    }

    /// Returns every file, the best first, even those that have nothing to do with the issue.
    pub fn all_files_by_score(&self) -> Vec<IndexedFile<'a>> {
        let ranking = self.sort_by_score(0..self.files.len()).into_iter();
        ranking.map(|file| self.files[file.file_index]).collect()
    }

    fn sort_by_score(&self, file_indexes: impl Iterator<Item = usize>) -> Vec<ScoredFile> {
        let mut ranking: Vec<ScoredFile> = file_indexes
            .map(|file_index| ScoredFile {
                file_index,
                score: self.score_of(file_index),
            })
            .collect();
        ranking.sort_by(|left, right| right.score.total_cmp(&left.score));
        ranking
    }

    /// Returns one file's value for each signal, by the signal's name and without its weight.
    pub fn signals_of(&self, file_index: usize) -> BTreeMap<&'static str, f32> {
        self.columns
            .iter()
            .map(|column| (column.signal.name, column.values[file_index]))
            .collect()
    }

    fn is_related_to_issue(&self, file_index: usize) -> bool {
        self.columns
            .iter()
            .any(|column| column.signal.depends_on_issue && column.values[file_index] > 0.0)
    }

    fn score_of(&self, file_index: usize) -> f32 {
        self.columns
            .iter()
            .map(|column| column.signal.weight * column.values[file_index])
            .sum()
    }
}

/// Given one value for each of `files`, returns the values of those that are product code.
pub fn of_code_files<'a, T>(
    files: &'a [IndexedFile],
    values: &'a [T],
) -> impl Iterator<Item = &'a T> {
    values
        .iter()
        .zip(files)
        .filter(|(_, file)| file.role == Role::Code)
        .map(|(value, _)| value)
}

/// Returns the largest of `values`, or 0 if none is positive.
pub fn max_or_zero(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(0.0, f32::max)
}
