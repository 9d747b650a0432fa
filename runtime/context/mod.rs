//! What the model is told about a project before its first call.

use std::collections::BTreeMap;
use std::path::Path;

use crate::github::visible_text;
use crate::text;
use crate::workspace::Tree;

const LARGEST_FILE: usize = 1 << 20;
const LISTING_BYTES: usize = 6000;
const README_BYTES: usize = 3000;
const MANIFEST_BYTES: usize = 1500;
const MOST_MANIFESTS: usize = 4;
const INSTRUCTION_BYTES: usize = 16_000;

/// The file tree, the README, `manifests` and the project's instructions for agents, each within a limit.
pub fn summary(tree: &Tree, manifests: &[String]) -> String {
    let read = |path: &str| Some(String::from_utf8_lossy(&tree.read(path, LARGEST_FILE)?).into_owned());
    let excerpt = |path: &str, contents: &str, limit| {
        format!("<file path={path:?}>\n{}\n</file>", text::start(contents.trim(), limit))
    };
    let prose = |path: &str, limit| Some(excerpt(path, &visible_text(&read(path)?), limit));

    let mut parts = vec![format!("<files>\n{}\n</files>", listing(tree))];
    let readmes = tree.paths().filter(|path| !path.contains('/') && path.to_lowercase().starts_with("readme"));
    parts.extend(readmes.min_by_key(|path| path.len()).and_then(|path| prose(path, README_BYTES)));
    let manifests = manifests.iter().filter_map(|path| Some(excerpt(path, &read(path)?, MANIFEST_BYTES)));
    parts.extend(manifests.take(MOST_MANIFESTS));
    parts.extend(["AGENTS.md", "CLAUDE.md"].into_iter().find_map(|path| prose(path, INSTRUCTION_BYTES)));
    parts.join("\n")
}

/// One line a folder, shallowest first. Once the budget is spent, a folder gets only a count.
fn listing(tree: &Tree) -> String {
    let mut folders: BTreeMap<&Path, Vec<&str>> = BTreeMap::new();
    for path in tree.paths() {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        folders.entry(Path::new(folder)).or_default().push(name);
    }
    let mut by_depth: Vec<_> = folders.iter().collect();
    by_depth.sort_by_key(|(folder, _)| (folder.to_string_lossy().starts_with('.'), folder.iter().count()));

    let (mut lines, mut left) = (BTreeMap::new(), LISTING_BYTES);
    for (folder, names) in by_depth {
        let label = format!("{}/", if folder.as_os_str().is_empty() { Path::new(".") } else { folder }.display());
        let forms =
            [format!("{label}: {}", names.join(" ")), format!("{label}: ({})", text::counted(names.len(), "file"))];
        if let Some(line) = forms.into_iter().find(|line| line.len() <= left / 4) {
            left -= line.len();
            lines.insert(folder, line);
        }
    }
    let unlisted = folders.len() - lines.len();
    let rest = (unlisted > 0).then(|| format!("({} not listed)", text::counted(unlisted, "folder")));
    lines.into_values().chain(rest).collect::<Vec<_>>().join("\n")
}
