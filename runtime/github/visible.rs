//! Removing from Markdown what a person who reads it on GitHub would not see.
//!
//! Hidden text could otherwise give the model instructions behind a maintainer's back.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::text::pattern;

/// Returns `markdown` without invisible characters, HTML comments and unused link definitions.
///
/// A comment inside code stays, since it shows there and may be what the issue is about. The
/// definitions of links that are used move to the end, and lose their titles.
pub fn visible_text(markdown: &str) -> String {
    let markdown = without_invisible_characters(markdown);
    let scan = scan(&markdown);

    let text = without_ranges(&markdown, &scan.hidden_ranges);
    let link_definitions: String = scan.used_link_definitions.into_iter().collect();
    let joined = format!("{}\n{link_definitions}", text.trim());
    joined.trim().to_owned()
}

/// Removes the characters that render as nothing, except for newlines and tabs.
pub fn without_invisible_characters(text: &str) -> String {
    static INVISIBLE: LazyLock<Regex> =
        pattern!(r"[\p{Default_Ignorable_Code_Point}\p{Cc}--[\n\t]]");
    INVISIBLE.replace_all(text, "").into_owned()
}

/// What one pass over a Markdown document finds.
#[derive(Default)]
struct Scan {
    /// These bytes render as nothing. They include every link definition.
    hidden_ranges: Vec<Range<usize>>,
    /// Each of these starts with a newline.
    used_link_definitions: BTreeSet<String>,
}

fn scan(markdown: &str) -> Scan {
    let mut scan = Scan::default();
    let mut rendered_until = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        // A container's range also covers the link definitions inside it, so it proves nothing.
        let starts_container = matches!(
            event,
            Event::Start(Tag::BlockQuote(_) | Tag::List(_) | Tag::Item)
        );
        if starts_container || matches!(event, Event::End(_)) {
            continue;
        }

        let gap = rendered_until..range.start;
        scan.hidden_ranges
            .extend(link_definitions_in(markdown, gap));
        rendered_until = rendered_until.max(range.end);

        match event {
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                scan.hidden_ranges.extend(comments_in(markdown, range));
            }
            // A URL with spaces in it could hide a sentence.
            Event::Start(Tag::Link { id, dest_url, .. })
                if !id.is_empty() && !dest_url.contains(' ') =>
            {
                let definition = format!("\n[{id}]: {dest_url}");
                scan.used_link_definitions.insert(definition);
            }
            _ => {}
        }
    }

    let last_gap = rendered_until..markdown.len();
    scan.hidden_ranges
        .extend(link_definitions_in(markdown, last_gap));
    scan
}

/// Finds the link definitions in a `gap` between two rendered parts of `markdown`.
///
/// A definition such as `[//]: # (text)` renders as nothing, and the parser gives no event for it.
fn link_definitions_in(markdown: &str, gap: Range<usize>) -> Option<Range<usize>> {
    let start = gap.start + markdown.get(gap.clone())?.find('[')?;
    // The gap may end with the start of the next quote or list item, which must stay.
    let up_to_end = markdown[..gap.end].trim_end_matches(['>', '-', ' ', '\n']);
    Some(start..up_to_end.len())
}

/// Finds the comments in the part of `markdown` that is `html`. Browsers treat processing
/// instructions and CDATA sections as comments too.
fn comments_in(markdown: &str, html: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    static COMMENT: LazyLock<Regex> =
        pattern!(r"(?s)<!--.*?(-->|\z)|<\?.*?(>|\z)|<!\[CDATA\[.*?(>|\z)");
    let offset = html.start;
    COMMENT
        .find_iter(&markdown[html])
        .map(move |comment| offset + comment.start()..offset + comment.end())
}

/// Cuts `ranges` out of `text`. They must be in order, and may overlap.
fn without_ranges(text: &str, ranges: &[Range<usize>]) -> String {
    let mut remainder = String::new();
    let mut position = 0;
    for range in ranges {
        remainder += text.get(position..range.start).unwrap_or_default();
        position = position.max(range.end);
    }
    remainder + &text[position..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_used_links_stay() {
        let text = "`<!-- a -->` and [docs][1]\n\n\
                    ```html\n<!-- b -->\n```\n\n\
                    [1]: https://example.org/docs";
        assert_eq!(visible_text(text), text);
    }

    #[test]
    fn hidden_text_is_removed_wherever_it_stands() {
        let visible_blocks = [
            "shown",
            "- shown",
            "> shown",
            "`shown`",
            "# shown é",
            "```\nshown\n```",
            "<b>shown</b>",
        ];
        let hidden_blocks = [
            "<!-- SECRET -->",
            "<!--\nSECRET\n\nSECRET\n-->",
            "a <!-- SECRET --> b",
            "<div><!-- SECRET --></div>",
            "<!\u{200b}-- SECRET -->",
            "[//]: # (SECRET)",
            "\u{e0053}\u{202e}\u{fe0f}",
        ];
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut blocks = Vec::new();
            for _ in 0..6 {
                let choices = if random.bool() {
                    visible_blocks
                } else {
                    hidden_blocks
                };
                blocks.push(choices[random.usize(..choices.len())]);
            }
            let text = blocks.join("\n\n");

            let result = visible_text(&text);
            assert!(
                !result.contains("SECRET") && !result.contains('\u{e0053}'),
                "{text:?} gave {result:?}"
            );
            assert_eq!(
                result.matches("shown").count(),
                text.matches("shown").count(),
                "{text:?}"
            );
        }
    }
}
