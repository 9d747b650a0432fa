//! Finds the existing tests beside which a regression test belongs.

use super::signals::highest;
use super::{Ranked, Ranker, Reading};
use crate::context::index::{File, Index, Role};
use crate::context::paths;
use crate::context::terms::{self, Term};

const FILES_READ: usize = 4;
/// How many of the best files' own tests are preferred.
const SUBJECTS: usize = 3;

impl<'a> Ranker<'a> {
    /// Files with tests, the most suitable first: those that match the issue, or belong to the best of `ranking`.
    pub fn suitable_tests(
        &self,
        index: &mut Index,
        ranking: &[Ranked],
    ) -> Vec<(File<'a>, Reading)> {
        let mut fit = self.fit_of_tests();
        for (
            Ranked {
                file: source,
                reading,
                ..
            },
            rank,
        ) in ranking.iter().zip(1..=SUBJECTS)
        {
            let has_own = reading
                .as_ref()
                .is_some_and(|reading| reading.document.outline.has_tests());
            let name = subject(source.path);
            for (file, fit) in self.files.iter().zip(&mut fit) {
                if file.path == source.path && has_own {
                    *fit += 1.5 / rank as f32;
                } else if file.role == Role::Test
                    && file.language.is_some()
                    && subject(file.path) == name
                {
                    *fit += 1.0 / rank as f32;
                }
            }
        }
        let mut places: Vec<usize> = (0..fit.len()).filter(|at| fit[*at] > 0.0).collect();
        places.sort_by(|one, other| fit[*other].total_cmp(&fit[*one]));
        places.truncate(FILES_READ);
        let mut readings = self.read(index, places.clone(), true);
        let read = places
            .into_iter()
            .filter_map(|at| Some((self.files[at], readings.remove(&at)?)));
        read.filter(|(_, reading)| !reading.passages.is_empty())
            .collect()
    }

    /// For each test file, its match with the issue as a share of the best one's. 0 for other files.
    pub(super) fn fit_of_tests(&self) -> Vec<f32> {
        let is_test =
            |at: &usize| self.files[*at].role == Role::Test && self.files[*at].language.is_some();
        let among = self.query.collection(
            (0..self.files.len())
                .filter(is_test)
                .map(|at| &self.hits[at]),
        );
        let score = |at| {
            if is_test(&at) {
                self.query.score(&self.hits[at], &among).total()
            } else {
                0.0
            }
        };
        let scores: Vec<f32> = (0..self.files.len()).map(score).collect();
        let best = highest(scores.iter().copied()).max(f32::MIN_POSITIVE);
        scores.into_iter().map(|score| score / best).collect()
    }
}

/// A file's name without the words that mark a test. If that leaves nothing, its folder's name.
fn subject(path: &str) -> Option<Term> {
    let is_mark = |word: &&[u8]| {
        [&b"test"[..], b"tests", b"spec"]
            .iter()
            .any(|mark| word.to_ascii_lowercase().ends_with(mark))
    };
    [path, paths::folder(path)].into_iter().find_map(|path| {
        let words = terms::identifiers(paths::stem(path).as_bytes())
            .flat_map(|(_, identifier)| terms::words(identifier));
        words
            .filter(|word| !is_mark(word))
            .map(terms::of_word)
            .reduce(terms::joined)
    })
}
