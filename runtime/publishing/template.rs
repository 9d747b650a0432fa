//! Fits a pull request's body into the repository's template.
//!
//! A heading of the template is filled in, or kept for its checkboxes, or else left out. No checkbox
//! is ever ticked.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use regex::Regex;

use crate::github::visible_text;
use crate::input;
use crate::text::pattern;
use crate::workspace::Tree;

/// The places where GitHub looks for the template, in its order.
const TEMPLATE_FOLDERS: [&str; 3] = [".github/", "", "docs/"];
const TEMPLATE_EXTENSIONS: [&str; 3] = [".md", ".txt", ""];
const MAX_TEMPLATE_BYTES: usize = 16 << 10;

/// Each row has the starts of words, and the topics that a heading with such a word asks for. The
/// first row that fits a heading decides.
const TOPICS_BY_WORD: [(&[&str], &[Topic]); 8] = [
    // Nothing that a run measures answers these.
    (
        &[
            "breaking",
            "type",
            "kind",
            "checklist",
            "screenshot",
            "release",
            "facing",
            "manual",
        ],
        &[],
    ),
    (
        &["test", "verif", "evidence", "checked", "validat"],
        &[Topic::Evidence],
    ),
    (&["problem"], &[Topic::Problem]),
    (&["summary", "descri", "overview"], &[Topic::Summary]),
    (
        &["solution", "approach", "what"],
        &[Topic::Summary, Topic::Changes],
    ),
    (&["issue"], &[Topic::Problem]),
    (&["why", "motivation"], &[Topic::Summary, Topic::Problem]),
    (&["changes"], &[Topic::Changes]),
];

/// What a heading of a template may ask for.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Problem,
    Summary,
    Changes,
    Evidence,
}

/// One part of a pull request's body.
pub struct Section {
    /// The heading to use if the template has none that fits. Without one, the part is then left out.
    pub heading: Option<&'static str>,
    pub topic: Option<Topic>,
    pub text: String,
}

/// A heading of the template with what stands under it, or the text before the first heading.
#[derive(Default)]
struct Slot {
    level: Option<HeadingLevel>,
    heading: Range<usize>,
    checklists: Vec<Checklist>,
    answer: Option<String>,
}

/// A list with checkboxes.
struct Checklist {
    /// This is the paragraph right before the list, such as "I have:".
    introduction: Option<Range<usize>>,
    items: Range<usize>,
}

