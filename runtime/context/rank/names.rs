//! The signals that come from the words in a file's name and in its folder's path.

use foldhash::HashMap;

use super::bm25::Bm25;
use super::candidates::Candidates;
use super::query::IssueScore;
use super::score_table::{ScoreTable, of_code_files};
use super::signals;
use crate::context::paths;
use crate::context::terms::{self, Term};

/// A name with this IDF is in about one code file in 55. Being rarer makes it no better evidence.
const MAX_NAME_IDF: f32 = 4.0;

/// Adds the signals for how well each file's name and folder match the issue.
pub fn add_name_signals(table: &mut ScoreTable, candidates: &Candidates) {
    // Many names share a word with the title. Squaring leaves little to all but the best matches.
    let name_scores = score_path_part(candidates, paths::stem);
    let title_matches = table.normalize(name_scores.map(|score| score.title));
    let squared_matches = title_matches.into_iter().map(|value| value * value);
    table.add(signals::NAME_IN_TITLE, squared_matches);

    let folder_scores = score_path_part(candidates, paths::folder);
    let folder_matches = folder_scores.map(|score| score.whole_issue);
    table.add_normalized(signals::FOLDER, folder_matches);

    table.add(signals::NAMED, score_whole_names(candidates));
}

/// Returns each file's BM25 score, taking as its text only the part of its path that `part_of`
/// selects.
fn score_path_part(
    candidates: &Candidates,
    part_of: fn(&str) -> &str,
) -> impl Iterator<Item = IssueScore> {
    let files = candidates.files;
    let query = &candidates.query;

    // The files of a folder are next to each other, so its path is split into terms only once.
    let mut file_hits = Vec::with_capacity(files.len());
    for group in files.chunk_by(|left, right| part_of(left.path) == part_of(right.path)) {
        let hits = query.hits_in_text([part_of(group[0].path)]);
        file_hits.extend(std::iter::repeat_n(hits, group.len()));
    }

    let bm25 = Bm25::new(query, of_code_files(files, &file_hits));
    file_hits
        .into_iter()
        .map(move |hits| bm25.score(query, &hits))
}

/// Returns for each file how strongly the issue uses its whole name as a word.
///
/// That counts for more if the issue repeats the name. It counts for less if the word is common in
/// the code, or if several files have that name.
fn score_whole_names(candidates: &Candidates) -> Vec<f32> {
    let names: Vec<Term> = candidates
        .files
        .iter()
        .map(|file| terms::name_term(paths::stem(file.path)))
        .collect();

    let mut code_files_by_name: HashMap<Term, f32> = HashMap::default();
    for name in of_code_files(candidates.files, &names) {
        *code_files_by_name.entry(*name).or_default() += 1.0;
    }

    let score_name = |name: Term| {
        let Some(term_index) = candidates.query.index_of(name) else {
            return 0.0;
        };
        let idf = candidates.code_bm25.idf[term_index].min(MAX_NAME_IDF);
        let rarity = (idf + 1.0) / (MAX_NAME_IDF + 1.0);

        let weight_in_issue = candidates.query.weight(term_index).whole_issue;
        let files_with_name = code_files_by_name.get(&name).copied().unwrap_or(1.0);
        rarity * (weight_in_issue / files_with_name).sqrt()
    };
    names.into_iter().map(score_name).collect()
}
