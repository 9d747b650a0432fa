//! The signals that come from what a file is: its words, its role and its language.

use foldhash::HashMap;

use super::candidates::Candidates;
use super::query::IssueScore;
use super::score_table::ScoreTable;
use super::signals;
use crate::context::index::{ExtractorId, IndexedFile, Role};

/// Tells languages apart. For a file without an extractor, its extension has to do.
#[derive(PartialEq, Eq, Hash)]
enum Language<'a> {
    Extractor(ExtractorId),
    Extension(&'a str),
}

impl<'a> Language<'a> {
    fn of(file: &'a IndexedFile) -> Self {
        match file.extractor {
            Some(extractor) => Self::Extractor(extractor),
            None => Self::Extension(file.extension()),
        }
    }
}

/// Adds the BM25 score of each file's whole text, for the whole issue and for its title.
pub fn add_word_signals(table: &mut ScoreTable, candidates: &Candidates) {
    let scores: Vec<IssueScore> = candidates
        .file_hits
        .iter()
        .map(|hits| candidates.code_bm25.score(&candidates.query, hits))
        .collect();

    table.add_normalized(signals::WORDS, scores.iter().map(|score| score.whole_issue));
    table.add_normalized(signals::TITLE, scores.iter().map(|score| score.title));
}

/// Adds the penalties for files that are not product code.
pub fn add_role_signals(table: &mut ScoreTable, files: &[IndexedFile]) {
    let penalties = [
        (signals::IS_TEST, Role::Test),
        (signals::IS_AUXILIARY, Role::Auxiliary),
        (signals::IS_TEXT, Role::Text),
    ];
    for (signal, role) in penalties {
        let values = files.iter().map(|file| f32::from(file.role == role));
        table.add(signal, values);
    }
}

/// Favours the project's main language over its odd scripts in other languages.
pub fn add_language_signal(table: &mut ScoreTable, files: &[IndexedFile]) {
    let mut code_file_counts: HashMap<Language, f32> = HashMap::default();
    for file in files.iter().filter(|file| file.role == Role::Code) {
        *code_file_counts.entry(Language::of(file)).or_default() += 1.0;
    }

    // The square root keeps a sizeable second language from falling far behind the first.
    let values = files.iter().map(|file| {
        let count = code_file_counts.get(&Language::of(file));
        count.copied().unwrap_or(0.0).sqrt()
    });
    table.add_normalized(signals::LANGUAGE, values);
}
