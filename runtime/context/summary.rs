//! A project at a glance: its facts, its files, its README and its manifests.

use std::collections::BTreeMap;
use std::path::Path;

use super::budget::Budget;
use crate::github::visible_text;
use crate::plugin::extracted::Fact;
use crate::text;
use crate::workspace::Tree;

const LARGEST_FILE: usize = 1 << 20;
const LONGEST_FACT: usize = 400;
const MOST_MANIFESTS: usize = 4;
/// Less of a file than this says nothing.
const SHORTEST_EXCERPT: usize = 100;
/// Enough for the tags around a part, and for saying what was cut.
const FRAMING: usize = 50;

/// Each part takes a share of what the earlier ones left.
pub fn write(
    tree: &Tree,
    facts: &[Fact],
    manifests: &[String],
    budget: &mut Budget,
) -> Vec<String> {
    let read =
        |path: &str| Some(String::from_utf8_lossy(&tree.read(path, LARGEST_FILE)?).into_owned());
    let fact = |Fact { topic, text }: &Fact| {
        text::headline(&visible_text(&format!("{topic}: {text}")), LONGEST_FACT)
    };
    let mut parts: Vec<String> = budget.share(30, |budget| {
        facts
            .iter()
            .map(fact)
            .filter(|line| budget.admit(line))
            .collect()
    });

    parts.extend(budget.share(50, |budget| {
        let files = format!(
            "<files>\n{}\n</files>",
            listing(tree, budget.0.saturating_sub(FRAMING))
        );
        budget.admit(&files).then_some(files)
    }));
    let readmes = tree
        .paths()
        .filter(|path| !path.contains('/') && path.to_lowercase().starts_with("readme"));
    let readme = readmes.min_by_key(|path| path.len());
    parts.extend(readme.and_then(|path| {
        budget.share(40, |budget| {
            excerpt(path, &visible_text(&read(path)?), budget)
        })
    }));
    let manifests = &manifests[..manifests.len().min(MOST_MANIFESTS)];
    for (path, left) in manifests.iter().zip((1..=manifests.len()).rev()) {
        parts.extend(budget.share(100 / left, |budget| excerpt(path, &read(path)?, budget)));
    }
    parts
}

fn excerpt(path: &str, contents: &str, budget: &mut Budget) -> Option<String> {
    let room = budget
        .0
        .checked_sub(path.len() + FRAMING)
        .filter(|room| *room >= SHORTEST_EXCERPT)?;
    let excerpt = format!(
        "<file path={path:?}>\n{}\n</file>",
        text::start(contents.trim(), room)
    );
    budget.admit(&excerpt).then_some(excerpt)
}

/// One line a folder, shallowest first. Once the budget is spent, a folder gets only a count.
fn listing(tree: &Tree, bytes: usize) -> String {
    let mut folders: BTreeMap<&Path, Vec<&str>> = BTreeMap::new();
    for path in tree.paths() {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        folders.entry(Path::new(folder)).or_default().push(name);
    }
    let mut by_depth: Vec<_> = folders.iter().collect();
    by_depth.sort_by_key(|(folder, _)| {
        (
            folder.to_string_lossy().starts_with('.'),
            folder.iter().count(),
        )
    });

    let (mut lines, mut left) = (BTreeMap::new(), bytes);
    for (folder, names) in by_depth {
        let label = format!(
            "{}/",
            if folder.as_os_str().is_empty() {
                Path::new(".")
            } else {
                folder
            }
            .display()
        );
        let forms = [
            format!("{label}: {}", names.join(" ")),
            format!("{label}: ({})", text::counted(names.len(), "file")),
        ];
        if let Some(line) = forms.into_iter().find(|line| line.len() < left / 4) {
            left -= line.len() + 1;
            lines.insert(folder, line);
        }
    }
    let unlisted = folders.len() - lines.len();
    let rest =
        (unlisted > 0).then(|| format!("({} not listed)", text::counted(unlisted, "folder")));
    lines
        .into_values()
        .chain(rest)
        .collect::<Vec<_>>()
        .join("\n")
}
