//! Runs the two passes of the ranking.

use super::analysis::{PassageFilter, RankedFile, analyze_files};
use super::candidates::Candidates;
use super::score_table::{ScoreTable, ScoredFile};
use super::suitable_tests::{TestFile, find_suitable_tests};
use super::{contents, history, mentions, names, second_pass};
use crate::context::index::{Index, IndexedFile};
use crate::github::Issue;
use crate::workspace::Oid;

/// How many of the best files are parsed.
const MAX_ANALYZED_FILES: usize = 16;

/// Ranks the files of one tree for one issue.
pub struct Ranker<'a> {
    candidates: Candidates<'a>,
}

impl<'a> Ranker<'a> {
    /// Matches the issue against the cached terms of `files`, which must come from `index`.
    pub fn new(index: &Index, files: &'a [IndexedFile<'a>], issue: &Issue) -> Self {
        Self {
            candidates: Candidates::new(index, files, issue),
        }
    }

    /// Returns up to `max_files` files, the best first. `base` is the commit that they come from.
    pub fn rank(&self, index: &mut Index, base: Oid, max_files: usize) -> Vec<RankedFile<'a>> {
        let candidates = &self.candidates;

        // The first pass needs only what is cached, and covers every file.
        let mut table = ScoreTable::new(candidates.files);
        contents::add_word_signals(&mut table, candidates);
        contents::add_role_signals(&mut table, candidates.files);
        contents::add_language_signal(&mut table, candidates.files);
        names::add_name_signals(&mut table, candidates);
        mentions::add_mention_signals(&mut table, candidates.files, &candidates.mentions);
        history::add_history_signals(&mut table, candidates, &index.load_history(base));

        // The second pass parses the best files so far.
        let best_files = files_to_analyze(&table.ranking());
        let mut analyses = analyze_files(candidates, index, &best_files, PassageFilter::Code);
        second_pass::add_analysis_signals(&mut table, candidates, &analyses);

        let mut ranking = table.ranking();
        ranking.truncate(max_files);

        // Files that rose to the top in the second pass are parsed too, so that their symbols can
        // be shown. That does not change their scores.
        let mut risen_files = files_to_analyze(&ranking);
        risen_files.retain(|file_index| !analyses.contains_key(file_index));
        let late_analyses = analyze_files(candidates, index, &risen_files, PassageFilter::Code);
        analyses.extend(late_analyses);

        ranking
            .into_iter()
            .map(|ScoredFile { file_index, score }| RankedFile {
                file: candidates.files[file_index],
                score,
                signals: table.signals_of(file_index),
                analysis: analyses.remove(&file_index),
            })
            .collect()
    }

    /// Finds the existing tests beside which a regression test for the issue belongs, the most
    /// suitable first. `ranking` is the result of [`Self::rank`].
    pub fn suitable_tests(&self, index: &mut Index, ranking: &[RankedFile]) -> Vec<TestFile<'a>> {
        find_suitable_tests(&self.candidates, index, ranking)
    }
}

fn files_to_analyze(ranking: &[ScoredFile]) -> Vec<usize> {
    let best_files = ranking.iter().take(MAX_ANALYZED_FILES);
    best_files.map(|file| file.file_index).collect()
}
