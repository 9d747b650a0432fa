//! Makes text from a model, an issue or a test safe to publish: it mentions nobody, closes nothing,
//! links nowhere and has no markup of its own.

use std::sync::LazyLock;

use regex::Regex;

use super::visible::without_invisible_characters;
use crate::text::pattern;

/// For titles and commit messages, where there is no escaping. A zero-width space goes into every
/// mention, issue reference, address and order to skip CI, and GitHub then sees none.
pub fn plain(text: &str) -> String {
    static LIVE: LazyLock<Regex> =
        pattern!(r"(?i)[@#]\b|\bgh-\b|:/|\bwww\b|\[(skip|no|ci|actions)\b");
    LIVE.replace_all(&without_invisible_characters(text), "$0\u{200b}")
        .into_owned()
}

/// Markdown that renders as `text` on one line.
pub fn line(text: &str) -> String {
    let mut escaped = String::new();
    for character in plain(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .chars()
    {
        let opens_block =
            escaped.chars().all(|c| c.is_ascii_digit()) && "-+=.)".contains(character);
        if opens_block || "\\`*_[]<>|~&#$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// `text` as code on one line, also inside a table. A squash merge may reuse it where backticks mean nothing.
pub fn code(text: &str) -> String {
    let text = plain(text).replace('\n', " ").replace('`', "'");
    // Whether a backslash protects a bar depends on where it stands, so use one that ends no cell.
    format!(
        "`{}`",
        if text.trim().is_empty() {
            "-".into()
        } else {
            text.replace('|', "¦")
        }
    )
}

/// Prose that keeps its paragraphs, its `- ` lists and its `code`, and nothing else.
pub fn prose(text: &str) -> String {
    let render = |row: &str| {
        let (bullet, row) = row
            .strip_prefix("- ")
            .map_or(("", row), |item| ("- ", item));
        let parts: Vec<&str> = row.split('`').collect();
        if parts.len().is_multiple_of(2)
            || parts
                .iter()
                .skip(1)
                .rev()
                .skip(1)
                .any(|part| part.trim().is_empty())
        {
            return format!("{bullet}{}", line(row));
        }
        let mut rendered = bullet.to_owned();
        for (index, part) in parts.iter().enumerate() {
            let space = |wanted: bool| if wanted { " " } else { "" };
            rendered += &match index % 2 {
                0 => [
                    space(part.starts_with(' ')),
                    &line(part),
                    space(part.ends_with(' ')),
                ]
                .concat(),
                _ => code(part),
            };
        }
        rendered
    };
    without_invisible_characters(text)
        .lines()
        .map(|row| render(row.trim()))
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[test]
    fn ordinary_prose_keeps_its_code_and_lists() {
        let text = "`f(a, b)` now calls `g`, once.\n\n- first\n- second (2.0)";
        assert_eq!(prose(text), text);
    }

    #[test]
    fn nothing_stays_live() {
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
        let live = Regex::new(r"(?i)@\w|#\d|\bgh-\d|://").unwrap();
        for seed in 0..20_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(1..12))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            assert!(!live.is_match(&plain(&text)), "{text:?}");
            for markdown in [prose(&text), line(&text), code(&text)] {
                let mut shown = String::new();
                for event in Parser::new_ext(
                    &markdown,
                    Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
                ) {
                    match event {
                        Event::Text(text) => shown += &text,
                        Event::Start(Tag::Paragraph | Tag::List(None) | Tag::Item)
                        | Event::End(_) => shown += " ",
                        Event::Code(_) | Event::SoftBreak => shown += " ",
                        markup => panic!("{text:?} became {markdown:?}, which holds {markup:?}"),
                    }
                }
                assert!(!live.is_match(&shown), "{text:?} became {markdown:?}");
            }
        }
    }
}
