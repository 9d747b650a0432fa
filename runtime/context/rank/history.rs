//! The signals that come from the commits that led to the base.
//!
//! Commit messages describe changes in words that are closer to an issue's than the code's are. And
//! a commit that changes a test together with some code shows which code that test is about.

use foldhash::HashMap;

use super::bm25::Bm25;
use super::candidates::Candidates;
use super::query::Hits;
use super::score_table::ScoreTable;
use super::signals;
use crate::context::index::{History, Role};

/// A message adds at most this many words to the length of a file's messages, so that one long
/// message does not weaken all the others.
const MAX_COUNTED_MESSAGE_WORDS: u32 = 20;
/// A test's relevance, which is at most 1, is raised to this power. It is so high that only the
/// tests that match the issue best have any effect.
const TEST_RELEVANCE_EXPONENT: i32 = 6;
/// This is added to the number of a test's changes, because a test that has changed only once or
/// twice proves little.
const CHANGE_COUNT_SMOOTHING: f32 = 2.0;

/// A past commit, in terms of the query and of the files that are being ranked.
struct Commit {
    message_hits: Hits,
    /// The indexes of the files that it changed and that still exist.
    changed_files: Vec<usize>,
    /// Those of `changed_files` that are product code.
    changed_code_files: Vec<usize>,
}

/// Adds the signals for commit messages, and for tests that changed together with a file.
pub fn add_history_signals(table: &mut ScoreTable, candidates: &Candidates, history: &History) {
    let commits = match_commits(candidates, history);
    table.add_normalized(signals::COMMITS, score_messages(candidates, &commits));
    table.add_normalized(signals::TESTS, score_links_to_tests(candidates, &commits));
}

fn match_commits(candidates: &Candidates, history: &History) -> Vec<Commit> {
    let files = candidates.files;
    let indexes_by_path: HashMap<&str, usize> = files
        .iter()
        .enumerate()
        .map(|(file_index, file)| (file.path, file_index))
        .collect();

    let mut commits = Vec::new();
    for record in history.commit_records() {
        let changed_files: Vec<usize> = record
            .files
            .iter()
            .filter_map(|path| indexes_by_path.get(path).copied())
            .collect();
        let mut changed_code_files = changed_files.clone();
        changed_code_files.retain(|file_index| files[*file_index].role == Role::Code);

        commits.push(Commit {
            message_hits: candidates.query.hits_in_bag(record.message_terms()),
            changed_files,
            changed_code_files,
        });
    }
    commits
}

/// Returns each file's BM25 score, taking as its text the messages of all commits that changed it.
fn score_messages(candidates: &Candidates, commits: &[Commit]) -> Vec<f32> {
    let query = &candidates.query;
    let file_hits = merge_messages_by_file(candidates.files.len(), commits);

    // A term's rarity is judged among single messages, so that a commit of many files counts once.
    // The average length has to be that of the merged texts, since those are what is scored.
    let files_with_messages = file_hits.iter().filter(|hits| hits.word_count > 0);
    let mut bm25 = Bm25::new(query, commits.iter().map(|commit| &commit.message_hits));
    bm25.average_words = Bm25::new(query, files_with_messages).average_words;

    file_hits
        .iter()
        .map(|hits| bm25.score(query, hits).combined())
        .collect()
}

/// Returns for each file the hits in all of its commits' messages. A term counts once a message.
fn merge_messages_by_file(file_count: usize, commits: &[Commit]) -> Vec<Hits> {
    let mut term_indexes_by_file = vec![Vec::new(); file_count];
    let mut word_counts = vec![0; file_count];
    for commit in commits {
        let hits = &commit.message_hits;
        for &file_index in &commit.changed_files {
            let term_indexes = hits.term_counts.iter().map(|(term_index, _)| *term_index);
            term_indexes_by_file[file_index].extend(term_indexes);
            word_counts[file_index] += hits.word_count.min(MAX_COUNTED_MESSAGE_WORDS);
        }
    }

    term_indexes_by_file
        .into_iter()
        .zip(word_counts)
        .map(|(term_indexes, word_count)| Hits::from_occurrences(term_indexes, word_count))
        .collect()
}

/// Returns for each code file how much it has changed together with the tests that match the issue.
///
/// Each test spreads its relevance over the commits that changed it, and each commit passes what it
/// gets on to its code files in equal parts.
fn score_links_to_tests(candidates: &Candidates, commits: &[Commit]) -> Vec<f32> {
    let test_relevance = candidates.test_relevance();
    let change_counts = weighted_change_counts(candidates.files.len(), commits);
    let relevance_per_change = |file_index: &usize| {
        let relevance = test_relevance[*file_index].powi(TEST_RELEVANCE_EXPONENT);
        relevance / (change_counts[*file_index] + CHANGE_COUNT_SMOOTHING)
    };

    let mut scores = vec![0.0; candidates.files.len()];
    for commit in commits {
        let commit_relevance: f32 = commit.changed_files.iter().map(relevance_per_change).sum();
        for &file_index in &commit.changed_code_files {
            scores[file_index] += commit_relevance / commit.changed_code_files.len() as f32;
        }
    }

    // The square root keeps the best file from dwarfing the others.
    scores.into_iter().map(f32::sqrt).collect()
}

/// Counts each file's changes. A commit that changed `n` code files counts as `1 / n` of a change.
fn weighted_change_counts(file_count: usize, commits: &[Commit]) -> Vec<f32> {
    let mut change_counts = vec![0.0; file_count];
    for commit in commits {
        let weight = 1.0 / commit.changed_code_files.len().max(1) as f32;
        for &file_index in &commit.changed_files {
            change_counts[file_index] += weight;
        }
    }
    change_counts
}
