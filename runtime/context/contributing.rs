//! Quotes the project's guide for contributors, which says how a change should be made.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::prose::prose;
use crate::text::pattern;
use crate::workspace::Tree;
use crate::{input, text};

/// GitHub looks in the first three, in this order.
const FOLDERS: [&str; 6] = [".github", "", "docs", "doc", "docs/source", "doc/source"];
const EXTENSIONS: [&str; 6] = ["", "md", "markdown", "rst", "adoc", "txt"];
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_QUOTED_BYTES: usize = 8000;
/// A shorter guide seldom does more than point to another, and a shorter excerpt says nothing.
const MIN_USEFUL_BYTES: usize = 200;

/// Matches a heading that starts with `#`, or that is underlined.
static HEADING: LazyLock<Regex> = pattern!(r"(?m)^(#{1,6} .+|\S.*\n(={3,}|-{3,}|~{3,}|\^{3,}))$");
/// Matches the headings of sections that are about something other than changing the code.
static OTHER_TOPIC: LazyLock<Regex> = pattern!(
    r"(?i)conduct|reporting|bug report|feature request|security|question|sponsor|donat|licen[sc]|releasing|translat|table of contents"
);

/// Returns the guide's prose, cut to `max_bytes`, if the project has a guide.
pub fn quote_guide(tree: &Tree, max_bytes: usize) -> Option<String> {
    let max_bytes = max_bytes.min(MAX_QUOTED_BYTES);
    if max_bytes < MIN_USEFUL_BYTES {
        return None;
    }

    let mut paths: Vec<&str> = tree.paths().filter(|path| rank(path).is_some()).collect();
    paths.sort_by_key(|path| rank(path));
    let (path, mut guide) = paths
        .into_iter()
        .filter_map(|path| Some((path, read_prose(tree, path)?)))
        .min_by_key(|(_, guide)| guide.len() < MIN_USEFUL_BYTES)?;

    if guide.len() > max_bytes {
        guide = without_other_topics(&guide);
    }
    let guide = text::truncate(&guide, max_bytes);
    Some(format!("<file path={path:?}>\n{guide}\n</file>"))
}

/// Returns the position of a guide's folder in [`FOLDERS`], or `None` for any other file.
fn rank(path: &str) -> Option<usize> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
    let is_guide = stem.eq_ignore_ascii_case("contributing")
        && EXTENSIONS.contains(&extension.to_lowercase().as_str());
    FOLDERS
        .iter()
        .position(|usual| is_guide && *usual == folder)
}

fn read_prose(tree: &Tree, path: &str) -> Option<String> {
    let bytes = tree.read(tree.follow_link(Path::new(path))?, MAX_FILE_BYTES)?;
    let (contents, _) = input::decode_leniently(&bytes);
    Some(prose(&contents))
}

/// A long guide tends to open with such sections, which would leave no room for its rules.
fn without_other_topics(guide: &str) -> String {
    let mut kept_text = String::new();
    let mut section_start = Some(0);
    for heading in HEADING.find_iter(guide) {
        kept_text.extend(section_start.map(|start| &guide[start..heading.start()]));
        section_start = (!OTHER_TOPIC.is_match(heading.as_str())).then_some(heading.start());
    }
    kept_text.extend(section_start.map(|start| &guide[start..]));
    kept_text
}
