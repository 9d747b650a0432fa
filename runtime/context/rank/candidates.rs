//! Matches the issue against every file once, for all the signals to use.

use rayon::prelude::*;

use super::bm25::Bm25;
use super::mentions::{Mention, find_mentions};
use super::query::{Hits, Query};
use super::score_table::{max_or_zero, of_code_files};
use crate::context::index::{Index, IndexedFile, Role};
use crate::context::paths::PathResolver;
use crate::github::Issue;
use crate::text;

const MAX_BODY_BYTES: usize = 64_000;
const MAX_COMMENTS_BYTES: usize = 16_000;

/// The files to rank, together with what the issue has in common with each.
pub struct Candidates<'a> {
    pub files: &'a [IndexedFile<'a>],
    pub paths: PathResolver<'a>,
    /// The files whose paths the issue gives.
    pub mentions: Vec<Mention>,
    pub query: Query,
    /// For each file, the query's terms that it contains.
    pub file_hits: Vec<Hits>,
    /// The scorer whose idea of a rare term and of a long file comes from the product's code.
    pub code_bm25: Bm25,
}

impl<'a> Candidates<'a> {
    pub fn new(index: &Index, files: &'a [IndexedFile<'a>], issue: &Issue) -> Self {
        let body = body_with_comments(issue);
        let paths = PathResolver::new(files);
        let query = Query::new(&issue.title, &body);

        let file_hits: Vec<Hits> = files
            .par_iter()
            .map(|file| query.hits_in_bag(index.term_bag(file)))
            .collect();
        let code_bm25 = Bm25::new(&query, of_code_files(files, &file_hits));
        let mentions = find_mentions(&format!("{}\n{body}", issue.title), &paths);

        Self {
            files,
            paths,
            mentions,
            query,
            file_hits,
            code_bm25,
        }
    }

    /// Returns for each test file how well it matches the issue, where the best one has 1. All
    /// other files have 0.
    pub fn test_relevance(&self) -> Vec<f32> {
        let files_with_hits = || self.files.iter().zip(&self.file_hits);
        let test_hits = files_with_hits()
            .filter(|(file, _)| is_test_source(file))
            .map(|(_, hits)| hits);
        let bm25 = Bm25::new(&self.query, test_hits);

        let mut scores = vec![0.0; self.files.len()];
        for ((file, hits), score) in files_with_hits().zip(&mut scores) {
            if is_test_source(file) {
                *score = bm25.score(&self.query, hits).combined();
            }
        }

        let best_score = max_or_zero(scores.iter().copied()).max(f32::MIN_POSITIVE);
        scores.into_iter().map(|score| score / best_score).collect()
    }
}

/// Whether a file is test code, as against the data or snapshots that lie beside it.
pub fn is_test_source(file: &IndexedFile) -> bool {
    file.role == Role::Test && file.extractor.is_some()
}

/// The body and the comments are cut separately, so that neither can crowd out the other.
fn body_with_comments(issue: &Issue) -> String {
    let comments: String = issue
        .comments
        .iter()
        .flat_map(|comment| ["\n", &comment.body])
        .collect();
    text::truncate_middle(&issue.body, MAX_BODY_BYTES)
        + &text::truncate_middle(&comments, MAX_COMMENTS_BYTES)
}
