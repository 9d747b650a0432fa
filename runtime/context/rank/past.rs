//! Signals from the commits that led to the base.

use foldhash::HashMap;

use super::Ranker;
use super::query::{Collection, Hits};
use super::signals::{self, Table};
use crate::context::index::{History, Role};

/// A long message counts for no more than this in the length of all that was said of a file.
const MESSAGE_WORDS: u32 = 20;
/// So high that only the tests which match the issue best have a say.
const TEST_EXPONENT: i32 = 6;

impl Ranker<'_> {
    pub(super) fn weigh_past(&self, table: &mut Table, history: &History) {
        let places: HashMap<&str, usize> =
            self.files.iter().map(|file| file.path).zip(0..).collect();
        let commits = history.changes().into_iter().map(|change| {
            (
                self.query.hits(change.message()),
                change
                    .files
                    .iter()
                    .filter_map(|path| places.get(path).copied())
                    .collect(),
            )
        });
        let (messages, changed): (Vec<Hits>, Vec<Vec<usize>>) = commits.unzip();
        table.put_relative(signals::COMMITS, self.match_messages(&messages, &changed));
        table.put_relative(signals::TESTS, self.follow_tests(&changed));
    }

    /// BM25 over all that was said of each file.
    fn match_messages(&self, messages: &[Hits], changed: &[Vec<usize>]) -> Vec<f32> {
        let mut said = vec![(Vec::new(), 0); self.files.len()];
        for (message, files) in messages.iter().zip(changed) {
            for at in files {
                said[*at]
                    .0
                    .extend(message.terms.iter().map(|(place, _)| *place));
                said[*at].1 += message.words.min(MESSAGE_WORDS);
            }
        }
        let said: Vec<Hits> = said
            .into_iter()
            .map(|(places, words)| Hits::counting(places, words))
            .collect();
        let usual_words = self
            .query
            .collection(said.iter().filter(|hits| hits.words > 0))
            .usual_words;
        let among = Collection {
            usual_words,
            ..self.query.collection(messages)
        };
        said.iter()
            .map(|hits| self.query.score(hits, &among).total())
            .collect()
    }

    /// For each code file, how often it changed together with the tests that match the issue.
    fn follow_tests(&self, changed: &[Vec<usize>]) -> Vec<f32> {
        let (fit, mut changes) = (self.fit_of_tests(), vec![0.0; self.files.len()]);
        let is_code = |at: &usize| self.files[*at].role == Role::Code;
        let code: Vec<Vec<usize>> = changed
            .iter()
            .map(|files| files.iter().copied().filter(is_code).collect())
            .collect();
        for (files, code) in changed.iter().zip(&code) {
            let share = 1.0 / code.len().max(1) as f32;
            files.iter().for_each(|at| changes[*at] += share);
        }
        let mut linked = vec![0.0; self.files.len()];
        for (files, code) in changed.iter().zip(&code) {
            // A test that has changed only once or twice proves little.
            let pull: f32 = files
                .iter()
                .map(|at| fit[*at].powi(TEST_EXPONENT) / (changes[*at] + 2.0))
                .sum();
            code.iter()
                .for_each(|at| linked[*at] += pull / code.len() as f32);
        }
        linked.into_iter().map(f32::sqrt).collect()
    }
}
