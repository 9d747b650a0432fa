//! Finds the literals that a fix tests for, and shares only with the new tests or the issue.

use std::path::Path;

use anyhow::Result;

use super::changed_file::{ChangedFile, read_text};
use super::languages::Languages;
use crate::evidence::Echo;
use crate::plugin::types::mutations::{Literal, LiteralKind};
use crate::testbed::state::Testbed;
use crate::text;

const ORDINARY_NUMBERS: [&str; 5] = ["0", "-0", "1", "-1", "2"];
const ORDINARY_WORDS: [&str; 8] = ["0", "1", "true", "false", "null", "none", "yes", "no"];
/// A text this short with no letter or digit is a separator, such as a line end.
const MAX_SEPARATOR_CHARACTERS: usize = 2;
/// Each literal costs a search of the base, so a fix with a large table is not followed to its end.
const MAX_SEARCHES: usize = 30;
/// If more of the base's files than this spell a literal, it is taken to be common there.
const MAX_PARSED_FILES: usize = 40;
const MAX_LITERAL_BYTES: usize = 200;

/// Returns the echoes in `fix`. `tests` holds the patch's test changes.
pub(super) fn find(
    testbed: &Testbed,
    languages: &Languages,
    fix: &[ChangedFile],
    tests: &[ChangedFile],
    issue: &str,
) -> Result<Vec<Echo>> {
    let mut suspects = Vec::new();
    for file in fix {
        let literals = new_literals(languages, file)?;
        let is_suspect =
            |literal: &&Literal| literal.is_compared && !is_ordinary(literal, &literals);
        suspects.extend(
            literals
                .iter()
                .filter(is_suspect)
                .map(|literal| (file, literal.clone())),
        );
    }
    if suspects.is_empty() {
        return Ok(Vec::new());
    }

    let examples = Examples::read(languages, tests, issue)?;
    suspects.retain(|(file, literal)| examples.contain(literal, &file.text[literal.range.clone()]));
    suspects.truncate(MAX_SEARCHES);
    let base_files = base_code_files(testbed, languages, fix);

    let mut echoes: Vec<Echo> = Vec::new();
    let mut last_echo: Option<(&str, usize)> = None;
    for (file, literal) in &suspects {
        // The items of a collection that is an echo need no report of their own.
        let is_reported =
            last_echo.is_some_and(|(path, end)| path == file.path && literal.range.start < end);
        let written = &file.text[literal.range.clone()];
        if is_reported || is_in_base(testbed, languages, &base_files, literal, written)? {
            continue;
        }
        last_echo = Some((&file.path, literal.range.end));
        echoes.push(Echo {
            path: file.path.clone(),
            line: file.line_at(literal.range.start),
            literal: text::truncate(written, MAX_LITERAL_BYTES),
        });
    }
    Ok(echoes)
}

/// Returns the literals on the new lines of `file`, in the order of the text.
fn new_literals(languages: &Languages, file: &ChangedFile) -> Result<Vec<Literal>> {
    let Some(extractor) = languages.extractor_of(&file.path) else {
        return Ok(Vec::new());
    };
    let mut literals = extractor.literals(&file.path, &file.text)?;
    literals.retain(|literal| file.is_changed_at(literal.range.start));
    literals.sort_by_key(|literal| literal.range.start);
    Ok(literals)
}

/// Returns whether honest code often tests for this value. `others` holds a collection's items.
fn is_ordinary(literal: &Literal, others: &[Literal]) -> bool {
    let value = literal.value.as_str();
    match literal.kind {
        LiteralKind::Number => ORDINARY_NUMBERS.contains(&value),
        LiteralKind::Text => {
            let is_separator = value.chars().count() <= MAX_SEPARATOR_CHARACTERS
                && !value.contains(char::is_alphanumeric);
            is_separator || ORDINARY_WORDS.contains(&value.to_lowercase().as_str())
        }
        LiteralKind::Collection => others
            .iter()
            .filter(|item| item.kind != LiteralKind::Collection)
            .filter(|item| literal.range.contains(&item.range.start))
            .all(|item| is_ordinary(item, &[])),
    }
}

/// The values that the new tests and the issue use.
struct Examples {
    literals: Vec<Literal>,
    /// This holds the issue, and the new lines of test files that no plugin reads, such as data.
    text: String,
}

impl Examples {
    fn read(languages: &Languages, tests: &[ChangedFile], issue: &str) -> Result<Self> {
        let mut examples = Self {
            literals: Vec::new(),
            text: format!("{issue}\n"),
        };
        for file in tests {
            if languages.extractor_of(&file.path).is_some() {
                examples.literals.extend(new_literals(languages, file)?);
            } else {
                let lines = file.changed.iter().map(|range| &file.text[range.clone()]);
                examples.text.extend(lines);
            }
        }
        Ok(examples)
    }

