//! Finds the files of the repository that a shell command names.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use crate::skills::REPOSITORY_PLACEHOLDER;
use crate::workspace::Tree;

const MAX_LIST_BYTES: usize = 1 << 20;

/// Returns the paths that the words of `command` may stand for, from the repository's root. The
/// command starts in `folder`, and writes that root as `{repository}`.
pub(super) fn named_paths(command: &str, folder: &Path) -> BTreeSet<PathBuf> {
    let unquoted = command.replace(['"', '\''], "");
    let words = unquoted.split(|c: char| c.is_whitespace() || ";=&|<>()".contains(c));

    let mut paths = BTreeSet::new();
    // A `cd` may be inside brackets, so each folder that the command has been in stays possible.
    let mut folders = vec![folder.to_owned()];
    let mut previous_word = "";
    for word in words.filter(|word| !word.is_empty()) {
        let resolve_in = |folder: &PathBuf| resolve(folder, without_short_option(word));
        if previous_word == "cd" {
            folders.extend(folders.last().and_then(resolve_in));
        } else {
            paths.extend(folders.iter().filter_map(resolve_in));
        }
        previous_word = word;
    }
    paths
}

/// Adds the files of `tree` that those in `paths` include. A list of packages does that in a line
/// which is an option, such as `-r pins.txt`.
pub(super) fn with_included_files(mut paths: BTreeSet<PathBuf>, tree: &Tree) -> BTreeSet<PathBuf> {
    let mut unread_paths = Vec::from_iter(paths.clone());
    while let Some(path) = unread_paths.pop() {
        let contents = tree.read(&path, MAX_LIST_BYTES).unwrap_or_default();
        let text = String::from_utf8_lossy(&contents);
        let folder = path.parent().unwrap_or(&path);
        let options = text.lines().filter(|line| line.starts_with('-'));
        for included in options.flat_map(|line| named_paths(line, folder)) {
            if included.extension() == path.extension() && paths.insert(included.clone()) {
                unread_paths.push(included);
            }
        }
    }
    paths
}

/// A value may be joined to its option, as in `-rpins.txt`.
fn without_short_option(word: &str) -> &str {
    match word.get(2..) {
        Some(value) if word.starts_with('-') && !word.starts_with("--") => value,
        _ => word,
    }
}

/// Returns `None` for a path that leads out of the repository.
fn resolve(folder: &Path, word: &str) -> Option<PathBuf> {
    let path = match word.strip_prefix(REPOSITORY_PLACEHOLDER) {
        Some(rest) => PathBuf::from(rest.trim_start_matches('/')),
        None => folder.join(word),
    };
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => resolved.push(name),
            Component::CurDir => {}
            Component::ParentDir if resolved.pop() => {}
            _ => return None,
        }
    }
    Some(resolved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_in_each_spelling() {
        for (command, is_named) in [
            ("install -r ../ci/pins.txt", true),
            ("install -r./../ci/pins.txt", true),
            ("install --list='{repository}'/ci/pins.txt", true),
            ("(cd .. && cd ci && install \"pins.txt\")", true),
            ("install ci/pins.txt", false),
            ("install /ci/pins.txt ../../ci/pins.txt", false),
        ] {
            let paths = named_paths(command, Path::new("backend"));
            assert_eq!(
                paths.contains(Path::new("ci/pins.txt")),
                is_named,
                "{command}"
            );
        }
    }
}
