//! Removes what a maintainer reading the rendered issue would not see, so that it cannot instruct
//! the model behind their back.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::text::pattern;

/// Comments in code stay, since they show there and may be what the issue is about.
pub fn visible_text(markdown: &str) -> String {
    static COMMENT: LazyLock<Regex> =
        pattern!(r"(?s)<!--.*?(-->|\z)|<\?.*?(>|\z)|<!\[CDATA\[.*?(>|\z)");
    let markdown = without_invisible_characters(markdown);
    let (mut hidden, mut links, mut shown_to) = (Vec::<Range<usize>>::new(), BTreeSet::new(), 0);
    let end = (Event::Rule, markdown.len()..markdown.len());
    for (event, range) in Parser::new(&markdown).into_offset_iter().chain([end]) {
        if matches!(
            event,
            Event::End(_) | Event::Start(Tag::BlockQuote(_) | Tag::List(_) | Tag::Item)
        ) {
            continue;
        }
        // Link definitions, as in `[//]: # (text)`, render as nothing and give no event.
        if let Some(definition) = markdown
            .get(shown_to..range.start)
            .and_then(|gap| gap.find('['))
        {
            hidden.push(
                shown_to + definition
                    ..markdown[..range.start]
                        .trim_end_matches(['>', '-', ' ', '\n'])
                        .len(),
            );
        }
        shown_to = shown_to.max(range.end);
        match event {
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let comments = COMMENT.find_iter(&markdown[range.clone()]);
                hidden.extend(
                    comments
                        .map(|comment| range.start + comment.start()..range.start + comment.end()),
                );
            }
            Event::Start(Tag::Link { id, dest_url, .. })
                if !id.is_empty() && !dest_url.contains(' ') =>
            {
                links.insert(format!("\n[{id}]: {dest_url}"));
            }
            _ => {}
        }
    }

    let (mut visible, mut position) = (String::new(), 0);
    for range in hidden {
        visible += markdown.get(position..range.start).unwrap_or_default();
        position = position.max(range.end);
    }
    visible += &markdown[position..];
    format!(
        "{}\n{}",
        visible.trim(),
        links.into_iter().collect::<String>()
    )
    .trim()
    .to_owned()
}

pub fn without_invisible_characters(text: &str) -> String {
    static INVISIBLE: LazyLock<Regex> =
        pattern!(r"[\p{Default_Ignorable_Code_Point}\p{Cc}--[\n\t]]");
    INVISIBLE.replace_all(text, "").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_used_links_stay() {
        let text = "`<!-- a -->` and [docs][1]\n\n```html\n<!-- b -->\n```\n\n[1]: https://example.org/docs";
        assert_eq!(visible_text(text), text);
    }

    #[test]
    fn hidden_text_goes_wherever_it_stands() {
        let shown = [
            "shown",
            "- shown",
            "> shown",
            "`shown`",
            "# shown é",
            "```\nshown\n```",
            "<b>shown</b>",
        ];
        let hidden = [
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
            let mut pick = |_| {
                if random.bool() {
                    shown[random.usize(..7)]
                } else {
                    hidden[random.usize(..7)]
                }
            };
            let text = (0..6).map(&mut pick).collect::<Vec<_>>().join("\n\n");
            let visible = visible_text(&text);
            assert!(
                !visible.contains("SECRET") && !visible.contains('\u{e0053}'),
                "{text:?} gave {visible:?}"
            );
            assert_eq!(
                visible.matches("shown").count(),
                text.matches("shown").count(),
                "{text:?}"
            );
        }
    }
}
