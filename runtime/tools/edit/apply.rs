//! Replaces a part of a file, or all of it, and keeps its encoding and line ends.

use anyhow::{Result, bail, ensure};

use super::lines::{count_newlines, is_mostly_crlf, numbered_excerpt, to_crlf, to_lf};
use super::look_alikes::PlainText;
use super::matching::{find_all, find_match};
use super::placeholder::refuse_placeholder;
use crate::text;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// How many lines an excerpt shows on each side of the new text.
const EXCERPT_CONTEXT_LINES: usize = 2;
const MAX_EXCERPT_LINES: usize = 12;
const MAX_ADDED_BYTES: usize = 16 << 20;

/// A file after a replacement.
pub struct EditedFile {
    pub contents: Vec<u8>,
    /// What the model should check, such as the edited lines if they may differ from the text that
    /// it sent. It is empty after one exact match.
    pub remark: String,
}

/// Replaces the one occurrence of `old` in `contents` with `new`. An error tells the model what to
/// send instead.
pub fn replace(contents: &[u8], old: &str, new: &str) -> Result<EditedFile> {
    let old = to_lf(old);
    let new = to_lf(new);
    check_replacement(contents, &old, &new)?;

    let text_match = find_match(contents, &old, &new)?;
    let head = &contents[..text_match.range.start];
    let tail = &contents[text_match.range.end..];
    let replacement = with_line_ends_at(contents, head.len(), &text_match.replacement);
    let contents = [head, replacement.as_bytes(), tail].concat();

    let remark = match text_match.difference {
        Some(difference) => {
            let excerpt = excerpt_around(&contents, count_newlines(head), &replacement);
            format!("old_str matched but for {difference}. It now reads:\n{excerpt}")
        }
        None => String::new(),
    };
    Ok(EditedFile { contents, remark })
}

/// Replaces every exact occurrence of `old`. If there is none, it works like [`replace`], because
/// a loose match is safe only where it is unique.
pub fn replace_all(contents: &[u8], old: &str, new: &str) -> Result<EditedFile> {
    let old = to_lf(old);
    let new = to_lf(new);
    check_replacement(contents, &old, &new)?;

    let ranges = find_all(contents, &old)?;
    if ranges.is_empty() {
        return replace(contents, &old, &new);
    }
    // In encodings such as Shift JIS and UTF-16, a character's second byte can look like ASCII.
    let mut bytes_before = ranges
        .iter()
        .filter_map(|range| contents[..range.start].last());
    ensure!(
        str::from_utf8(contents).is_ok() || bytes_before.all(|byte| (1..0x80).contains(byte)),
        "this file is not UTF-8, and old_str may match a part of a character. Replace each place \
         with an edit of its own"
    );
    let added_bytes = ranges
        .len()
        .saturating_mul(new.len().saturating_sub(old.len()));
    ensure!(
        added_bytes <= MAX_ADDED_BYTES,
        "old_str matches {} places, and replacing them all would make the file too large",
        ranges.len()
    );

    let mut new_contents = Vec::new();
    let mut copied_until = 0;
    for range in &ranges {
        new_contents.extend_from_slice(&contents[copied_until..range.start]);
        new_contents.extend_from_slice(with_line_ends_at(contents, range.start, &new).as_bytes());
        copied_until = range.end;
    }
    new_contents.extend_from_slice(&contents[copied_until..]);

    let mut remark = format!("Replaced {}.", text::pluralize(ranges.len(), "place"));
    let plain_file = PlainText::of(&String::from_utf8_lossy(contents)).text;
    let plain_old = PlainText::of(&old).text;
    if !plain_old.is_empty() && plain_file.matches(&plain_old).count() > ranges.len() {
        remark +=
            " Others look the same but hold an invisible or look-alike character, and remain.";
    }
    Ok(EditedFile {
        contents: new_contents,
        remark,
    })
}

fn check_replacement(contents: &[u8], old: &str, new: &str) -> Result<()> {
    ensure!(
        !old.is_empty(),
        "old_str is empty. To add text, give a nearby line in both old_str and new_str"
    );
    ensure!(old != new, "old_str and new_str are the same");

    // ASCII has the same bytes in UTF-8 as in the common legacy encodings.
    let keeps_encoding = new.is_ascii() || str::from_utf8(contents).is_ok();
    ensure!(
        keeps_encoding,
        "this file is not UTF-8, so old_str and new_str can hold only ASCII. Use escapes, or \
         run_command"
    );
    refuse_placeholder(old, new)
}

/// Gives `text` the line ends of the line that holds `offset`.
fn with_line_ends_at(contents: &[u8], offset: usize, text: &str) -> String {
    if text.contains('\n') && is_crlf_at(contents, offset) {
        to_crlf(text)
    } else {
        text.to_owned()
    }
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

fn excerpt_around(new_contents: &[u8], lines_above: usize, replacement: &str) -> String {
    let skipped_lines = lines_above.saturating_sub(EXCERPT_CONTEXT_LINES);
    let line_count = replacement.lines().count() + 2 * EXCERPT_CONTEXT_LINES;
    let line_count = line_count.min(MAX_EXCERPT_LINES);

    numbered_excerpt(new_contents, skipped_lines, line_count)
}
