//! Lines and line ends in a file that need not be UTF-8.

use crate::text;

/// The characters that indent a line.
pub const SPACE_OR_TAB: [char; 2] = [' ', '\t'];

pub fn count_newlines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

/// Whether more than half of the line ends are CRLF.
pub fn is_mostly_crlf(contents: &[u8]) -> bool {
    let crlf_count = contents.windows(2).filter(|pair| pair == b"\r\n").count();
    crlf_count * 2 > count_newlines(contents)
}

pub fn to_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Converts text whose lines all end with LF alone.
pub fn to_crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}

/// Returns the whitespace that `text` starts with.
pub fn leading_whitespace(text: &str) -> &str {
    &text[..text.len() - text.trim_start().len()]
}

/// Returns `line_count` lines with their numbers, after skipping the first `skipped_lines`.
pub fn numbered_excerpt(contents: &[u8], skipped_lines: usize, line_count: usize) -> String {
    let lines = skipped_lines + 1..=skipped_lines.saturating_add(line_count);
    text::numbered_lines(&String::from_utf8_lossy(contents), lines)
}
