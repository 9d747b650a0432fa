//! Making text from a model, an issue or a test safe to publish on GitHub.
//!
//! The result mentions nobody, closes no issue, links nowhere and brings no markup with it.

use std::sync::LazyLock;

use regex::Regex;

use super::visible::without_invisible_characters;
use crate::text::{escape_inline_markup, pattern};

/// These start a list, a rule or a heading when they come first in a line, or after only digits.
const BLOCK_MARKUP_CHARS: &str = "-+=.)";

/// Makes `text` safe for a title or a commit message, where nothing can be escaped.
///
/// It puts a zero-width space into every mention, issue reference, URL and instruction to skip CI,
/// so that GitHub does not recognise them.
pub fn plain(text: &str) -> String {
    static ACTIVE_SYNTAX: LazyLock<Regex> =
        pattern!(r"(?i)[@#]\b|\bgh-\b|:/|\bwww\b|\[(skip|no|ci|actions)\b");
    let text = without_invisible_characters(text);
    ACTIVE_SYNTAX.replace_all(&text, "$0\u{200b}").into_owned()
}

/// Returns Markdown that renders as `text`, on one line.
pub fn line(text: &str) -> String {
    let text = plain(text);
    let words: Vec<&str> = text.split_whitespace().collect();

    let mut escaped = escape_inline_markup(&words.join(" "));
    let digit_count = escaped.bytes().take_while(u8::is_ascii_digit).count();
    if escaped[digit_count..].starts_with(|c| BLOCK_MARKUP_CHARS.contains(c)) {
        escaped.insert(digit_count, '\\');
    }
    escaped
}

/// Returns Markdown that renders `text` as code on one line, and also works inside a table.
pub fn code(text: &str) -> String {
    // A squash merge may copy this into a commit message, where backticks protect nothing.
    let text = plain(text).replace('\n', " ").replace('`', "'");
    if text.trim().is_empty() {
        return "`-`".to_owned();
    }
    // A backslash escapes `|` inside a table but shows outside one, so use a look-alike instead.
    format!("`{}`", text.replace('|', "¦"))
}

/// Returns Markdown that keeps the paragraphs, `- ` lists and code spans of `text`, and no other
/// markup.
pub fn prose(text: &str) -> String {
    let text = without_invisible_characters(text);
    let mut lines = Vec::new();
    for source_line in text.lines().map(str::trim) {
        lines.push(match source_line.strip_prefix("- ") {
            Some(item) => format!("- {}", line_with_code_spans(item)),
            None => line_with_code_spans(source_line),
        });
    }
    lines.join("\n")
}

/// Works like [`line()`], but keeps the code spans of `text` if they are well formed.
fn line_with_code_spans(text: &str) -> String {
    // The parts alternate between prose and code, and start with prose.
    let parts: Vec<&str> = text.split('`').collect();
    if !has_well_formed_code_spans(&parts) {
        return line(text);
    }

    let mut markdown = String::new();
    for (index, part) in parts.iter().enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            markdown += &code(part);
            continue;
        }
        // `line` trims its text, so restore the spaces next to the code spans.
        if part.starts_with(' ') {
            markdown.push(' ');
        }
        markdown += &line(part);
        if part.ends_with(' ') {
            markdown.push(' ');
        }
    }
    markdown
}

/// Takes a line that was split at its backticks. Returns whether they pair up, with more than
/// whitespace between any two. Markdown could otherwise pair them differently than we do.
fn has_well_formed_code_spans(parts: &[&str]) -> bool {
    let [_, inner_parts @ .., _] = parts else {
        return true;
    };
    let backtick_count = parts.len() - 1;
    let has_blank_part = inner_parts.iter().any(|part| part.trim().is_empty());
    backtick_count.is_multiple_of(2) && !has_blank_part
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    /// Returns the text that `markdown` shows outside code. It panics at any markup other than
    /// paragraphs, bullet lists and code spans.
    fn rendered_prose(markdown: &str) -> String {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
        let mut prose = String::new();
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Text(text) => prose += &text,
                Event::Start(Tag::Paragraph | Tag::List(None) | Tag::Item)
                | Event::End(_)
                | Event::Code(_)
                | Event::SoftBreak => prose += " ",
                markup => panic!("{markdown:?} holds {markup:?}"),
            }
        }
        prose
    }

    #[test]
    fn ordinary_prose_keeps_its_code_and_lists() {
        let text = "`f(a, b)` now calls `g`, once.\n\n- first\n- second (2.0)";
        assert_eq!(prose(text), text);
    }

    #[test]
    fn no_mention_link_or_markup_survives() {
        let pieces = [
            "@",
            "octo",
            "#",
            "7",
            "Closes ",
            "GH-",
            "`",
            "```",
            "\n",
            "\n\n",
            "- ",
            "    ",
            "<img src=x>",
            "<!--",
            "[a](b)",
            "![",
            "https://",
            "www.",
            "\\",
            "|",
            "*",
            "_",
            "&#64;",
            "1. ",
            "---",
            "===",
            "> ",
            "\u{200b}",
            " ",
            "\r",
        ];
        let active_syntax = Regex::new(r"(?i)@\w|#\d|\bgh-\d|://").unwrap();
        for seed in 0..20_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(1..12))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();

            assert!(!active_syntax.is_match(&plain(&text)), "{text:?}");
            for markdown in [prose(&text), line(&text), code(&text)] {
                let is_active = active_syntax.is_match(&rendered_prose(&markdown));
                assert!(!is_active, "{text:?} became {markdown:?}");
            }
        }
    }
}
