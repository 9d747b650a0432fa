//! Replaces a part of a file, or all of it, and keeps its encoding and line ends.

use anyhow::{Result, bail, ensure};

use super::lines::{count_newlines, is_mostly_crlf, numbered_excerpt, to_crlf, to_lf};
use super::matching::find_match;
use super::placeholder::refuse_placeholder;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// How many lines an excerpt shows on each side of the new text.
const EXCERPT_CONTEXT_LINES: usize = 2;
const MAX_EXCERPT_LINES: usize = 12;

/// A file after a replacement.
pub struct EditedFile {
    pub contents: Vec<u8>,
    /// The edited lines, for the model to check, if they may differ from the text that it sent. It
    /// is empty after an exact match.
    pub excerpt: String,
}

/// Replaces the one occurrence of `old` in `contents` with `new`. An error tells the model what to
/// send instead.
pub fn replace(contents: &[u8], old: &str, new: &str) -> Result<EditedFile> {
    ensure!(
        !old.is_empty(),
        "old_str is empty. To add text, give a nearby line in both old_str and new_str"
    );
    let old = to_lf(old);
    let new = to_lf(new);
    ensure!(old != new, "old_str and new_str are the same");

    // ASCII has the same bytes in UTF-8 as in the common legacy encodings.
    let keeps_encoding = new.is_ascii() || str::from_utf8(contents).is_ok();
    ensure!(
        keeps_encoding,
        "this file is not UTF-8, so old_str and new_str can hold only ASCII. Use escapes, or \
         run_command"
    );
    refuse_placeholder(&old, &new)?;

    let text_match = find_match(contents, &old, &new)?;
    let head = &contents[..text_match.range.start];
    let tail = &contents[text_match.range.end..];
    let replacement = if is_crlf_at(contents, text_match.range.start) {
        to_crlf(&text_match.replacement)
    } else {
        text_match.replacement
    };
    let contents = [head, replacement.as_bytes(), tail].concat();

    let excerpt = if text_match.is_exact {
        String::new()
    } else {
        describe_loose_edit(&contents, count_newlines(head), &replacement)
    };
    Ok(EditedFile { contents, excerpt })
}

/// Returns the bytes to write when `new` replaces the whole of a file that held `old`.
pub fn rewrite(old: &[u8], new: &str) -> Result<Vec<u8>> {
    let Ok(old_text) = str::from_utf8(old) else {
        bail!(
            "this file is not UTF-8, and rewriting it would change its encoding. Use \
             str_replace_in_file"
        );
    };
    refuse_placeholder(old_text, new)?;

    let mut contents = Vec::new();
    if old.starts_with(BYTE_ORDER_MARK) && !new.as_bytes().starts_with(BYTE_ORDER_MARK) {
        contents.extend_from_slice(BYTE_ORDER_MARK);
    }
    if is_mostly_crlf(old) {
        contents.extend_from_slice(to_crlf(&to_lf(new)).as_bytes());
    } else {
        contents.extend_from_slice(new.as_bytes());
    }
    Ok(contents)
}

/// Whether the line that holds `offset` ends with CRLF. A last line that has no line end goes with
/// the majority.
fn is_crlf_at(contents: &[u8], offset: usize) -> bool {
    match contents[offset..].iter().position(|byte| *byte == b'\n') {
        Some(distance) => contents[..offset + distance].ends_with(b"\r"),
        None => is_mostly_crlf(contents),
    }
}

fn describe_loose_edit(new_contents: &[u8], lines_above: usize, replacement: &str) -> String {
    let skipped_lines = lines_above.saturating_sub(EXCERPT_CONTEXT_LINES);
    let line_count = replacement.lines().count() + 2 * EXCERPT_CONTEXT_LINES;
    let line_count = line_count.min(MAX_EXCERPT_LINES);

    let excerpt = numbered_excerpt(new_contents, skipped_lines, line_count);
    format!("old_str matched but for whitespace. It now reads:\n{excerpt}")
}
