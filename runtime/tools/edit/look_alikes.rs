//! Characters that the model cannot tell from plain ones, or cannot see at all.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::github::without_invisible_characters;

const MAX_NAMED_CHARACTERS: usize = 6;

/// A text without its invisible characters, and with ASCII in place of whatever looks like it.
pub struct PlainText {
    pub text: String,
    /// For each byte of `text`, these are the bytes of the original that its character stands for.
    origins: Vec<Range<usize>>,
    original_length: usize,
}

impl PlainText {
    pub fn of(original: &str) -> Self {
        let mut plain = Self {
            text: String::new(),
            origins: Vec::new(),
            original_length: original.len(),
        };
        for (offset, character) in original.char_indices() {
            let Some(plain_character) = plain_form(character) else {
                continue;
            };
            let end = offset + character.len_utf8();
            // A CRLF becomes one character, so that no edit splits it.
            let is_crlf = original[..end].ends_with("\r\n");
            let start = if is_crlf { offset - 1 } else { offset };

            plain.text.push(plain_character);
            plain.origins.resize(plain.text.len(), start..end);
        }
        plain
    }

    /// Returns the bytes of the original that `range` of the plain text stands for. Invisible
    /// characters at its edges are not among them.
    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        let first_origin = self.origins.get(range.start);
        let start = first_origin.map_or(self.original_length, |origin| origin.start);
        let last_origin = self.origins[range].last();
        start..last_origin.map_or(start, |origin| origin.end)
    }
}

/// Returns `None` for an invisible character.
fn plain_form(character: char) -> Option<char> {
    match character {
        '\t' | '\n' | ' '..='~' => Some(character),
        '\u{2018}'..='\u{201b}' | '\u{2bc}' | '\u{2032}' => Some('\''),
        '\u{201c}'..='\u{201f}' | '\u{2033}' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        _ if without_invisible_characters(character.encode_utf8(&mut [0; 4])).is_empty() => None,
        _ if character.is_whitespace() => Some(' '),
        _ => Some(character),
    }
}

/// Returns how many bytes at the start and at the end an edit leaves as they are.
///
/// `matched` and `replacement` are plain texts. `old` and `new` are as the model sent them, and
/// show where it swaps one look-alike for another on purpose.
pub fn shared_ends(matched: &str, replacement: &str, old: &str, new: &str) -> (usize, usize) {
    let sent_head = &old[..shared_head(old, new)];
    let sent_tail =
        &old[old.len() - shared_tail(&old[sent_head.len()..], &new[sent_head.len()..])..];

    // A loose match has other whitespace than `old`, so the other characters are counted.
    let head = shared_head(matched, replacement);
    let head = bytes_of_first(matched[..head].chars(), count_non_blanks(sent_head));
    let tail = shared_tail(&matched[head..], &replacement[head..]);
    let tail_characters = matched[matched.len() - tail..].chars().rev();
    (
        head,
        bytes_of_first(tail_characters, count_non_blanks(sent_tail)),
    )
}

fn shared_head(left: &str, right: &str) -> usize {
    bytes_in_common(left.chars(), right.chars())
}

fn shared_tail(left: &str, right: &str) -> usize {
    bytes_in_common(left.chars().rev(), right.chars().rev())
}

fn bytes_in_common(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    let equal_pairs = left.zip(right).take_while(|(left, right)| left == right);
    equal_pairs.map(|(character, _)| character.len_utf8()).sum()
}

fn count_non_blanks(text: &str) -> usize {
    let plain_characters = text.chars().filter_map(plain_form);
    plain_characters.filter(|c| !c.is_whitespace()).count()
}

/// Returns the length of the longest start of `characters` that has at most `count` non-blanks.
fn bytes_of_first(characters: impl Iterator<Item = char>, count: usize) -> usize {
    let mut seen_count = 0;
    let first_characters = characters.take_while(|character| {
        seen_count += usize::from(!character.is_whitespace());
        seen_count <= count
    });
    first_characters.map(char::len_utf8).sum()
}

/// Whether `new` has a passage of `replaced` in its plain form only because the model could not see
/// the file's character. If `old` has that character, the model swaps it on purpose.
pub fn loses_look_alike(replaced: &str, old: &str, new: &str) -> bool {
    let characters: Vec<char> = replaced.chars().filter(|c| *c != '\r').collect();
    characters.windows(3).any(|window| {
        let passage = String::from_iter(window);
        plain_form(window[1]) != Some(window[1])
            && !old.contains(&passage)
            && new.contains(&PlainText::of(&passage).text)
    })
}

/// Names the characters beyond plain ASCII that only one of the two texts has, if there are any.
/// This covers look-alikes that have no plain form too, such as a Cyrillic letter.
pub fn describe_unusual_characters(file_text: &str, old: &str) -> Option<String> {
    let mut parts = Vec::new();
    for (text, other, place) in [(file_text, old, "the file"), (old, file_text, "old_str")] {
        let is_usual = |c: &char| matches!(c, '\t' | '\n' | '\r' | ' '..='~');
        let characters: BTreeSet<char> = text.chars().filter(|c| !is_usual(c)).collect();
        let names: Vec<String> = characters
            .into_iter()
            .filter(|character| !other.contains(*character))
            .take(MAX_NAMED_CHARACTERS)
            .map(name_of)
            .collect();
        if !names.is_empty() {
            parts.push(format!("{} in {place}", names.join(", ")));
        }
    }
    (!parts.is_empty()).then(|| parts.join(", and "))
}

fn name_of(character: char) -> String {
    let appearance = match (character, plain_form(character)) {
        ('\u{a0}', _) => "a no-break space".into(),
        ('\u{fffd}', _) => "a byte that is not UTF-8".into(),
        (_, None) => "invisible".into(),
        (_, Some(' ')) => "an unusual space".into(),
        _ => character.to_string(),
    };
    format!("U+{:04X} ({appearance})", u32::from(character))
}
