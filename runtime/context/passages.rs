//! Cuts a file into passages along its definitions.
//!
//! A large file can contain all of an issue's words in places that have nothing to do with each
//! other. Scoring passages finds the files that have them close together, and shows where.

use std::ops::RangeInclusive;

use super::index::{Definition, DefinitionKind};

const MAX_PASSAGE_LINES: usize = 60;

/// A run of lines that all have the same innermost definition, such as one function.
pub struct Passage {
    /// The passage's lines, counted from 1.
    pub lines: RangeInclusive<usize>,
    /// How well it matches the issue.
    pub score: f32,
    /// The position of its definition in the file's outline, or `None` for lines outside them all.
    pub(super) definition_index: Option<usize>,
}

impl Passage {
    /// Returns this passage's part of `file_lines`.
    pub fn text_in<'a>(&self, file_lines: &'a [&'a str]) -> &'a [&'a str] {
        &file_lines[self.lines.start() - 1..*self.lines.end()]
    }
}

/// Divides all the lines of a file into passages, whose scores are still 0.
pub fn split_into_passages(definitions: &[Definition], line_count: usize) -> Vec<Passage> {
    let definition_by_line = innermost_definitions(definitions, line_count);

    let mut passages = Vec::new();
    let mut start_line = 1;
    for run in definition_by_line.chunk_by(PartialEq::eq) {
        // A long run is cut into pieces of about equal length, so that no tiny rest is left over.
        let piece_count = run.len().div_ceil(MAX_PASSAGE_LINES);
        let lines_per_piece = run.len().div_ceil(piece_count);

        for piece in run.chunks(lines_per_piece) {
            let end_line = start_line + piece.len() - 1;
            passages.push(Passage {
                lines: start_line..=end_line,
                score: 0.0,
                definition_index: piece[0],
            });
            start_line = end_line + 1;
        }
    }
    passages
}

/// Returns for each line the position of the innermost of `definitions` around it.
fn innermost_definitions(definitions: &[Definition], line_count: usize) -> Vec<Option<usize>> {
    let mut definition_by_line = vec![None; line_count];

    // Outer definitions come first in an outline, so the inner ones overwrite them.
    for (definition_index, definition) in definitions.iter().enumerate() {
        // A field is too small to stand alone, so it stays a part of its type.
        let is_field = definition.kind == DefinitionKind::Value && !definition.scope.is_empty();
        if is_field {
            continue;
        }

        let line_indexes = definition.start_line - 1..definition.end_line;
        if let Some(lines) = definition_by_line.get_mut(line_indexes) {
            lines.fill(Some(definition_index));
        }
    }
    definition_by_line
}
