//! Finds the one place in a file that `old_str` means.
//!
//! An exact match is tried first. Models often get whitespace wrong, so the fallback is a loose
//! match, in which any run of whitespace matches any other. Both are then tried again with
//! characters that look alike taken as equal.

use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use regex::bytes::{Regex, RegexBuilder};

use super::indentation::reindent;
use super::lines::{SPACE_OR_TAB, count_newlines, leading_whitespace, numbered_excerpt};
use super::look_alikes::{PlainText, describe_unusual_characters, loses_look_alike, shared_ends};
use super::nearest::describe_missing_text;

/// The search for matches stops after this many.
const MAX_COUNTED_MATCHES: usize = 10;
/// How many of several matches are shown to the model.
const MAX_SHOWN_MATCHES: usize = 4;
/// A match is shown as its first line, with the line above and the line below.
const LINES_PER_SHOWN_MATCH: usize = 3;
/// A long `old_str` compiles to more than the default limit of the `regex` crate.
const MAX_REGEX_BYTES: usize = 1 << 30;

/// The place to edit, and the text to put there.
pub struct TextMatch {
    /// The bytes of the file to replace.
    pub range: Range<usize>,
    /// The model's `new_str`. After a loose match, it is indented as the file is.
    pub replacement: String,
    /// What the match had to overlook. It is `None` for an exact match.
    pub difference: Option<String>,
}

/// Finds the only occurrence of `old` in `contents`. The lines of `old` and `new` must end with LF,
/// while those of `contents` may end with CRLF too.
pub fn find_match(contents: &[u8], old: &str, new: &str) -> Result<TextMatch> {
    if let Some(text_match) = find_as_written(contents, old, new)? {
        return Ok(text_match);
    }
    find_among_look_alikes(contents, old, new)?
        .ok_or_else(|| anyhow!(describe_missing_text(contents, old, new)))
}

/// Finds every exact occurrence of `old`, from the left and without overlaps.
pub fn find_all(contents: &[u8], old: &str) -> Result<Vec<Range<usize>>> {
    let regex = compile(&exact_pattern(old))?;
    Ok(regex
        .find_iter(contents)
        .map(|found| found.range())
        .collect())
}

fn exact_pattern(old: &str) -> String {
    regex::escape(old).replace('\n', r"\r?\n")
}

fn compile(pattern: &str) -> Result<Regex> {
    Ok(RegexBuilder::new(pattern)
        .size_limit(MAX_REGEX_BYTES)
        .build()?)
}

/// Matches the plain forms of the file and of `old`. The model cannot see the file's unusual
/// characters, so those that lie before or after its change are kept.
fn find_among_look_alikes(contents: &[u8], old: &str, new: &str) -> Result<Option<TextMatch>> {
    let Ok(file_text) = str::from_utf8(contents) else {
        return Ok(None);
    };
    if file_text.is_ascii() && old.is_ascii() {
        return Ok(None);
    }
    let file = PlainText::of(file_text);
    let plain_old = PlainText::of(old).text;
    if plain_old.trim().is_empty() {
        return Ok(None);
    }
    let Some(plain_match) = find_as_written(file.text.as_bytes(), &plain_old, new)? else {
        return Ok(None);
    };

    let Range { start, end } = plain_match.range;
    let replacement = PlainText::of(&plain_match.replacement);
    let (head, tail) = shared_ends(&file.text[start..end], &replacement.text, old, new);
    let changed_range = replacement.original_range(head..replacement.text.len() - tail);

    let matched_text = &file_text[file.original_range(start..end)];
    let difference = describe_unusual_characters(matched_text, old).unwrap_or("whitespace".into());
    let range = file.original_range(start + head..end - tail);
    let replacement = &plain_match.replacement[changed_range];
    ensure!(
        !loses_look_alike(&file_text[range.clone()], old, replacement),
        "old_str matches but for {difference}, and this edit would overwrite such a character \
         between two of its changes. Make each change with an edit of its own"
    );
    Ok(Some(TextMatch {
        range,
        replacement: replacement.to_owned(),
        difference: Some(difference),
    }))
}

fn find_as_written(contents: &[u8], old: &str, new: &str) -> Result<Option<TextMatch>> {
    if let Some(range) = find_unique(contents, &exact_pattern(old))?
        && !would_misindent(contents, range.start, old, new)
    {
        return Ok(Some(TextMatch {
            range,
            replacement: new.to_owned(),
            difference: None,
        }));
    }

    find_loosely(contents, old)?
        .map(|range| adapt_to_loose_match(contents, range, old, new))
        .transpose()
}

