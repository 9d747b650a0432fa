//! Finds the files of a tree that mention another file or a folder by its name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use aho_corasick::AhoCorasick;
use anyhow::Result;
use globset::GlobSet;

use crate::workspace::Tree;

/// A name in one of these files is only talked about, and is never opened.
const PROSE_EXTENSIONS: [&str; 5] = ["adoc", "lock", "md", "rst", "txt"];

/// Maps each of `names` that any of `files` mentions to the files that do, in their order.
pub(super) fn find_mentions<'a>(
    tree: &Tree,
    files: &[&'a Path],
    names: &BTreeSet<&'a str>,
) -> Result<BTreeMap<&'a str, Vec<&'a Path>>> {
    let names: Vec<&str> = names.iter().copied().collect();
    let searcher = AhoCorasick::new(&names)?;
    let names_by_file = tree.inspect_in_parallel(files, |contents| {
        let matches = searcher.find_overlapping_iter(contents);
        matches
            .filter(|found| is_part_of_path(contents, found.start(), found.end()))
            .map(|found| names[found.pattern().as_usize()])
            .collect::<BTreeSet<&str>>()
    });

    let mut mentions: BTreeMap<&str, Vec<&Path>> = BTreeMap::new();
    for (&file, names) in files.iter().zip(names_by_file) {
        for name in names.into_iter().flatten() {
            mentions.entry(name).or_default().push(file);
        }
    }
    Ok(mentions)
}

/// Returns whether `path` may be a program or its settings, and so may open what it mentions.
/// A file that matches `sources` is a program, whatever its extension.
pub(super) fn may_open_files(path: &Path, sources: &GlobSet) -> bool {
    let is_prose = PROSE_EXTENSIONS.iter().any(|prose| {
        path.extension()
            .is_some_and(|extension| extension == *prose)
    });
    let is_hidden = path
        .iter()
        .any(|name| name.as_encoded_bytes().starts_with(b"."));
    (!is_prose || sources.is_match(path)) && !is_hidden
}

/// Returns whether the name between `start` and `end` of `text` reads as a path, or as one of a
/// path's components. A folder's name alone could be any word.
fn is_part_of_path(text: &[u8], start: usize, end: usize) -> bool {
    let before = text[..start].last().copied().unwrap_or(b' ');
    let after = text.get(end).copied().unwrap_or(b' ');

    let continues_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if continues_name(before) || before == b'.' || continues_name(after) {
        return false;
    }
    let has_extension = text[start..end].contains(&b'.');
    let is_quoted = before == after && b"\"'`".contains(&before);
    has_extension || is_quoted || before == b'/' || after == b'/'
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::glob_set;

    #[test]
    fn a_build_script_that_is_named_like_prose_may_open_files() {
        let sources = glob_set(&["**/Build.txt"]);

        assert!(may_open_files(Path::new("lib/Build.txt"), &sources));
        assert!(!may_open_files(Path::new("lib/Notes.txt"), &sources));
    }

    #[test]
    fn a_name_counts_only_where_it_reads_as_a_path() {
        let cases = [
            ("open('data/sums.txt')", "sums.txt", true),
            ("diff out sums.txt", "sums.txt", true),
            ("open('old-sums.txt')", "sums.txt", false),
            ("open('old.sums.txt')", "sums.txt", false),
            ("../common", "common", true),
            ("common/sums", "common", true),
            ("join(root, \"common\")", "common", true),
            ("a common value", "common", false),
            ("../common_code/", "common", false),
        ];
        for (text, name, expected) in cases {
            let start = text.find(name).unwrap();
            let is_path = is_part_of_path(text.as_bytes(), start, start + name.len());
            assert_eq!(is_path, expected, "{text}");
        }
    }
}
