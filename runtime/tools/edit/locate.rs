//! Finds the one place that `old_str` means: exactly, then with whitespace loosened.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Result, anyhow, bail};
use regex::bytes::RegexBuilder;

use super::{line_count, show};

const MOST_SHOWN_LINES: usize = 30;

pub struct Found {
    pub range: Range<usize>,
    /// `new_str`, indented as the file is.
    pub replacement: String,
    pub loosely: bool,
}

/// `old` and `new` have LF line ends.
pub fn find(contents: &[u8], old: &str, new: &str) -> Result<Found> {
    let exact = regex::escape(old).replace('\n', r"\r?\n");
    let exact = unique(contents, &exact)?;
    // A match that starts inside a line's indentation has its later lines at the wrong depth.
    let inside_indentation = |range: &Range<usize>| {
        old.starts_with([' ', '\t'])
            && new.trim_end().contains('\n')
            && !old.trim().contains('\n')
            && {
                let lead = &contents[line_start(contents, range.start)..range.start];
                !lead.is_empty() && lead.iter().all(is_blank)
            }
    };
    if let Some(range) = exact.filter(|range| !inside_indentation(range)) {
        return Ok(Found {
            range,
            replacement: new.to_owned(),
            loosely: false,
        });
    }

    let words: Vec<String> = old.split_ascii_whitespace().map(regex::escape).collect();
    let loose = if words.is_empty() {
        None
    } else {
        unique(contents, &words.join(r"[ \t\r\n]+"))?
    };
    let Some(mut range) = loose.filter(|range| keeps_word_edges(contents, range, old)) else {
        return Err(not_found(contents, old, new));
    };
    // The match leaves out the whitespace around `old`, so the same must go from around `new`.
    let (above, below) = (
        &old[..old.len() - old.trim_start().len()],
        &old[old.trim_end().len()..],
    );
    let new = new
        .strip_prefix(above.trim_end_matches([' ', '\t']))
        .unwrap_or(new);
    let new = if below.contains('\n') {
        new.trim_end_matches([' ', '\t'])
            .strip_suffix('\n')
            .unwrap_or(new)
    } else {
        new
    };
    let start = line_start(contents, range.start);
    if !contents[start..range.start].iter().all(is_blank) {
        return Ok(Found {
            range,
            replacement: new.trim_start_matches([' ', '\t']).to_owned(),
            loosely: true,
        });
    }
    range.start = start;
    let replacement = reindent(new, old, &String::from_utf8_lossy(&contents[range.clone()]))?;
    Ok(Found {
        range,
        replacement,
        loosely: true,
    })
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn line_start(contents: &[u8], position: usize) -> usize {
    contents[..position]
        .iter()
        .rposition(|byte| *byte == b'\n')
        .map_or(0, |end| end + 1)
}

/// Where `old` has whitespace at an edge, the file must too: `x = 1\n` is not `x = 10`.
fn keeps_word_edges(contents: &[u8], range: &Range<usize>, old: &str) -> bool {
    let spaced = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
    (!old.starts_with(char::is_whitespace) || spaced(contents[..range.start].last()))
        && (!old.ends_with(char::is_whitespace) || spaced(contents.get(range.end)))
}

/// The only match of `pattern`. Overlapping matches count as several.
fn unique(contents: &[u8], pattern: &str) -> Result<Option<Range<usize>>> {
    let regex = RegexBuilder::new(pattern).size_limit(1 << 30).build()?;
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut from = 0;
    while let Some(next) = regex.find_at(contents, from).filter(|_| found.len() < 10) {
        // One that starts with a line end is seen both from the CR and from the LF.
        if found.last().is_none_or(|last| last.end != next.end()) {
            found.push(next.range());
        }
        from = next.start() + 1;
    }
    if found.len() < 2 {
        return Ok(found.pop());
    }
    let places = found.iter().take(4).map(|range| {
        show(
            contents,
            line_count(&contents[..range.start]).saturating_sub(1),
            3,
        )
    });
    bail!(
        "old_str matches {}{} places. Add nearby lines to pick one:\n{}",
        found.len(),
        if found.len() == 10 { " or more" } else { "" },
        places.collect::<Vec<_>>().join("\n...\n")
    )
}

/// Maps each indentation that the model used in `old` to the one that the file has in `actual`.
/// Refuses where that leaves a doubt, since indentation can be meaning.
fn reindent(new: &str, old: &str, actual: &str) -> Result<String> {
    fn indents(text: &str) -> Vec<&str> {
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| &line[..line.len() - line.trim_start().len()])
            .collect()
    }
    let doubt = || {
        anyhow!(
            "old_str matches only if it is indented differently. Send it as the file has it:\n{actual}"
        )
    };
    let (sent, real) = (indents(old), indents(actual));
    let mut pairs: Vec<_> = sent
        .iter()
        .zip(&real)
        .take(if sent.len() == real.len() {
            usize::MAX
        } else {
            1
        })
        .collect();
    // Text quoted from the middle of its first line: only that line lacks its indentation.
    if let [(first, indent), rest @ ..] = &pairs[..]
        && first.is_empty()
        && !rest.is_empty()
        && rest.iter().all(|(sent, real)| sent == real)
    {
        return Ok(if new.is_empty() {
            String::new()
        } else {
            format!("{indent}{}", new.trim_start_matches([' ', '\t']))
        });
    }
    pairs.sort();
    pairs.dedup();
    if pairs.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        return Err(doubt());
    }
    let unit = pairs
        .iter()
        .find(|(sent, real)| sent.starts_with(' ') && real.starts_with('\t'));
    let spaces_per_tab = unit.map(|(sent, real)| " ".repeat((sent.len() / real.len()).max(1)));
    let unchanged = pairs.iter().all(|(sent, real)| sent == real);
    let shift = |line: &str| {
        if unchanged || line.trim().is_empty() {
            return Ok(line.to_owned());
        }
        let (sent, real) = pairs
            .iter()
            .rfind(|(sent, _)| line.starts_with(**sent))
            .ok_or_else(doubt)?;
        let (rest, code) = (&line[sent.len()..], line.trim_start());
        let deeper = &rest[..rest.len() - code.len()];
        let deeper = spaces_per_tab
            .as_ref()
            .map_or(deeper.to_owned(), |spaces| deeper.replace(spaces, "\t"));
        Ok(format!("{real}{deeper}{code}"))
    };
    Ok(new
        .split('\n')
        .map(shift)
        .collect::<Result<Vec<_>>>()?
        .join("\n"))
}

