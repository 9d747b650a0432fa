//! Finds the hunks in which two versions of a text file differ.

use std::ops::Range;

use anyhow::Result;
use git2::{DiffOptions, Patch};

/// The lines that one hunk replaces, from its first change to its last. Lines are counted from 0.
#[derive(Debug, PartialEq, Eq)]
pub struct HunkLines {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Returns the hunks of a diff from `old` to `new`. Changes share a hunk if they would in a diff
/// with `context_lines` of context, but the ranges do not include that context.
pub fn diff_hunks(old: &[u8], new: &[u8], context_lines: u32) -> Result<Vec<HunkLines>> {
    let mut options = DiffOptions::new();
    options
        .force_text(true)
        .context_lines(0)
        .interhunk_lines(2 * context_lines);
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut options))?;

    let mut hunks = Vec::new();
    for index in 0..patch.num_hunks() {
        let (hunk, _line_count) = patch.hunk(index)?;
        hunks.push(HunkLines {
            old: line_range(hunk.old_start(), hunk.old_lines()),
            new: line_range(hunk.new_start(), hunk.new_lines()),
        });
    }
    Ok(hunks)
}

/// Converts one side of a hunk header. Git counts lines from 1, and gives an empty range the
/// number of the line before it.
fn line_range(start: u32, line_count: u32) -> Range<usize> {
    let first = if line_count == 0 { start } else { start - 1 };
    first as usize..(first + line_count) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes a file with one line for each character.
    fn file(lines: &str) -> Vec<u8> {
        lines.bytes().flat_map(|byte| [byte, b'\n']).collect()
    }

    #[test]
    fn a_hunk_spans_its_changes_and_nearby_changes_share_one() {
        let cases = [
            ("abc", "abc", vec![]),
            ("abc", "aXc", vec![(1..2, 1..2)]),
            ("abc", "Xabc", vec![(0..0, 0..1)]),
            ("abc", "abcX", vec![(3..3, 3..4)]),
            ("abc", "bc", vec![(0..1, 0..0)]),
            ("abc", "ac", vec![(1..2, 1..1)]),
            ("", "ab", vec![(0..0, 0..2)]),
            ("ab", "", vec![(0..2, 0..0)]),
            ("a123456b", "X123456Y", vec![(0..8, 0..8)]),
            ("a1234567b", "1234567Y", vec![(0..1, 0..0), (8..9, 7..8)]),
        ];
        for (old, new, expected) in cases {
            let hunks = diff_hunks(&file(old), &file(new), 3).unwrap();
            let actual: Vec<_> = hunks.into_iter().map(|hunk| (hunk.old, hunk.new)).collect();
            assert_eq!(actual, expected, "from {old:?} to {new:?}");
        }
    }

    #[test]
    fn adding_the_final_newline_changes_the_last_line() {
        let hunks = diff_hunks(b"a\nb", b"a\nb\n", 3).unwrap();
        let expected = HunkLines {
            old: 1..2,
            new: 1..2,
        };
        assert_eq!(hunks, [expected]);
    }
}
