//! Finds the lines that one half of a patch adds or rewrites.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use crate::workspace::{Tree, TreeEntry, diff_hunks};

/// A larger file is most likely generated.
const MAX_FILE_BYTES: usize = 1 << 20;

/// A text file with new lines.
pub(super) struct ChangedFile {
    pub path: String,
    pub text: String,
    pub mode: u32,
    /// These ranges of bytes cover the new lines.
    pub changed: Vec<Range<usize>>,
}

impl ChangedFile {
    pub fn is_changed_at(&self, offset: usize) -> bool {
        self.changed.iter().any(|range| range.contains(&offset))
    }

    /// Returns the number of the line that holds `offset`, counted from 1.
    pub fn line_at(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    /// Returns `tree` with `text` as this file's contents.
    pub fn write_to(&self, tree: &Tree, text: &str) -> Result<Tree> {
        let entry = tree.write_blob(text.as_bytes(), self.mode)?;
        tree.with_changes([(self.path.clone().into(), Some(entry))])
    }
}

/// Returns the text files of `new` that have lines which `old` lacks. A file that only moved has none.
pub(super) fn changed_files(old: &Tree, new: &Tree) -> Result<Vec<ChangedFile>> {
    let paths = old.changed_paths(new);
    let deleted_paths = paths.iter().filter(|path| new.entry(path).is_none());
    let deleted: Vec<TreeEntry> = deleted_paths.filter_map(|path| old.entry(path)).collect();

    let mut files = Vec::new();
    for path in &paths {
        if let Some(entry) = new.entry(path)
            && !deleted.iter().any(|other| other.blob == entry.blob)
            && let Some(text) = read_text(new, path)
            && let Some(name) = path.to_str()
        {
            let changed = new_lines(&read_text(old, path).unwrap_or_default(), &text)?;
            files.push(ChangedFile {
                path: name.to_owned(),
                text,
                mode: entry.mode,
                changed,
            });
        }
    }
    files.retain(|file| !file.changed.is_empty());
    Ok(files)
}

/// Returns a file's text, unless the file is missing, too large or not UTF-8.
pub(super) fn read_text(tree: &Tree, path: &Path) -> Option<String> {
    String::from_utf8(tree.read(path, MAX_FILE_BYTES)?).ok()
}

/// Returns the bytes of each line that `new` adds. A line that is only indented anew is not one.
fn new_lines(old: &str, new: &str) -> Result<Vec<Range<usize>>> {
    let unindented = |text: &str| -> String {
        let lines = text.split_inclusive('\n');
        lines.flat_map(|line| [line.trim(), "\n"]).collect()
    };
    let mut line_starts = vec![0];
    for line in new.split_inclusive('\n') {
        line_starts.push(line_starts[line_starts.len() - 1] + line.len());
    }

    let hunks = diff_hunks(unindented(old).as_bytes(), unindented(new).as_bytes(), 0)?;
    let lines = hunks.into_iter().map(|hunk| hunk.new);
    Ok(lines
        .filter(|lines| !lines.is_empty())
        .map(|lines| line_starts[lines.start]..line_starts[lines.end])
        .collect())
}

#[cfg(test)]
mod tests {
    use super::new_lines;

    #[test]
    fn only_lines_with_new_text_count() {
        let new = "if é:\r\n    a\r\nb\r\nd";
        let ranges = new_lines("a\nb\nc\n", new).unwrap();
        let lines: Vec<&str> = ranges.into_iter().map(|range| &new[range]).collect();
        assert_eq!(lines, ["if é:\r\n", "d"]);
        assert!(new_lines("a\nb\n", "a\n").unwrap().is_empty());
    }
}
