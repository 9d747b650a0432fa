//! Finds the lines of a check's output that the base's output lacks.
//!
//! A patch shifts line numbers and changes counts, so lines are compared without their numbers.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::text;

/// This also takes a duration's unit, and the plural ending of what is counted.
static NUMBER: LazyLock<Regex> =
    text::pattern!(r"\b[0-9]+(?:\.[0-9]+)?(?:m?s|m)?\b(?:( [a-z ]+?)s?\b)?");
/// A tool quotes the code around a finding behind a bar, and a patch may change that code.
static QUOTED_CODE: LazyLock<Regex> = text::pattern!(r"^[\s>]*[0-9]*\s*[|│]");

struct Message<'a> {
    /// Some tools name a file on a line of its own, and indent its messages.
    file: &'a str,
    line: &'a str,
}

impl Message<'_> {
    fn text(&self) -> String {
        let words = self.file.split_whitespace();
        let words: Vec<&str> = words.chain(self.line.split_whitespace()).collect();
        words.join(" ")
    }

    fn text_without_numbers(&self) -> String {
        NUMBER.replace_all(&self.text(), "#$1").into_owned()
    }
}

/// Returns the messages of `after` that are left when each of `base` has excused one.
pub(super) fn new_messages(base: &str, after: &str) -> Vec<String> {
    let mut old_messages = messages(base);
    let mut new_messages = messages(after);

    // Exact matches go first, so that of two messages with the same words the new one is left.
    for key in [Message::text, Message::text_without_numbers] {
        let mut old_counts = count(&old_messages, key);
        let mut new_counts = count(&new_messages, key);
        new_messages.retain(|message| !take_one(&mut old_counts, &key(message)));
        old_messages.retain(|message| !take_one(&mut new_counts, &key(message)));
    }
    new_messages.iter().map(Message::text).collect()
}

fn messages(output: &str) -> Vec<Message<'_>> {
    if output.lines().any(|line| line.starts_with("@@ -")) {
        return diff_messages(output);
    }
    let mut messages = Vec::new();
    let mut file = "";
    let mut lines = output.lines().peekable();
    while let Some(line) = lines.next() {
        if !line.starts_with(char::is_whitespace) {
            let heads_a_list = lines.peek().is_some_and(|next| next.starts_with("  "));
            let is_path = line.contains(['.', '/']) && !line.contains([' ', ':']);
            file = "";
            if heads_a_list && is_path {
                file = line;
                continue;
            }
        }
        if line.contains(char::is_alphanumeric) && !QUOTED_CODE.is_match(line) {
            messages.push(Message { file, line });
        }
    }
    messages
}

/// Reads output that has a formatter's diff, without the lines that only show where a change is.
fn diff_messages(output: &str) -> Vec<Message<'_>> {
    let mut messages = Vec::new();
    let mut file = "";
    for line in output.lines().filter(|line| !line.is_empty()) {
        if let Some(header) = line.strip_prefix("+++ ") {
            // A time may follow the name.
            file = header.split('\t').next().unwrap_or(header);
        } else if !["--- ", "diff ", "@@ ", " "]
            .iter()
            .any(|start| line.starts_with(start))
        {
            let file = if line.starts_with(['+', '-']) {
                file
            } else {
                ""
            };
            messages.push(Message { file, line });
        }
    }
    messages
}

fn count<'a>(messages: &[Message<'a>], key: fn(&Message<'a>) -> String) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for message in messages {
        *counts.entry(key(message)).or_default() += 1;
    }
    counts
}

fn take_one(counts: &mut HashMap<String, usize>, key: &str) -> bool {
    let count = counts.get_mut(key).filter(|count| **count > 0);
    count.map(|count| *count -= 1).is_some()
}

#[cfg(test)]
mod tests {
    use super::new_messages;

    #[test]
    fn shifted_lines_counts_and_times_are_not_new() {
        let base = "a.c:3:1: E501 too long\n 3 | old\na.c:9:1: W1 x\nFound 2 errors in 0.5s";
        let after = "a.c:7:1: E501 too long\n 7 | new\nFound 1 error in 12ms";
        assert!(new_messages(base, after).is_empty());
    }

    #[test]
    fn another_code_or_one_more_of_a_kind_is_new() {
        let base = "a.c:9: E501 bad";
        let after = "a.c:2: E501 bad\na.c:9: E501 bad\na.c:9: E502 bad";
        let expected = ["a.c:2: E501 bad", "a.c:9: E502 bad"];
        assert_eq!(new_messages(base, after), expected);
    }

    #[test]
    fn of_a_diff_only_the_changed_lines_count() {
        let base = "--- a.c\n+++ a.c\t10:01\n@@ -1 +1 @@\n old\n-x=y\n+x = y";
        let after = "--- a.c\n+++ a.c\t10:02\n@@ -3 +3 @@\n new\n-x=y\n+x = y\n-a+b\n+a + b";
        assert_eq!(new_messages(base, after), ["a.c -a+b", "a.c +a + b"]);
    }

    #[test]
    fn an_indented_message_belongs_to_the_file_above_it() {
        let base = "lib/a.c\n  1:1  error  unused\n";
        let after = "lib/b.c\n  1:1  error  unused\n";
        assert_eq!(new_messages(base, after), ["lib/b.c 1:1 error unused"]);
    }
}
