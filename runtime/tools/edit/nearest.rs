//! Shows the model the lines that are most like an `old_str` which is not in the file.

use std::collections::HashSet;

use super::lines::{numbered_excerpt, to_lf};
use super::look_alikes::describe_unusual_characters;

const MAX_COMPARED_LINES: usize = 30;

/// Two neighbouring bytes of a word. Texts that are alike share many of these, even with typos.
type Bigram = [u8; 2];

/// Returns the message for an edit whose `old` text was not found.
pub fn describe_missing_text(contents: &[u8], old: &str, new: &str) -> String {
    let file_text = to_lf(&String::from_utf8_lossy(contents));
    let has_new_text = !new.trim().is_empty() && file_text.contains(new);
    let hint = if has_new_text {
        " new_str is there, so this edit may be done already."
    } else {
        ""
    };

    let old_bigrams = bigrams(old);
    let line_scores: Vec<i64> = file_text
        .lines()
        .map(|line| similarity(line, &old_bigrams))
        .collect();

    // Slide a window as tall as `old` over the file. `max_by_key` returns the last of several equal
    // windows, so going backwards makes it the first in the file.
    let max_window_lines = line_scores.len().clamp(1, MAX_COMPARED_LINES);
    let window_lines = old.lines().count().clamp(1, max_window_lines);
    let best_start = line_scores
        .windows(window_lines)
        .enumerate()
        .rev()
        .max_by_key(|(_, scores)| scores.iter().sum::<i64>())
        .map_or(0, |(start, _)| start);

    // The excerpt has one more line on each side.
    let excerpt = numbered_excerpt(contents, best_start.saturating_sub(1), window_lines + 2);
    let difference = match describe_unusual_characters(&excerpt, old) {
        Some(characters) => format!("\nThey differ in {characters}."),
        None => String::new(),
    };
    format!("old_str is not in the file.{hint} The nearest lines are:\n{excerpt}{difference}")
}

/// A line gains a point for each of its bigrams that `old` has too, and loses one for each other.
fn similarity(line: &str, old_bigrams: &HashSet<Bigram>) -> i64 {
    let line_bigrams = bigrams(line);
    let shared_count = line_bigrams.intersection(old_bigrams).count() as i64;
    let unshared_count = line_bigrams.len() as i64 - shared_count;
    shared_count - unshared_count
}

fn bigrams(text: &str) -> HashSet<Bigram> {
    text.split_whitespace()
        .flat_map(|word| word.as_bytes().windows(2))
        .map(|pair| [pair[0], pair[1]])
        .collect()
}
