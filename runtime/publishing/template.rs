//! Fits a pull request's body into the repository's template. No checkbox is ever ticked.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::github::visible_text;
use crate::input;
use crate::text::pattern;
use crate::workspace::Tree;

/// The places where GitHub looks for the template, in its order.
const TEMPLATE_FOLDERS: [&str; 3] = [".github/", "", "docs/"];
const TEMPLATE_EXTENSIONS: [&str; 3] = [".md", ".txt", ""];
const MAX_TEMPLATE_BYTES: usize = 16 << 10;

/// One part of a pull request's body.
pub struct Section {
    /// The heading to use if the template has none that fits.
    pub heading: &'static str,
    pub text: String,
    /// A heading of the template fits if it holds one of these lower-case words.
    pub heading_keywords: &'static [&'static str],
}

/// A heading of the template, and the text that has been put under it.
struct Slot {
    heading: Range<usize>,
    text: Option<String>,
}

/// Reads the repository's default template, without its hidden text. It is empty if there is none.
pub fn read(base: &Tree) -> String {
    // A line such as "Fixes #" holds a placeholder, or an example that would close another issue.
    static CLOSING_LINE: LazyLock<Regex> =
        pattern!(r"(?im)^.*\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +#.*$");

    let mut paths = TEMPLATE_FOLDERS.iter().flat_map(|folder| {
        TEMPLATE_EXTENSIONS.map(|extension| format!("{folder}pull_request_template{extension}"))
    });
    let bytes = paths
        .find_map(|path| base.read(base.find_ignoring_case(&path)?, MAX_TEMPLATE_BYTES))
        .unwrap_or_default();
    let text = visible_text(&input::decode_leniently(&bytes).0);
    CLOSING_LINE.replace_all(&text, "").trim().to_owned()
}

/// Puts each section under the first free heading that fits it, and returns the body's blocks.
///
/// Sections that fit nowhere go before the template, where markup that it leaves open cannot hide
/// them.
pub fn fill(template: &str, sections: Vec<Section>) -> Vec<String> {
    let mut slots: Vec<Slot> = Parser::new(template)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })))
        .map(|(_, heading)| Slot {
            heading,
            text: None,
        })
        .collect();

    let mut blocks = Vec::new();
    for section in sections {
        let fits = |slot: &Slot| {
            let heading = template[slot.heading.clone()].to_lowercase();
            section
                .heading_keywords
                .iter()
                .any(|word| heading.contains(word))
        };
        match slots
            .iter_mut()
            .find(|slot| slot.text.is_none() && fits(slot))
        {
            Some(slot) => slot.text = Some(section.text),
            None => blocks.push(format!("## {}\n\n{}", section.heading, section.text)),
        }
    }

    let mut copied_until = 0;
    for slot in slots {
        let Some(text) = slot.text else { continue };
        blocks.push(template[copied_until..slot.heading.end].trim().to_owned());
        blocks.push(text);
        copied_until = slot.heading.end;
    }
    let rest = template[copied_until..].trim();
    if !rest.is_empty() {
        blocks.push(rest.to_owned());
    }
    blocks
}
