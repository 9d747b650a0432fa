//! Cuts a diff into parts that each fit in one message, and remembers which the model got.

use std::collections::BTreeSet;

use anyhow::Result;

use super::prompts;
use crate::workspace::{DEFAULT_CONTEXT_LINES, Tree};

const MAX_PART_BYTES: usize = 120_000;
/// A diff that fits in one part shows this much of its files, which saves the reviewer reads.
const WIDE_CONTEXT_LINES: u32 = 20;

/// A whole diff, in parts that are numbered from 1.
pub struct DiffParts {
    parts: Vec<String>,
    read_numbers: BTreeSet<usize>,
    /// These parts are in answers that the model has not replied to yet.
    pending_numbers: BTreeSet<usize>,
}

impl DiffParts {
    /// Cuts the diff between two trees. The first part counts as read, as it opens the review.
    pub fn between(base: &Tree, patched: &Tree) -> Result<Self> {
        let mut diff = base.diff_to(patched, WIDE_CONTEXT_LINES)?;
        if diff.len() > MAX_PART_BYTES {
            diff = base.diff_to(patched, DEFAULT_CONTEXT_LINES)?;
        }
        Ok(Self {
            parts: cut(&diff, MAX_PART_BYTES),
            read_numbers: BTreeSet::from([1]),
            pending_numbers: BTreeSet::new(),
        })
    }

    pub fn count(&self) -> usize {
        self.parts.len()
    }

    /// Writes one part for the model. An error tells it which parts there are.
    pub fn show(&mut self, number: usize) -> Result<String, String> {
        let count = self.count();
        let part = number
            .checked_sub(1)
            .and_then(|index| self.parts.get(index));
        let part = part.ok_or_else(|| format!("The diff's parts go from 1 to {count}."))?;
        self.pending_numbers.insert(number);
        Ok(prompts::diff_part(part, number, count))
    }

    /// Whether the part was shown in an answer that the model has not replied to yet.
    pub fn is_pending(&self, number: usize) -> bool {
        self.pending_numbers.contains(&number)
    }

    /// Counts the pending parts as read.
    pub fn confirm_pending(&mut self) {
        self.read_numbers.append(&mut self.pending_numbers);
    }

    /// Forgets the pending parts, which will not reach the model.
    pub fn discard_pending(&mut self) {
        self.pending_numbers.clear();
    }

    /// Returns the numbers of the parts that the model has not read, in order.
    pub fn unread(&self) -> impl Iterator<Item = usize> {
        (1..=self.count()).filter(|number| !self.read_numbers.contains(number))
    }
}

/// Cuts before a file if that leaves the part at least half full, and otherwise after a line.
fn cut(diff: &str, max_bytes: usize) -> Vec<String> {
    let mut parts = Vec::new();
    let mut rest = diff;
    while rest.len() > max_bytes {
        let window = &rest[..rest.floor_char_boundary(max_bytes)];
        let late_match = |text: &str| window.rfind(text).filter(|end| *end >= max_bytes / 2);
        let line_end = late_match("\ndiff --git ").or_else(|| late_match("\n"));
        let (part, remainder) = rest.split_at(line_end.map_or(window.len(), |end| end + 1));
        parts.push(part.to_owned());
        rest = remainder;
    }
    parts.push(rest.to_owned());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_fit_and_make_up_the_whole_diff() {
        let diff = format!("diff --git a\n+{}\ndiff --git b\n+1\n+2\n", "é".repeat(90));

        for max_bytes in 4..300 {
            let parts = cut(&diff, max_bytes);

            assert_eq!(parts.concat(), diff);
            assert!(parts.iter().all(|part| part.len() <= max_bytes));
        }
    }

    #[test]
    fn a_part_ends_before_a_file_where_it_can() {
        let parts = cut("diff --git a\n+1\n+2\n+3\ndiff --git b\n+4\n+5\n", 38);

        assert_eq!(parts[1], "diff --git b\n+4\n+5\n");
    }
}
