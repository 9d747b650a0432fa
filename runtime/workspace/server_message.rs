//! Turns what a git server writes for a terminal into one line of plain text.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{self, pattern};

/// No more than about this much of a server's text is read.
pub const MAX_RAW_BYTES: usize = 64 << 10;
const MAX_LINE_BYTES: usize = 2000;

/// Leaves out progress reports, decoration, and whatever a terminal would act on.
pub fn to_line(raw: &[u8]) -> String {
    static PROGRESS: LazyLock<Regex> = pattern!(r"^[\w ]+: +\d+% \(\d+/\d+\)");
    static UNPRINTABLE: LazyLock<Regex> =
        pattern!(r"\x1b\[[0-9;?]*[A-Za-z]|[\p{Cc}\p{Default_Ignorable_Code_Point}—─]");

    let text = String::from_utf8_lossy(raw);
    let lines: Vec<_> = text
        .split(['\r', '\n'])
        .filter(|line| !PROGRESS.is_match(line))
        .map(|line| UNPRINTABLE.replace_all(line, " "))
        .collect();
    let words: Vec<&str> = lines
        .iter()
        .flat_map(|line| line.split_whitespace())
        .collect();
    text::truncate_middle(&words.join(" "), MAX_LINE_BYTES).replace('\n', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_are_kept() {
        let raw = "Resolving deltas:  50% (1/2)\rResolving deltas: 100% (2/2), done.\n\
                   \x1b[1;31merror\x1b[m GH013\x07\n\n  —— Push protection ————\n\
                   ::stop\u{202e} https://example.org/a\n";

        assert_eq!(
            to_line(raw.as_bytes()),
            "error GH013 Push protection ::stop https://example.org/a"
        );
    }

    #[test]
    fn a_long_text_is_cut() {
        let line = to_line("word\n".repeat(10_000).as_bytes());

        assert!(line.len() < MAX_LINE_BYTES + 100);
        assert!(!line.contains('\n'));
    }
}
