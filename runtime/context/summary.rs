//! Writes the briefing's overview of a project: its facts, its files, its README and its manifests.

use std::collections::BTreeMap;
use std::path::Path;

use super::budget::Budget;
use super::prose::prose;
use crate::github::visible_text;
use crate::plugin::types::extractor::Fact;
use crate::text;
use crate::workspace::Tree;

/// Each part may use this much of the budget that the earlier parts left. The manifests come last
/// and share the rest.
const FACTS_PERCENT: usize = 30;
const FILE_LIST_PERCENT: usize = 50;
const README_PERCENT: usize = 40;

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_FACT_BYTES: usize = 400;
const MAX_MANIFESTS: usize = 4;
/// A shorter excerpt of a file would say nothing, so it is left out.
const MIN_EXCERPT_BYTES: usize = 100;
/// The room to leave for the tags around a part, and for a note on what was cut.
const FRAMING_BYTES: usize = 50;

/// Returns the parts of the summary, which together fit `budget`.
pub fn summarize(
    tree: &Tree,
    facts: &[Fact],
    manifests: &[String],
    budget: &mut Budget,
) -> Vec<String> {
    let mut parts = budget.with_share(FACTS_PERCENT, |budget| fact_lines(facts, budget));
    parts.extend(budget.with_share(FILE_LIST_PERCENT, |budget| file_list(tree, budget)));
    parts.extend(budget.with_share(README_PERCENT, |budget| readme_excerpt(tree, budget)));

    let manifest_count = manifests.len().min(MAX_MANIFESTS);
    for (position, path) in manifests[..manifest_count].iter().enumerate() {
        let equal_percent = 100 / (manifest_count - position);
        parts.extend(budget.with_share(equal_percent, |budget| {
            excerpt(path, &read_text(tree, path)?, budget)
        }));
    }
    parts
}

fn fact_lines(facts: &[Fact], budget: &mut Budget) -> Vec<String> {
    let mut lines = Vec::new();
    for fact in facts {
        let full_text = visible_text(&format!("{}: {}", fact.topic, fact.text));
        let line = text::first_line(&full_text, MAX_FACT_BYTES);
        if budget.try_spend(&line) {
            lines.push(line);
        }
    }
    lines
}

fn file_list(tree: &Tree, budget: &mut Budget) -> Option<String> {
    let max_bytes = budget.remaining_bytes().saturating_sub(FRAMING_BYTES);
    let part = format!("<files>\n{}\n</files>", list_folders(tree, max_bytes));
    budget.try_spend(&part).then_some(part)
}

fn readme_excerpt(tree: &Tree, budget: &mut Budget) -> Option<String> {
    // The shortest name is the original, as against a translation such as `README.de.md`.
    let path = tree
        .paths()
        .filter(|path| !path.contains('/') && path.to_lowercase().starts_with("readme"))
        .min_by_key(|path| path.len())?;
    excerpt(path, &prose(&read_text(tree, path)?), budget)
}

fn read_text(tree: &Tree, path: &str) -> Option<String> {
    let bytes = tree.read(tree.follow_link(Path::new(path))?, MAX_FILE_BYTES)?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Quotes as much of the start of a file as fits.
fn excerpt(path: &str, contents: &str, budget: &mut Budget) -> Option<String> {
    let overhead = path.len() + FRAMING_BYTES;
    let max_bytes = budget.remaining_bytes().saturating_sub(overhead);
    if max_bytes < MIN_EXCERPT_BYTES {
        return None;
    }

    let start = text::truncate(contents.trim(), max_bytes);
    let part = format!("<file path={path:?}>\n{start}\n</file>");
    budget.try_spend(&part).then_some(part)
}

/// Lists the tree with one line for each folder, in about `max_bytes`.
///
/// Shallow folders get room first, and hidden ones last. As room runs out, a folder gets only a
/// count of its files, and then no line at all.
fn list_folders(tree: &Tree, max_bytes: usize) -> String {
    let mut names_by_folder: BTreeMap<&Path, Vec<&str>> = BTreeMap::new();
    for path in tree.paths() {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let names = names_by_folder.entry(Path::new(folder)).or_default();
        names.push(name);
    }

    let mut folders_by_priority: Vec<_> = names_by_folder.iter().collect();
    folders_by_priority.sort_by_key(|(folder, _)| {
        let is_hidden = folder.to_string_lossy().starts_with('.');
        let depth = folder.iter().count();
        (is_hidden, depth)
    });

    let mut lines_by_folder = BTreeMap::new();
    let mut remaining_bytes = max_bytes;
    for (folder, names) in folders_by_priority {
        // One large folder must not use up the room of all the others.
        let line_limit = remaining_bytes / 4;
        if let Some(line) = folder_line(folder, names, line_limit) {
            remaining_bytes -= line.len() + 1;
            lines_by_folder.insert(folder, line);
        }
    }

    let mut lines: Vec<String> = lines_by_folder.into_values().collect();
    let unlisted_count = names_by_folder.len() - lines.len();
    if unlisted_count > 0 {
        let unlisted_folders = text::pluralize(unlisted_count, "folder");
        lines.push(format!("({unlisted_folders} not listed)"));
    }
    lines.join("\n")
}

/// Describes a folder in fewer than `limit` bytes, by its files' names or else by their number.
fn folder_line(folder: &Path, names: &[&str], limit: usize) -> Option<String> {
    let is_root = folder.as_os_str().is_empty();
    let label = if is_root { Path::new(".") } else { folder }.display();

    let full_line = format!("{label}/: {}", names.join(" "));
    if full_line.len() < limit {
        return Some(full_line);
    }
    let short_line = format!("{label}/: ({})", text::pluralize(names.len(), "file"));
    (short_line.len() < limit).then_some(short_line)
}
