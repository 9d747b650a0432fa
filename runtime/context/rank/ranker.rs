//! Runs the two passes of the ranking.

use super::analysis::{PassageFilter, RankedFile, analyze_files};
use super::candidates::Candidates;
use super::meaning::ClosestPassages;
use super::score_table::{ScoreTable, ScoredFile};
use super::suitable_tests::{TestFile, find_suitable_tests};
use super::{contents, history, mentions, names, second_pass};
use crate::context::index::{Index, IndexedFile};
use crate::context::semantic::SemanticSearch;
use crate::github::Issue;
use crate::workspace::Oid;

/// How many of the best files are parsed.
const MAX_ANALYZED_FILES: usize = 16;

/// Ranks the files of one tree for one issue.
pub struct Ranker<'a> {
    candidates: Candidates<'a>,
    table: ScoreTable<'a>,
    closest_passages: Option<ClosestPassages>,
}

impl<'a> Ranker<'a> {
    /// Makes the first pass, which needs only what is cached and covers every file. `files` must
    /// come from `index`, and `base` is the commit that they belong to.
    pub fn new(index: &Index, files: &'a [IndexedFile<'a>], issue: &Issue, base: Oid) -> Self {
        let candidates = Candidates::new(index, files, issue);
        let mut table = ScoreTable::new(files);
        contents::add_word_signals(&mut table, &candidates);
        contents::add_role_signals(&mut table, files);
        contents::add_language_signal(&mut table, files);
        names::add_name_signals(&mut table, &candidates);
        mentions::add_mention_signals(&mut table, files, &candidates.mentions);
        history::add_history_signals(&mut table, &candidates, &index.load_history(base));
        Self {
            candidates,
            table,
            closest_passages: None,
        }
    }

    /// Adds how close each file is to `issue` in meaning, unless the search fails.
    pub fn add_meaning(
        &mut self,
        index: &mut Index,
        issue: &Issue,
        search: &mut SemanticSearch,
        progress: &dyn Fn(String),
    ) {
        // The title gets a vector of its own, as logs and code would drown it in the whole text.
        let whole_issue = format!("{}\n{}", issue.title, issue.body);
        let query = [issue.title.clone(), whole_issue];
        let files = self.table.all_files_by_score();
        if let Some(comparison) = search.compare(index, &query, &files, progress) {
            let closest_passages = ClosestPassages::new(self.candidates.files, &comparison);
            closest_passages.add_signal(&mut self.table, search.weight());
            self.closest_passages = Some(closest_passages);
        }
    }

    /// Makes the second pass, which parses the best files so far. Returns up to `max_files` files,
    /// the best first.
    pub fn rank(&self, index: &mut Index, max_files: usize) -> Vec<RankedFile<'a>> {
        let candidates = &self.candidates;
        let mut table = self.table.clone();
        let best_files = files_to_analyze(&table.ranking());
        let mut analyses = analyze_files(candidates, index, &best_files, PassageFilter::Code);
        second_pass::add_analysis_signals(&mut table, candidates, &analyses);

        let mut ranking = table.ranking();
        if let Some(closest_passages) = &self.closest_passages {
            closest_passages.lift_closest_file(&mut ranking);
        }
        ranking.truncate(max_files);

        // Files that rose to the top in the second pass are parsed too, so that their symbols can
        // be shown. That does not change their scores.
        let mut risen_files = files_to_analyze(&ranking);
        risen_files.retain(|file_index| !analyses.contains_key(file_index));
        let late_analyses = analyze_files(candidates, index, &risen_files, PassageFilter::Code);
        analyses.extend(late_analyses);
        if let Some(closest_passages) = &self.closest_passages {
            closest_passages.promote_in(&mut analyses);
        }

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

/// Returns all of `files`, with those first whose words match `text` best.
pub fn order_by_words<'a>(
    index: &Index,
    files: &'a [IndexedFile<'a>],
    text: &str,
) -> Vec<IndexedFile<'a>> {
    let issue = Issue {
        title: text.to_owned(),
        ..Issue::default()
    };
    let mut table = ScoreTable::new(files);
    contents::add_word_signals(&mut table, &Candidates::new(index, files, &issue));
    table.all_files_by_score()
}

fn files_to_analyze(ranking: &[ScoredFile]) -> Vec<usize> {
    let best_files = ranking.iter().take(MAX_ANALYZED_FILES);
    best_files.map(|file| file.file_index).collect()
}