/// Whether an exact match at `offset` would put the later lines of `new` at the wrong depth.
///
/// That happens when `old` is one line that is indented less than in the file, so that it matches
/// from the middle of the file's indentation. A loose match corrects the depth.
fn would_misindent(contents: &[u8], offset: usize, old: &str, new: &str) -> bool {
    let is_one_indented_line = old.starts_with(SPACE_OR_TAB) && !old.trim().contains('\n');
    let adds_lines = new.trim_end().contains('\n');
    if !is_one_indented_line || !adds_lines {
        return false;
    }

    let line_prefix = &contents[line_start(contents, offset)..offset];
    !line_prefix.is_empty() && is_indentation(line_prefix)
}

/// Finds the words of `old` with any whitespace between them. The range starts and ends with a
/// word.
fn find_loosely(contents: &[u8], old: &str) -> Result<Option<Range<usize>>> {
    let words: Vec<String> = old.split_ascii_whitespace().map(regex::escape).collect();
    if words.is_empty() {
        return Ok(None);
    }

    let range = find_unique(contents, &words.join(r"[ \t\r\n]+"))?;
    Ok(range.filter(|range| has_same_word_edges(contents, range, old)))
}

/// Where `old` starts or ends with whitespace, the file must have whitespace too. Otherwise
/// `x = 1\n` would match the start of `x = 10`.
fn has_same_word_edges(contents: &[u8], range: &Range<usize>, old: &str) -> bool {
    let is_word_edge = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);

    if old.starts_with(char::is_whitespace) && !is_word_edge(contents[..range.start].last()) {
        return false;
    }
    if old.ends_with(char::is_whitespace) && !is_word_edge(contents.get(range.end)) {
        return false;
    }
    true
}

/// Adjusts the whitespace of `new` to the place where `old` matched loosely.
fn adapt_to_loose_match(
    contents: &[u8],
    mut range: Range<usize>,
    old: &str,
    new: &str,
) -> Result<TextMatch> {
    let new = strip_outer_line_breaks(new, old);

    let start_of_line = line_start(contents, range.start);
    let replacement = if is_indentation(&contents[start_of_line..range.start]) {
        // The match starts its line, so the indentation is replaced with it.
        range.start = start_of_line;
        let file_text = String::from_utf8_lossy(&contents[range.clone()]);
        reindent(new, old, &file_text)?
    } else {
        new.trim_start_matches(SPACE_OR_TAB).to_owned()
    };

    Ok(TextMatch {
        range,
        replacement,
        difference: Some("whitespace".into()),
    })
}

/// A loose match leaves out the line breaks around `old`, so the same ones must go from `new`.
fn strip_outer_line_breaks<'a>(new: &'a str, old: &str) -> &'a str {
    let leading_blank_lines = leading_whitespace(old).trim_end_matches(SPACE_OR_TAB);
    let new = new.strip_prefix(leading_blank_lines).unwrap_or(new);

    let trailing_whitespace = &old[old.trim_end().len()..];
    if !trailing_whitespace.contains('\n') {
        return new;
    }
    new.trim_end_matches(SPACE_OR_TAB)
        .strip_suffix('\n')
        .unwrap_or(new)
}

/// Returns the match of a regular expression, and fails if there are several. Matches that overlap
/// count as several.
fn find_unique(contents: &[u8], pattern: &str) -> Result<Option<Range<usize>>> {
    let regex = compile(pattern)?;

    let mut matches: Vec<Range<usize>> = Vec::new();
    let mut search_start = 0;
    while matches.len() < MAX_COUNTED_MATCHES
        && let Some(next_match) = regex.find_at(contents, search_start)
    {
        // A match that starts with CRLF is found twice, from the CR and from the LF.
        let is_duplicate = matches
            .last()
            .is_some_and(|previous_match| previous_match.end == next_match.end());
        if !is_duplicate {
            matches.push(next_match.range());
        }
        search_start = next_match.start() + 1;
    }

    if matches.len() > 1 {
        bail!(describe_ambiguity(contents, &matches));
    }
    Ok(matches.pop())
}

fn describe_ambiguity(contents: &[u8], matches: &[Range<usize>]) -> String {
    let mut excerpts = Vec::new();
    for range in matches.iter().take(MAX_SHOWN_MATCHES) {
        let skipped_lines = count_newlines(&contents[..range.start]).saturating_sub(1);
        let excerpt = numbered_excerpt(contents, skipped_lines, LINES_PER_SHOWN_MATCH);
        excerpts.push(excerpt);
    }

    let count = matches.len();
    let or_more = if count == MAX_COUNTED_MATCHES {
        " or more"
    } else {
        ""
    };
    format!(
        "old_str matches {count}{or_more} places. Add nearby lines to pick one, or send it exactly \
         with replace_all:\n{}",
        excerpts.join("\n...\n")
    )
}

fn is_indentation(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, b' ' | b'\t'))
}

/// Returns the offset at which the line that holds `offset` starts.
fn line_start(contents: &[u8], offset: usize) -> usize {
    let previous_newline = contents[..offset].iter().rposition(|byte| *byte == b'\n');
    previous_newline.map_or(0, |newline| newline + 1)
}
