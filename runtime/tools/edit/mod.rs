//! Edits to a file's bytes. Nothing outside the edit changes, whatever the file's encoding, and new
//! lines end as their neighbours do.

mod locate;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::Regex;

use crate::text::numbered;
use crate::text::pattern;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const EXCERPT_MARGIN: usize = 2;
const LONGEST_EXCERPT: usize = 12;

pub struct Edited {
    pub contents: Vec<u8>,
    /// The result, for the model, where it may differ from what was sent.
    pub excerpt: String,
}

pub fn replace(contents: &[u8], old: &str, new: &str) -> Result<Edited> {
    ensure!(
        !old.is_empty(),
        "old_str is empty. To add text, give a nearby line in both old_str and new_str"
    );
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    ensure!(old != new, "old_str and new_str are the same");
    let same_bytes = new.is_ascii() || str::from_utf8(contents).is_ok();
    ensure!(
        same_bytes,
        "this file is not UTF-8, so old_str and new_str can hold only ASCII. Use escapes, or run_command"
    );
    refuse_placeholder(&old, &new)?;

    let found = locate::find(contents, &old, &new)?;
    let (head, tail) = (&contents[..found.range.start], &contents[found.range.end..]);
    let from_here = &contents[found.range.start..];
    let crlf = match from_here.iter().position(|byte| *byte == b'\n') {
        Some(end) => contents[..found.range.start + end].ends_with(b"\r"),
        None => mostly_crlf(contents),
    };
    let replacement = with_line_ends(&found.replacement, crlf);
    let contents = [head, replacement.as_bytes(), tail].concat();

    let mut excerpt = String::new();
    if found.loosely {
        let first = line_count(head).saturating_sub(EXCERPT_MARGIN);
        let count = (found.replacement.lines().count() + 2 * EXCERPT_MARGIN).min(LONGEST_EXCERPT);
        excerpt = format!(
            "old_str matched but for whitespace. It now reads:\n{}",
            show(&contents, first, count)
        );
    }
    Ok(Edited { contents, excerpt })
}

/// `new` as the whole of a file that held `old`.
pub fn rewrite(old: &[u8], new: &str) -> Result<Vec<u8>> {
    let Ok(old_text) = str::from_utf8(old) else {
        bail!(
            "this file is not UTF-8, and rewriting it would change its encoding. Use str_replace_in_file"
        );
    };
    refuse_placeholder(old_text, new)?;
    let mark = if old.starts_with(BYTE_ORDER_MARK) && !new.as_bytes().starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK
    } else {
        b""
    };
    let new = if mostly_crlf(old) {
        with_line_ends(&new.replace("\r\n", "\n"), true)
    } else {
        new.to_owned()
    };
    Ok([mark, new.as_bytes()].concat())
}

/// Refuses text that is shorter than what it replaces and has a new comment standing for the rest.
fn refuse_placeholder(old: &str, new: &str) -> Result<()> {
    static PLACEHOLDER: LazyLock<Regex> = pattern!(
        r"(?ix) ^\s* ( (\#|//|/\*|<!--|--|;|%|\{/\*|\.\.\.|…|\[|\() .* )? (\.\.\.|…) .* \b(unchanged|omitted|same\ as\ before|existing\ code)\b
        | ^\s* (\#|//|/\*|<!--|--|;|%|\{/\*|\.\.\.|…|\[|\() .* (
            \b(rest|remainder|remaining|everything\ else)\b .* \b(unchanged|same|here|omitted|as\ before|as\ is)\b
          | \b(rest|remainder)\ of\ (the\ )?(\w+\ )?(file|code|class|function|method|module|implementation|test)s?\b
          | \b(existing|previous|original|other|unchanged)\ (\w+\ )?(code|content|function|method|line|test|import)s?\b
              .* (\.\.\.|…|\b(unchanged|here|same|omitted)\b)
          | \bomitted\ for\ brevity\b )"
    );
    let (before, after) = (old.lines().count(), new.lines().count());
    if let Some(line) = new
        .lines()
        .find(|line| after < before && PLACEHOLDER.is_match(line) && !old.contains(line.trim()))
    {
        bail!(
            "refused: {before} lines would become {after}, with {:?} in place of the rest. Text is written exactly as \
             you send it. Use str_replace_in_file on just the lines that change",
            line.trim()
        );
    }
    Ok(())
}

fn line_count(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

fn mostly_crlf(contents: &[u8]) -> bool {
    contents.windows(2).filter(|pair| pair == b"\r\n").count() * 2 > line_count(contents)
}

fn with_line_ends(text: &str, crlf: bool) -> String {
    if crlf {
        text.replace('\n', "\r\n")
    } else {
        text.to_owned()
    }
}

/// `count` numbered lines, after skipping `first`.
fn show(contents: &[u8], first: usize, count: usize) -> String {
    numbered(
        &String::from_utf8_lossy(contents),
        first + 1..=first.saturating_add(count),
    )
}
