//! Finds the files whose paths an issue gives, in its prose, its links or a stack trace.

use std::collections::HashSet;

use super::score_table::{ScoreTable, of_code_files};
use super::signals;
use crate::context::index::{IndexedFile, Role};
use crate::context::paths::PathResolver;

/// The confidence when a file's name matches but its folder does not. Such a path may belong to
/// another project, such as a library in a stack trace.
const NAME_ONLY_CONFIDENCE: f32 = 0.4;
/// The characters, besides letters and digits, that can be part of a path in an issue.
const PATH_PUNCTUATION: &str = "_-./\\:";
/// What can stand between a path and its line number, in stack traces and in links.
const LINE_NUMBER_PREFIXES: [&str; 6] = [":", "(", "#L", "\", line ", " on line ", " line "];
/// A stack trace with this heading lists its innermost frame last. Others list it first.
const INNERMOST_LAST_HEADING: &str = "most recent call last";

/// A file that the issue refers to by its path.
pub struct Mention {
    pub file_index: usize,
    /// The line number that follows the path. A mention that has one is taken for a stack frame.
    pub line: Option<usize>,
    /// How sure it is that this file is meant, up to 1. Files that match equally well split it.
    confidence: f32,
}

/// Adds the signals for files that the issue mentions, with and without a line number.
pub fn add_mention_signals(table: &mut ScoreTable, files: &[IndexedFile], mentions: &[Mention]) {
    table.add(signals::PATH, score_plain_paths(files, mentions));
    table.add(signals::FRAME, score_stack_frames(files, mentions));
}

/// The more code files an issue lists, the less each of those mentions means.
fn score_plain_paths(files: &[IndexedFile], mentions: &[Mention]) -> Vec<f32> {
    let mut confidences = vec![0.0_f32; files.len()];
    for mention in mentions.iter().filter(|mention| mention.line.is_none()) {
        let confidence = &mut confidences[mention.file_index];
        *confidence = confidence.max(mention.confidence);
    }

    let mentioned_code_files: f32 = of_code_files(files, &confidences).sum();
    let dilution = mentioned_code_files.max(1.0).sqrt();
    confidences
        .into_iter()
        .map(|confidence| confidence / dilution)
        .collect()
}

/// A bug is most likely near where it surfaced. So the innermost code file of a stack trace gets 1,
/// the next 1/2, the next 1/3 and so on. An uncertain frame gets less, and adds less to the depth.
fn score_stack_frames(files: &[IndexedFile], mentions: &[Mention]) -> Vec<f32> {
    let mut scores = vec![0.0; files.len()];
    let mut depth = 0.0_f32;
    for frame in mentions.iter().filter(|mention| mention.line.is_some()) {
        let is_first_frame_of_file = scores[frame.file_index] == 0.0;
        let is_code = files[frame.file_index].role == Role::Code;
        if is_first_frame_of_file && is_code {
            depth += frame.confidence;
            scores[frame.file_index] = frame.confidence / depth.max(1.0);
        }
    }
    scores
}

/// Finds the project's files that `issue_text` mentions. Stack frames come innermost first.
pub fn find_mentions(issue_text: &str, paths: &PathResolver) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut seen_locations = HashSet::new();
    let mut piece_start = 0;

    // Each piece is a word, which may be empty, and the one separator after it.
    for piece in issue_text.split_inclusive(is_separator) {
        let path = strip_line_and_column(piece.trim_end_matches(is_separator));
        let line = leading_line_number(&issue_text[piece_start + path.len()..]);
        piece_start += piece.len();

        if seen_locations.insert((path, line)) {
            mentions.extend(resolve_path(path, line, paths));
        }
    }

    if issue_text.contains(INNERMOST_LAST_HEADING) {
        mentions.reverse();
    }
    mentions
}

fn is_separator(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !PATH_PUNCTUATION.contains(character)
}

/// Cuts `word` before the first number that stands between colons or after one, as in `a.c:12:5`.
/// Other colons stay, since they may belong to a drive or a URL. Final punctuation goes too.
fn strip_line_and_column(word: &str) -> &str {
    let is_number = |part: &str| part.trim_end_matches('.').parse::<u64>().is_ok();
    let length_with_colons: usize = word
        .split(':')
        .take_while(|part| !is_number(part))
        .map(|part| part.len() + 1)
        .sum();

    let path = &word[..length_with_colons.saturating_sub(1)];
    path.trim_end_matches([':', '.'])
}

/// Reads the line number at the start of the text that follows a path, as in `:12` or `#L12`.
fn leading_line_number(text_after_path: &str) -> Option<usize> {
    let rest = LINE_NUMBER_PREFIXES
        .iter()
        .find_map(|prefix| text_after_path.strip_prefix(prefix))?;
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}

/// Returns a mention for each file that `path` can mean. A word without an extension means none.
fn resolve_path(path: &str, line: Option<usize>, paths: &PathResolver) -> Vec<Mention> {
    let Some((path_without_extension, extension)) = path.rsplit_once('.') else {
        return Vec::new();
    };
    let parts: Vec<&str> = path_without_extension
        .split(['/', '\\', ':'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let matches = paths.find_by_suffix(&parts, |file| file.extension() == extension);

    let has_wrong_folder = parts.len() > 1 && matches.shared_parts == 1;
    let total_confidence = if has_wrong_folder {
        NAME_ONLY_CONFIDENCE
    } else {
        1.0
    };

    let file_count = matches.file_indexes.len() as f32;
    matches
        .file_indexes
        .into_iter()
        .map(|file_index| Mention {
            file_index,
            line,
            confidence: total_confidence / file_count,
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_can_be_read() {
        let pieces = [
            "a.rs",
            "/",
            "\\",
            ":",
            "12",
            "99999999999999999999999",
            "é",
            "\", line ",
            ".",
            "_x",
            " ",
            "(",
            "\n",
            "`",
        ];
        for seed in 0..3000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(..12))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();

            let mentions = find_mentions(&text, &PathResolver::new(&[]));
            assert!(mentions.is_empty(), "seed {seed}");
        }
    }
}
