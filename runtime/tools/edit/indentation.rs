//! Converts the model's indentation to the file's, after `old_str` matched only loosely.

use anyhow::{Result, anyhow};

use super::lines::{SPACE_OR_TAB, leading_whitespace};

/// The indentation of one line, as the model sent it and as the file has it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct IndentPair<'a> {
    sent: &'a str,
    in_file: &'a str,
}

impl IndentPair<'_> {
    fn is_unchanged(&self) -> bool {
        self.sent == self.in_file
    }
}

/// Indents `new` as the file would have it.
///
/// Comparing `old` with the `file_text` that it matched shows what each of the model's indentations
/// stands for. If that leaves any doubt, the edit is refused, because in some languages indentation
/// changes what the code means.
pub fn reindent(new: &str, old: &str, file_text: &str) -> Result<String> {
    let refusal = || {
        anyhow!(
            "old_str matches only if it is indented differently. Send it as the file has \
             it:\n{file_text}"
        )
    };

    let mut pairs = pair_indents(old, file_text);
    if let Some(indent) = omitted_first_indent(&pairs) {
        // Deleting the text deletes its indentation too.
        if new.is_empty() {
            return Ok(String::new());
        }
        return Ok(format!("{indent}{}", new.trim_start_matches(SPACE_OR_TAB)));
    }

    pairs.sort();
    pairs.dedup();
    let has_conflict = pairs.windows(2).any(|two| two[0].sent == two[1].sent);
    if has_conflict {
        return Err(refusal());
    }
    if pairs.iter().all(IndentPair::is_unchanged) {
        return Ok(new.to_owned());
    }

    let tab_as_spaces = spaces_for_one_tab(&pairs);
    let mut lines = Vec::new();
    for line in new.split('\n') {
        let line = reindent_line(line, &pairs, tab_as_spaces.as_deref()).ok_or_else(refusal)?;
        lines.push(line);
    }
    Ok(lines.join("\n"))
}

/// Pairs up the indentations of the two texts line by line, ignoring blank lines.
fn pair_indents<'a>(old: &'a str, file_text: &'a str) -> Vec<IndentPair<'a>> {
    let sent_indents = indents_of(old);
    let file_indents = indents_of(file_text);
    let mut pairs: Vec<IndentPair> = sent_indents
        .iter()
        .zip(&file_indents)
        .map(|(sent, in_file)| IndentPair { sent, in_file })
        .collect();

    // If the texts break their lines in different places, only their first lines correspond.
    if sent_indents.len() != file_indents.len() {
        pairs.truncate(1);
    }
    pairs
}

fn indents_of(text: &str) -> Vec<&str> {
    text.lines()
        .filter(|line| !line.trim().is_empty())
        .map(leading_whitespace)
        .collect()
}

/// Returns the first line's indentation if the model left it out and got all later lines right. It
/// does so when it starts quoting at the first word of a line.
fn omitted_first_indent<'a>(pairs: &[IndentPair<'a>]) -> Option<&'a str> {
    let (first_pair, later_pairs) = pairs.split_first()?;
    let has_correct_later_lines =
        !later_pairs.is_empty() && later_pairs.iter().all(IndentPair::is_unchanged);
    (first_pair.sent.is_empty() && has_correct_later_lines).then_some(first_pair.in_file)
}

/// If the model sent spaces where the file has tabs, returns the spaces that stand for one tab.
fn spaces_for_one_tab(pairs: &[IndentPair]) -> Option<String> {
    let pair = pairs
        .iter()
        .find(|pair| pair.sent.starts_with(' ') && pair.in_file.starts_with('\t'))?;
    let tab_width = (pair.sent.len() / pair.in_file.len()).max(1);
    Some(" ".repeat(tab_width))
}

/// Converts one line, or returns `None` if it starts with none of the indentations in `pairs`.
fn reindent_line(line: &str, pairs: &[IndentPair], tab_as_spaces: Option<&str>) -> Option<String> {
    if line.trim().is_empty() {
        return Some(line.to_owned());
    }

    // The pairs are sorted, so the last one that fits is the deepest.
    let pair = pairs.iter().rfind(|pair| line.starts_with(pair.sent))?;
    let extra_indent = leading_whitespace(&line[pair.sent.len()..]);
    let extra_indent = match tab_as_spaces {
        Some(spaces) => extra_indent.replace(spaces, "\t"),
        None => extra_indent.to_owned(),
    };

    let code = line.trim_start();
    Some(format!("{}{extra_indent}{code}", pair.in_file))
}
