//! Fitting text into a limit, and a few ways to spell things.

use std::ops::RangeInclusive;

const LONGEST_LINE: usize = 1000;

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:literal) => {
        std::sync::LazyLock::new(|| {
            #[allow(clippy::expect_used, reason = "the pattern is a literal")]
            regex::Regex::new($source).expect("a valid pattern")
        })
    };
}
pub(crate) use pattern;

/// At most `limit` bytes from the start, with an ellipsis if any were cut.
pub fn start(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(limit)])
    }
}

/// About `limit` bytes from both ends, saying how much was left out between them.
pub fn ends(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let (head, tail) = (
        text.floor_char_boundary(limit / 2),
        text.ceil_char_boundary(text.len() - limit / 2),
    );
    format!(
        "{}\n[{} bytes left out]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
}

/// The first line that is not blank, within `limit` bytes.
pub fn headline(text: &str, limit: usize) -> String {
    start(
        text.trim_start()
            .lines()
            .next()
            .unwrap_or_default()
            .trim_end(),
        limit,
    )
}

/// `count` with its noun, as in "1 test" and "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How an enum's value is spelt in JSON.
pub fn name_of(value: impl serde::Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .and_then(|name| name.as_str().map(String::from))
        .unwrap_or_default()
}

/// One line as the model sees it. `number` counts from 1.
pub fn numbered_line(number: usize, line: &str) -> String {
    format!(
        "{number}\t{}",
        start(line.trim_end_matches(['\r', '\n']), LONGEST_LINE)
    )
}

/// Those `lines` of `text`, each with its number.
pub fn numbered(text: &str, lines: RangeInclusive<usize>) -> String {
    let shown = (1..)
        .zip(text.lines())
        .take(*lines.end())
        .skip(lines.start().saturating_sub(1));
    shown
        .map(|(number, line)| numbered_line(number, line))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Whether `word` is in `text` other than as a part of a longer name.
pub fn has_word(text: &str, word: &str) -> bool {
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_inner) && !text[at + word.len()..].starts_with(is_inner)
    })
}