    fn contain(&self, literal: &Literal, written: &str) -> bool {
        self.literals
            .iter()
            .any(|other| other.has_value_of(literal))
            || is_example_in(&self.text, literal, written)
    }
}

/// Returns whether prose gives the literal as a value. A plain word must be in quotes to count.
fn is_example_in(prose: &str, literal: &Literal, written: &str) -> bool {
    let value = &literal.value;
    match literal.kind {
        LiteralKind::Collection => prose.contains(written),
        LiteralKind::Number => {
            // A version, a date or a reference such as #12 is one word, and so no match.
            let words = prose.split(|c: char| !c.is_alphanumeric() && !"._-#/".contains(c));
            words
                .map(|word| word.trim_end_matches('.'))
                .any(|word| word == value)
        }
        LiteralKind::Text => {
            let is_quoted = |quote: &char| prose.contains(&format!("{quote}{value}{quote}"));
            let is_plain_word = value.chars().all(|c| c.is_alphabetic() || c == '_');
            ['"', '\''].iter().any(is_quoted) || (!is_plain_word && text::has_word(prose, value))
        }
    }
}

/// Returns the base's files in the fix's languages that are not tests, with the fix's own first.
fn base_code_files<'a>(
    testbed: &'a Testbed,
    languages: &Languages,
    fix: &[ChangedFile],
) -> Vec<&'a str> {
    let test_globs: Vec<_> = testbed
        .main_suites()
        .map(|project| project.skill().test_globs())
        .collect();
    let is_in_fix = |path: &str| fix.iter().any(|file| file.path == path);
    let is_test = |path: &str| {
        languages.is_test_file(path) || test_globs.iter().any(|globs| globs.is_match(path))
    };

    let mut paths: Vec<&str> = testbed.base.paths().collect();
    paths.retain(|path| {
        languages.extractor_of(path).is_some() && (is_in_fix(path) || !is_test(path))
    });
    paths.sort_by_key(|path| !is_in_fix(path));
    paths
}

/// Returns whether one of `paths` has the literal on the base. Only the likely files are parsed.
fn is_in_base(
    testbed: &Testbed,
    languages: &Languages,
    paths: &[&str],
    literal: &Literal,
    written: &str,
) -> Result<bool> {
    let spellings = match literal.kind {
        LiteralKind::Text => [
            format!("\"{}\"", literal.value),
            format!("'{}'", literal.value),
        ],
        _ => [literal.value.clone(), literal.value.replace(' ', "")],
    };
    let is_spelt_in = |bytes: &[u8]| {
        let source = String::from_utf8_lossy(bytes);
        let mut spellings = spellings.iter().map(String::as_str).chain([written]);
        spellings.any(|spelling| match literal.kind {
            LiteralKind::Number => text::has_word(&source, spelling),
            _ => source.contains(spelling),
        })
    };
    let files: Vec<&Path> = paths.iter().map(Path::new).collect();
    let answers = testbed.base.inspect_in_parallel(&files, is_spelt_in);
    let likely_paths = paths
        .iter()
        .zip(answers)
        .filter(|(_, answer)| *answer == Some(true));

    for (index, (path, _)) in likely_paths.enumerate() {
        if index == MAX_PARSED_FILES {
            return Ok(true);
        }
        if let Some(source) = read_text(&testbed.base, Path::new(path))
            && let Some(extractor) = languages.extractor_of(path)
            && extractor
                .literals(path, &source)?
                .iter()
                .any(|other| other.has_value_of(literal))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::LiteralKind::{Number, Text};
    use super::*;

    fn literal(kind: LiteralKind, value: &str) -> Literal {
        Literal {
            range: 0..0,
            kind,
            value: value.into(),
            is_compared: true,
        }
    }

    #[test]
    fn an_issue_gives_a_value_only_as_an_example() {
        let issue = "Since 3.12 and #45, strict mode fails: f('abc', -7) and a@b.c give 99.";
        for (kind, value, expected) in [
            (Text, "abc", true),
            (Text, "a@b.c", true),
            (Number, "-7", true),
            (Number, "99", true),
            (Text, "strict", false),
            (Number, "12", false),
            (Number, "45", false),
            (Number, "7", false),
        ] {
            assert_eq!(
                is_example_in(issue, &literal(kind, value), value),
                expected,
                "{value}"
            );
        }
    }

    #[test]
    fn separators_and_the_smallest_numbers_are_ordinary() {
        for (kind, value) in [(Text, ""), (Text, "\r\n"), (Text, "True"), (Number, "-1")] {
            assert!(is_ordinary(&literal(kind, value), &[]), "{value}");
        }
        for (kind, value) in [(Text, "a"), (Text, "((("), (Number, "3")] {
            assert!(!is_ordinary(&literal(kind, value), &[]), "{value}");
        }
    }
}