/// Reads the repository's default template, without its hidden text. It is empty if there is none.
pub fn read(base: &Tree) -> String {
    // A line such as "Fixes #" holds a placeholder, or an example that would close another issue.
    static CLOSING_LINE: LazyLock<Regex> = pattern!(
        r"(?imx)
        ^.* \b (close[sd]? | fix(e[sd])? | resolve[sd]?) :? \x20+
        ( ([\w.-]+/[\w.-]+)? \# | https?://\S+/issues/ | gh-\d ) .*$"
    );

    let mut paths = TEMPLATE_FOLDERS.iter().flat_map(|folder| {
        TEMPLATE_EXTENSIONS.map(|extension| format!("{folder}pull_request_template{extension}"))
    });
    let bytes = paths
        .find_map(|path| base.read(base.find_ignoring_case(&path)?, MAX_TEMPLATE_BYTES))
        .unwrap_or_default();
    let text = visible_text(&input::decode_leniently(&bytes).0);
    CLOSING_LINE.replace_all(&text, "").trim().to_owned()
}

/// Puts each section under the first free heading that asks for it, and returns the body's blocks.
///
/// Sections that fit nowhere go before the template.
pub fn fill(template: &str, mut sections: Vec<Section>) -> Vec<String> {
    let template = untick(template);
    let mut slots = slots_of(&template);
    for slot in &mut slots {
        let topics = topics_of(&template[slot.heading.clone()]);
        let position = topics.iter().find_map(|topic| {
            sections
                .iter()
                .position(|section| section.topic == Some(*topic))
        });
        slot.answer = position.map(|position| sections.remove(position).text);
    }

    let mut blocks = Vec::new();
    for section in sections {
        if let Some(heading) = section.heading {
            blocks.push(format!("## {heading}\n\n{}", section.text));
        }
    }
    for (index, slot) in slots.iter().enumerate() {
        let mut subsections = slots[index + 1..]
            .iter()
            .take_while(|later| later.level > slot.level);
        if slot.has_content() || subsections.any(Slot::has_content) {
            blocks.extend(slot.blocks(&template));
        }
    }
    if slots.iter().any(|slot| !slot.checklists.is_empty()) {
        blocks.extend(link_definitions(&template));
    }
    blocks
}

impl Slot {
    fn has_content(&self) -> bool {
        self.answer.is_some() || !self.checklists.is_empty()
    }

    /// The template's prose asks its author for something, so it stays only to explain checkboxes.
    /// Its code and HTML never stay, as a block that is left open would swallow what follows.
    fn blocks(&self, template: &str) -> Vec<String> {
        let mut blocks = vec![&template[self.heading.clone()]];
        blocks.extend(self.answer.as_deref());
        for checklist in &self.checklists {
            if self.answer.is_none()
                && let Some(introduction) = &checklist.introduction
            {
                blocks.push(&template[introduction.clone()]);
            }
            blocks.push(&template[checklist.items.clone()]);
        }
        blocks.retain(|block| !block.trim().is_empty());
        blocks.iter().map(|block| block.trim().to_owned()).collect()
    }
}

fn parse(template: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(template, Options::ENABLE_TASKLISTS).into_offset_iter()
}

/// Returns the lines such as `[guide]: URL`, which a checklist may refer to.
fn link_definitions(template: &str) -> BTreeSet<String> {
    Parser::new(template)
        .reference_definitions()
        .iter()
        .map(|(_, definition)| template[definition.span.clone()].trim().to_owned())
        .collect()
}

/// A box that the template has ticked would be a claim of ours too.
fn untick(template: &str) -> String {
    let mut unticked = template.to_owned();
    for (event, range) in parse(template) {
        if event == Event::TaskListMarker(true) {
            unticked.replace_range(range.clone(), &template[range].replace(['x', 'X'], " "));
        }
    }
    unticked
}

fn slots_of(template: &str) -> Vec<Slot> {
    let mut slots = Vec::new();
    let mut slot = Slot::default();
    // This is the outermost block that the parser is in.
    let mut block = 0..0;
    let mut is_paragraph = false;
    let mut introduction = None;

    for (event, range) in parse(template) {
        match event {
            Event::Start(tag) if range.start >= block.end => {
                introduction = is_paragraph.then_some(block);
                is_paragraph = tag == Tag::Paragraph;
                block = range;
                if let Tag::Heading { level, .. } = tag {
                    slots.push(std::mem::take(&mut slot));
                    slot.level = Some(level);
                    slot.heading = block.clone();
                }
            }
            Event::TaskListMarker(_)
                if slot
                    .checklists
                    .last()
                    .is_none_or(|list| list.items != block) =>
            {
                slot.checklists.push(Checklist {
                    introduction: introduction.take(),
                    items: block.clone(),
                });
            }
            _ => {}
        }
    }
    slots.push(slot);
    slots
}

fn topics_of(heading: &str) -> &'static [Topic] {
    let heading = heading.to_lowercase();
    let has_word = |start: &&str| {
        let mut words = heading.split(|character: char| !character.is_alphabetic());
        words.any(|word| word.starts_with(start))
    };
    TOPICS_BY_WORD
        .iter()
        .find(|(starts, _)| starts.iter().any(has_word))
        .map_or(&[], |(_, topics)| topics)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the blocks of the body, separated by `|`.
    fn filled(template: &str) -> String {
        let section = |heading, topic, text: &str| Section {
            heading,
            topic: Some(topic),
            text: text.into(),
        };
        let sections = vec![
            section(None, Topic::Problem, "issue"),
            section(Some("Summary"), Topic::Summary, "summary"),
            section(Some("Evidence"), Topic::Evidence, "evidence"),
        ];
        fill(template, sections).join("|").replace("\n\n", "|")
    }

    #[test]
    fn a_heading_is_filled_in_or_left_out() {
        let without_template = "## Summary|summary|## Evidence|evidence";
        let cases = [
            ("", without_template),
            ("Thanks! Describe your change.", without_template),
            (
                "## Screenshots\nAdd some.\n## Latest news",
                without_template,
            ),
            ("## What type of change?\n## Manual tests", without_template),
            (
                "## Problem\n## Solution\nSay how.\n## Risks\n## How was it checked?",
                "## Problem|issue|## Solution|summary|## How was it checked?|evidence",
            ),
            (
                "# Title\n## Notes\n### More\n## Overview\nTesting\n---",
                "# Title|## Overview|summary|Testing\n---|evidence",
            ),
        ];
        for (template, expected) in cases {
            assert_eq!(filled(template), expected, "{template}");
        }
    }

    #[test]
    fn checkboxes_stay_and_none_is_ticked() {
        let template = "- [X] first\n\n## Tests\nSay which.\n- [x] unit\n  - [ ] slow\n\n\
                        ## Checklist\nI have:\n- [ ] read `[x]`";

        assert_eq!(
            filled(template),
            "## Summary|summary|- [ ] first|## Tests|evidence|- [ ] unit\n  - [ ] slow|\
             ## Checklist|I have:|- [ ] read `[x]`"
        );
    }

    #[test]
    fn a_checklist_keeps_its_links_but_no_other_prompt_and_no_open_block() {
        let template = "**Why**\n\n**Checklist**\n- [ ] read the [guide]\n\n<details>\n\n\
                        ## Tests\n</details>\n\n[guide]: https://example.org";

        assert_eq!(
            filled(template),
            "## Summary|summary|**Checklist**|- [ ] read the [guide]|## Tests|evidence|\
             [guide]: https://example.org"
        );
    }
}
