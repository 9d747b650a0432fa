//! A source file's outline: its definitions, the names that it uses, and its imports.
//!
//! These types are cached in a format that goes by position, so the order of their fields and
//! variants must not change without a new version of the cache folder.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::roles::Role;
use crate::plugin::types::extractor;
use crate::text;

const MAX_NAME_BYTES: usize = 200;
const MAX_SIGNATURE_BYTES: usize = 140;

/// What sort of thing a [`Definition`] defines.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DefinitionKind {
    Function,
    Type,
    /// A constant, a field, or a variable outside any function.
    Value,
    Module,
    Test,
}

/// A named thing that a source file defines. Lines count from 1.
///
/// `patchproof locate --json` prints these fields under their names.
#[derive(Clone, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// The names of the types and modules around it, joined with dots. It is empty at the top
    /// level.
    pub scope: String,
    pub kind: DefinitionKind,
    /// The line on which its name is written.
    pub line: usize,
    /// The first line that belongs to it, counting the comments and attributes above it.
    pub start_line: usize,
    /// The last line that belongs to it.
    pub end_line: usize,
}

/// What an extractor found in one file, with its byte offsets converted to line numbers.
#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    /// These are in the file's order, so an outer definition comes before those inside it.
    pub definitions: Vec<Definition>,
    /// For each name that the code uses, the lines on which it does.
    pub references: BTreeMap<String, Vec<usize>>,
    /// The partial paths of the files and folders that the file imports.
    pub imports: Vec<String>,
    test_lines: Vec<RangeInclusive<usize>>,
}

impl Definition {
    /// Returns the name with its scope in front, as in `Parser.parse`.
    pub fn full_name(&self) -> String {
        if self.scope.is_empty() {
            self.name.clone()
        } else {
            format!("{}.{}", self.scope, self.name)
        }
    }

    /// Returns the line of `file_lines` on which the name is written, with its indentation.
    pub fn signature(&self, file_lines: &[&str]) -> String {
        let signature = match file_lines.get(self.line - 1) {
            Some(line) => line.trim_end(),
            None => &self.name,
        };
        text::truncate(signature, MAX_SIGNATURE_BYTES)
    }

    pub fn lines(&self) -> RangeInclusive<usize> {
        self.start_line..=self.end_line
    }
}

impl Outline {
    /// Converts what an extractor returned for `source`. A plugin's offsets are not trusted, so
    /// each is clamped to the source.
    pub fn new(source: &str, raw_outline: extractor::Outline) -> Self {
        let line_table = LineTable::new(source);

        let mut definitions: Vec<Definition> = raw_outline
            .definitions
            .into_iter()
            .map(|definition| convert_definition(definition, &line_table))
            .collect();
        definitions.sort_by_key(|definition| (definition.start_line, Reverse(definition.end_line)));

        let test_spans = raw_outline.tests.into_iter();
        Self {
            definitions,
            references: group_references(source, raw_outline.references, &line_table),
            imports: raw_outline.imports,
            test_lines: test_spans.map(|span| line_table.lines_of(span)).collect(),
        }
    }

    /// Settles which definitions are tests, given the role of their file.
    ///
    /// An extractor sees no paths, so it reports any function that is named like a test. That
    /// really is one only in a test file, or within lines that the extractor marked as test code.
    pub fn apply_file_role(&mut self, role: Role) {
        for definition in &mut self.definitions {
            if definition.kind != DefinitionKind::Test {
                continue;
            }

            if role == Role::Test {
                self.test_lines.push(definition.lines());
            } else if !is_in_any(&self.test_lines, definition.line) {
                definition.kind = DefinitionKind::Function;
            }
        }
    }

    pub fn has_tests(&self) -> bool {
        !self.test_lines.is_empty()
    }

    pub fn is_test_line(&self, line: usize) -> bool {
        is_in_any(&self.test_lines, line)
    }

    pub fn innermost_definition_at(&self, line: usize) -> Option<&Definition> {
        self.definitions
            .iter()
            .rfind(|definition| definition.lines().contains(&line))
    }
}

/// Converts byte offsets in a text to line numbers.
struct LineTable {
    /// The offset of each line break that has another line after it.
    line_breaks: Vec<usize>,
}

impl LineTable {
    fn new(source: &str) -> Self {
        let line_breaks = source
            .match_indices('\n')
            .map(|(offset, _)| offset)
            .filter(|offset| offset + 1 < source.len())
            .collect();
        Self { line_breaks }
    }

    /// An offset past the end of the text gives the last line.
    fn line_of(&self, offset: u32) -> usize {
        let breaks_before = self
            .line_breaks
            .partition_point(|line_break| *line_break < offset as usize);
        breaks_before + 1
    }

    fn lines_of(&self, span: extractor::Span) -> RangeInclusive<usize> {
        let last_offset = span.end.saturating_sub(1).max(span.start);
        self.line_of(span.start)..=self.line_of(last_offset)
    }
}

fn convert_definition(definition: extractor::Definition, line_table: &LineTable) -> Definition {
    let kind = match definition.kind {
        extractor::Kind::Function => DefinitionKind::Function,
        extractor::Kind::Type => DefinitionKind::Type,
        extractor::Kind::Value => DefinitionKind::Value,
        extractor::Kind::Module => DefinitionKind::Module,
        extractor::Kind::Test => DefinitionKind::Test,
    };
    let (start_line, end_line) = line_table.lines_of(definition.whole).into_inner();
    let name_line = line_table.line_of(definition.named_at);

    Definition {
        name: text::first_line(&definition.name, MAX_NAME_BYTES),
        scope: text::first_line(&definition.scope, MAX_NAME_BYTES),
        kind,
        line: name_line.clamp(start_line, end_line),
        start_line,
        end_line,
    }
}

/// Reads the name at each of `spans`, and returns the lines on which each name occurs.
fn group_references(
    source: &str,
    spans: Vec<extractor::Span>,
    line_table: &LineTable,
) -> BTreeMap<String, Vec<usize>> {
    // Names repeat a lot, so each is borrowed here and copied only once at the end.
    let mut lines_by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for span in spans {
        if let Some(name) = source.get(span.start as usize..span.end as usize)
            && name.len() <= MAX_NAME_BYTES
        {
            let line = line_table.line_of(span.start);
            lines_by_name.entry(name).or_default().push(line);
        }
    }

    lines_by_name
        .into_iter()
        .map(|(name, lines)| (name.to_owned(), lines))
        .collect()
}

fn is_in_any(ranges: &[RangeInclusive<usize>], line: usize) -> bool {
    ranges.iter().any(|lines| lines.contains(&line))
}
