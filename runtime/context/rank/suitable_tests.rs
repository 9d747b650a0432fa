//! Finds the existing tests beside which a regression test for the issue belongs.

use super::analysis::{FileAnalysis, PassageFilter, RankedFile, analyze_files};
use super::candidates::{Candidates, is_test_source};
use crate::context::index::Index;
use crate::context::paths;
use crate::context::terms::{self, Term};

const MAX_TEST_FILES: usize = 4;
/// The tests of this many of the best-ranked files get a bonus, which is divided by that rank.
const MAX_SOURCE_FILES: usize = 3;
/// The bonus for a source file that has tests inside it.
const INLINE_TESTS_BONUS: f32 = 1.5;
/// The bonus for a test file that is named after a source file.
const MATCHING_NAME_BONUS: f32 = 1.0;
/// A word of a file's name that ends like this marks the file as a test.
const TEST_MARKERS: [&[u8]; 3] = [b"test", b"tests", b"spec"];

/// A file with tests that the model can take as examples.
pub struct TestFile<'a> {
    pub path: &'a str,
    /// Its passages are the file's tests, and there is at least one.
    pub analysis: FileAnalysis,
}

/// Returns files with tests, the most suitable first. A file is suitable if it matches the issue,
/// or if it tests one of the best files of `ranking`.
pub fn find_suitable_tests<'a>(
    candidates: &Candidates<'a>,
    index: &mut Index,
    ranking: &[RankedFile],
) -> Vec<TestFile<'a>> {
    let scores = score_suitability(candidates, ranking);
    let mut best_files: Vec<usize> = (0..scores.len())
        .filter(|file_index| scores[*file_index] > 0.0)
        .collect();
    best_files.sort_by(|left, right| scores[*right].total_cmp(&scores[*left]));
    best_files.truncate(MAX_TEST_FILES);

    let mut analyses = analyze_files(candidates, index, &best_files, PassageFilter::Tests);
    let mut test_files = Vec::new();
    for file_index in best_files {
        if let Some(analysis) = analyses.remove(&file_index)
            && !analysis.passages.is_empty()
        {
            let path = candidates.files[file_index].path;
            test_files.push(TestFile { path, analysis });
        }
    }
    test_files
}

/// Returns for each file its relevance as a test, plus its bonuses.
fn score_suitability(candidates: &Candidates, ranking: &[RankedFile]) -> Vec<f32> {
    let mut scores = candidates.test_relevance();

    for (source, rank) in ranking.iter().zip(1..=MAX_SOURCE_FILES) {
        let source_subject = subject_of(source.file.path);
        let has_inline_tests = source
            .analysis
            .as_ref()
            .is_some_and(|analysis| analysis.document.outline.has_tests());

        for (file, score) in candidates.files.iter().zip(&mut scores) {
            if file.path == source.file.path && has_inline_tests {
                *score += INLINE_TESTS_BONUS / rank as f32;
            } else if is_test_source(file) && subject_of(file.path) == source_subject {
                *score += MATCHING_NAME_BONUS / rank as f32;
            }
        }
    }
    scores
}

/// Returns what a file is about, as a term that a source file shares with its tests.
///
/// That is its name without the words that mark a test, so `parser.c` and `test_parser.c` have the
/// same subject. If that leaves nothing, as in `parser/tests.c`, it is the name of the folder.
fn subject_of(path: &str) -> Option<Term> {
    name_without_test_markers(path).or_else(|| name_without_test_markers(paths::folder(path)))
}

fn name_without_test_markers(path: &str) -> Option<Term> {
    let words = terms::all_words(paths::stem(path));
    terms::sequence_term(words.filter(|word| !is_test_marker(word)))
}

fn is_test_marker(word: &[u8]) -> bool {
    let word = word.to_ascii_lowercase();
    TEST_MARKERS.iter().any(|marker| word.ends_with(marker))
}
