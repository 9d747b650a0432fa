//! Fits a pull request's body into the repository's template. No box is ever ticked.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::github::visible_text;
use crate::input;
use crate::text::pattern;
use crate::workspace::Tree;

const FOLDERS: [&str; 3] = [".github/", "", "docs/"];
const LARGEST: usize = 16 << 10;

/// The default template as it shows when rendered. Empty if there is none.
pub fn find(base: &Tree) -> String {
    // Its own closing line holds a placeholder, or an example that would close some other issue.
    static CLOSING: LazyLock<Regex> =
        pattern!(r"(?im)^.*\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +#.*$");
    let names = FOLDERS.iter().flat_map(|folder| {
        [".md", ".txt", ""].map(|end| format!("{folder}pull_request_template{end}"))
    });
    let bytes = names
        .into_iter()
        .find_map(|name| base.read(base.spelling_of(&name)?, LARGEST));
    CLOSING
        .replace_all(
            &visible_text(&input::decode_leniently(&bytes.unwrap_or_default()).0),
            "",
        )
        .trim()
        .to_owned()
}

/// One part of the body, and the headings of a template under which it belongs.
pub struct Section {
    pub heading: &'static str,
    pub text: String,
    pub belongs_under: &'static [&'static str],
}

/// The template with each section under its first fitting heading, and the others before it, where
/// no markup that the template leaves open can hide them.
pub fn fill(template: &str, sections: Vec<Section>) -> Vec<String> {
    let headings = Parser::new(template).into_offset_iter();
    let headings = headings.filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    let mut places: Vec<_> = headings.map(|(_, range)| (range, None)).collect();
    let mut parts = Vec::new();
    for Section {
        heading,
        text,
        belongs_under,
    } in sections
    {
        let fits = |title: &str| {
            belongs_under
                .iter()
                .any(|word| title.to_lowercase().contains(word))
        };
        match places
            .iter_mut()
            .find(|(range, taken)| taken.is_none() && fits(&template[range.clone()]))
        {
            Some((_, place)) => *place = Some(text),
            None => parts.push(format!("## {heading}\n\n{text}")),
        }
    }
    let mut copied = 0;
    for (range, text) in places
        .into_iter()
        .filter_map(|(range, text)| Some((range, text?)))
    {
        parts.extend([template[copied..range.end].trim().to_owned(), text]);
        copied = range.end;
    }
    parts.extend(Some(template[copied..].trim().to_owned()).filter(|rest| !rest.is_empty()));
    parts
}