fn not_found(contents: &[u8], old: &str, new: &str) -> anyhow::Error {
    let text = String::from_utf8_lossy(contents).replace("\r\n", "\n");
    let done = if !new.trim().is_empty() && text.contains(new) {
        " new_str is there, so this edit may be done already."
    } else {
        ""
    };

    let pairs = |text: &str| {
        text.split_whitespace()
            .flat_map(|word| word.as_bytes().windows(2))
            .map(|p| [p[0], p[1]])
            .collect()
    };
    let wanted: HashSet<[u8; 2]> = pairs(old);
    let score = |line: &str| {
        let own: HashSet<[u8; 2]> = pairs(line);
        let shared = own.intersection(&wanted).count() as i64;
        2 * shared - own.len() as i64
    };
    let scores: Vec<i64> = text.lines().map(score).collect();
    let height = old
        .lines()
        .count()
        .clamp(1, scores.len().clamp(1, MOST_SHOWN_LINES));
    let best = scores
        .windows(height)
        .enumerate()
        .rev()
        .max_by_key(|(_, window)| window.iter().sum::<i64>());
    let nearest = show(
        contents,
        best.map_or(0, |(first, _)| first.saturating_sub(1)),
        height + 2,
    );
    anyhow!("old_str is not in the file.{done} The nearest lines are:\n{nearest}")
}
