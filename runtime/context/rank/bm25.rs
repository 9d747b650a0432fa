//! BM25, the standard formula with which search engines score a text against a query.
//!
//! A text's score is a sum over the query's terms that it contains. Each adds
//!
//! ```text
//! weight in the query * rarity * count / (count + k1 * length factor)
//! ```
//!
//! The formula combines three ideas:
//!
//! - **Rare terms matter more.** A term that few texts contain tells them apart, and one that all
//!   contain does not. The rarity, known as inverse document frequency (IDF), is about
//!   `ln(texts / texts with the term)`.
//! - **Repeats help less and less.** `count / (count + k1)` rises quickly and then levels off at 1,
//!   so a text cannot win by repeating one term. With a larger `k1`, it levels off later.
//! - **Long texts match by chance.** The length factor is 1 for a text of average length, and
//!   larger for a longer one, which then needs more repeats for the same score. The parameter `b`
//!   sets how strongly, from 0 (ignore the length) to 1 (in proportion to it).
//!
//! Rarity and average length depend on the collection of texts, so files, paths and commit messages
//! each get a separate [`Bm25`].

use super::query::{Hits, IssueScore, Query};

const DEFAULT_K1: f32 = 2.0;
const DEFAULT_B: f32 = 0.75;

/// Scores the texts of one collection against one query.
#[derive(Clone)]
pub struct Bm25 {
    /// The rarity of each of the query's terms, by the term's index in the query.
    pub idf: Vec<f32>,
    /// The length of an average text, in words.
    pub average_words: f32,
    /// A term that occurs this often in a text of average length earns half of its possible score.
    pub k1: f32,
    /// How much a text's length counts against it, from 0 to 1.
    pub b: f32,
}

impl Bm25 {
    /// Gathers the statistics of a collection from the hits of each of its texts.
    pub fn new<'a>(query: &Query, texts: impl IntoIterator<Item = &'a Hits>) -> Self {
        let mut texts_with_term = vec![0.0_f32; query.term_count()];
        let mut text_count = 0.0_f32;
        let mut total_words = 0.0_f32;
        for hits in texts {
            for &(term_index, _) in &hits.term_counts {
                texts_with_term[term_index] += 1.0;
            }
            text_count += 1.0;
            total_words += hits.word_count as f32;
        }

        // The added constants keep the result finite and positive, even for a term that is in no
        // text or in all of them.
        let idf = texts_with_term
            .into_iter()
            .map(|matching_texts| ((text_count + 1.0) / (matching_texts + 0.5)).ln())
            .collect();

        Self {
            idf,
            average_words: (total_words / text_count.max(1.0)).max(1.0),
            k1: DEFAULT_K1,
            b: DEFAULT_B,
        }
    }

    /// Scores one text, given its `hits` for the query that this scorer was made with.
    pub fn score(&self, query: &Query, hits: &Hits) -> IssueScore {
        let relative_length = hits.word_count as f32 / self.average_words;
        let length_factor = 1.0 + self.b * (relative_length - 1.0);

        let mut score = IssueScore::default();
        for &(term_index, count) in &hits.term_counts {
            let count = count as f32;
            let term_score = self.idf[term_index] * count / (count + self.k1 * length_factor);

            let weight = query.weight(term_index);
            score.whole_issue += term_score * weight.whole_issue;
            score.title += term_score * weight.title;
        }
        score
    }
}
