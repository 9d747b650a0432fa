//! What a file's score is made of. `benchmarks/fit_weights.py` gives the weights, and docs/locating.md
//! says what each signal is worth.

use std::collections::BTreeMap;

use crate::context::index::{File, Role};

#[derive(Clone, Copy)]
pub struct Signal {
    name: &'static str,
    weight: f32,
    /// Whether it depends on the issue.
    specific: bool,
}

const fn specific(name: &'static str, weight: f32) -> Signal {
    Signal {
        name,
        weight,
        specific: true,
    }
}

const fn general(name: &'static str, weight: f32) -> Signal {
    Signal {
        name,
        weight,
        specific: false,
    }
}

pub const WORDS: Signal = specific("words", 0.5);
pub const TITLE: Signal = specific("title", 1.6);
pub const NAMED: Signal = specific("named", 0.7);
pub const NAME_IN_TITLE: Signal = specific("name_in_title", 0.8);
pub const FOLDER: Signal = specific("folder", 0.6);
pub const PATH: Signal = specific("path", 0.3);
pub const FRAME: Signal = specific("frame", 1.4);
pub const COMMITS: Signal = specific("commits", 1.6);
pub const TESTS: Signal = specific("tests", 1.1);
pub const PASSAGES: Signal = specific("passages", 2.4);
pub const IMPORTED: Signal = specific("imported", 1.1);
pub const LANGUAGE: Signal = general("language", 2.0);
// The data's fixes are all in code, so it cannot say how far back the rest belongs.
pub const IS_ASIDE: Signal = general("is_aside", -2.5);
pub const IS_TEXT: Signal = general("is_text", -2.5);
pub const IS_TEST: Signal = general("is_test", -6.0);

/// Each signal's value for each file. Values lie between 0 and about 1.
pub struct Table<'a> {
    files: &'a [File<'a>],
    columns: Vec<(Signal, Vec<f32>)>,
}

impl<'a> Table<'a> {
    pub fn new(files: &'a [File<'a>]) -> Self {
        Self {
            files,
            columns: Vec::new(),
        }
    }

    pub fn put(&mut self, signal: Signal, values: impl IntoIterator<Item = f32>) {
        self.columns.push((signal, values.into_iter().collect()));
    }

    /// As shares of the highest value that a code file has.
    pub fn put_relative(&mut self, signal: Signal, values: impl IntoIterator<Item = f32>) {
        self.put(signal, self.relative(values));
    }

    pub fn relative(&self, values: impl IntoIterator<Item = f32>) -> Vec<f32> {
        let values: Vec<f32> = values.into_iter().collect();
        let of_code = values
            .iter()
            .zip(self.files)
            .filter(|(_, file)| file.role == Role::Code)
            .map(|(value, _)| *value);
        let best = [highest(of_code), highest(values.iter().copied())]
            .into_iter()
            .find(|best| *best > 0.0);
        values
            .into_iter()
            .map(|value| (value / best.unwrap_or(1.0)).min(1.0))
            .collect()
    }

    /// The files that have something to do with the issue, each with its score, the best first.
    pub fn ranking(&self) -> Vec<(usize, f32)> {
        let is_related = |at: &usize| {
            self.columns
                .iter()
                .any(|(signal, values)| signal.specific && values[*at] > 0.0)
        };
        let score = |at: usize| {
            self.columns
                .iter()
                .map(|(signal, values)| signal.weight * values[at])
                .sum()
        };
        let mut ranking: Vec<(usize, f32)> = (0..self.files.len())
            .filter(is_related)
            .map(|at| (at, score(at)))
            .collect();
        ranking.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        ranking
    }

    pub fn of_file(&self, at: usize) -> BTreeMap<&'static str, f32> {
        self.columns
            .iter()
            .map(|(signal, values)| (signal.name, values[at]))
            .collect()
    }
}

/// At least 0.
pub fn highest(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(0.0, f32::max)
}
