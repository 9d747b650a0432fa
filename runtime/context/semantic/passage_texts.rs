//! Chooses the texts that stand for a file in semantic search.
//!
//! They are cached by the file's blob, so they must not have its path in them.

use std::ops::RangeInclusive;

use crate::context::index::Document;
use crate::context::passages::split_into_passages;
use crate::text;

/// This much code is about 300 tokens, which even small models take.
const MAX_TEXT_BYTES: usize = 1000;
/// A shorter passage, such as a closing brace, means little by itself.
const MIN_CODE_BYTES: usize = 20;
/// In a file with more passages, neighbours are joined, so that no one file can take very long.
const MAX_TEXTS_PER_FILE: usize = 300;

pub struct PassageText {
    pub lines: RangeInclusive<usize>,
    pub text: String,
}

/// Returns the passages of `document` that are not tests, each under the name of its definition.
pub fn passage_texts(document: &Document) -> Vec<PassageText> {
    let outline = &document.outline;
    let file_lines = document.lines();

    let mut texts = Vec::new();
    for passage in split_into_passages(&outline.definitions, file_lines.len()) {
        // Indentation costs tokens and says nothing.
        let lines = passage.text_in(&file_lines).iter().map(|line| line.trim());
        let code = Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n");
        if code.len() < MIN_CODE_BYTES || outline.is_test_line(*passage.lines.start()) {
            continue;
        }
        let text = match passage.definition_index {
            Some(index) => format!("{}\n{code}", outline.definitions[index].full_name()),
            None => code,
        };
        texts.push(PassageText {
            lines: passage.lines,
            text,
        });
    }

    let group_size = texts.len().div_ceil(MAX_TEXTS_PER_FILE).max(1);
    texts.chunks(group_size).map(join_and_shorten).collect()
}

/// `group` is not empty.
fn join_and_shorten(group: &[PassageText]) -> PassageText {
    let shorten =
        |passage: &PassageText| text::truncate(&passage.text, MAX_TEXT_BYTES / group.len());
    PassageText {
        lines: *group[0].lines.start()..=*group[group.len() - 1].lines.end(),
        text: Vec::from_iter(group.iter().map(shorten)).join("\n"),
    }
}
