//! Shortening and formatting text for messages and prompts.

use std::ops::RangeInclusive;

/// A numbered line is cut at this length, so that a minified file cannot fill a prompt.
const MAX_LINE_BYTES: usize = 1000;

/// These can start markup anywhere in a line of Markdown.
const INLINE_MARKUP_CHARS: &str = "\\`*_[]<>|~&#$!";

/// Makes a `LazyLock<Regex>` from a literal, so that the expression is compiled on first use.
macro_rules! pattern {
    ($source:literal) => {
        std::sync::LazyLock::new(|| {
            #[allow(clippy::expect_used, reason = "the pattern is a literal")]
            regex::Regex::new($source).expect("a valid pattern")
        })
    };
}
pub(crate) use pattern;

/// Puts a backslash before each character that can start markup within a line of Markdown.
pub fn escape_inline_markup(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if INLINE_MARKUP_CHARS.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Keeps at most `max_bytes` from the start of `text`, and adds an ellipsis if anything was cut.
pub fn truncate(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max_bytes);
    format!("{}…", &text[..end])
}

/// Keeps at most `max_bytes` of `text`, half from each end. A line between the halves says how much
/// was left out.
pub fn truncate_middle(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let head_end = text.floor_char_boundary(max_bytes / 2);
    let tail_start = text.ceil_char_boundary(text.len() - max_bytes / 2);

    let head = &text[..head_end];
    let tail = &text[tail_start..];
    let omitted_bytes = tail_start - head_end;
    format!("{head}\n[{omitted_bytes} bytes left out]\n{tail}")
}

/// Returns the first line that is not blank, trimmed and truncated to `max_bytes`.
pub fn first_line(text: &str, max_bytes: usize) -> String {
    let line = text.trim_start().lines().next().unwrap_or_default();
    truncate(line.trim_end(), max_bytes)
}

/// Writes `count` with its noun, as in "1 test" and "2 tests".
pub fn pluralize(count: usize, noun: &str) -> String {
    let suffix = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{suffix}")
}

/// Returns the ending for a list that leaves items out: " and 3 more", or "" if it leaves none out.
pub fn and_more(omitted_count: usize) -> String {
    if omitted_count == 0 {
        String::new()
    } else {
        format!(" and {omitted_count} more")
    }
}

/// Returns the name that an enum's unit variant has in JSON, or "" if `value` is no JSON string.
pub fn json_name(value: impl serde::Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
}

/// Formats one line of a file as the model sees it. `number` counts from 1.
pub fn numbered_line(number: usize, line: &str) -> String {
    let content = truncate(line.trim_end_matches(['\r', '\n']), MAX_LINE_BYTES);
    format!("{number}\t{content}")
}

/// Formats a range of the lines of `text` as the model sees them. The range counts from 1.
pub fn numbered_lines(text: &str, range: RangeInclusive<usize>) -> String {
    let lines: Vec<String> = (1..)
        .zip(text.lines())
        .take(*range.end())
        .skip(range.start().saturating_sub(1))
        .map(|(number, line)| numbered_line(number, line))
        .collect();
    lines.join("\n")
}

/// Returns whether `text` contains `word` other than as part of a longer identifier.
pub fn has_word(text: &str, word: &str) -> bool {
    let is_identifier_char = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(offset, _)| {
        let before = &text[..offset];
        let after = &text[offset + word.len()..];
        !before.ends_with(is_identifier_char) && !after.starts_with(is_identifier_char)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_mentions_only_items_that_it_left_out() {
        assert_eq!(and_more(0), "");
        assert_eq!(and_more(3), " and 3 more");
    }

    #[test]
    fn truncating_never_splits_a_character() {
        assert_eq!(truncate("aéb", 2), "a…");
        assert_eq!(truncate_middle("aé--éb", 4), "a\n[6 bytes left out]\nb");
    }
}
