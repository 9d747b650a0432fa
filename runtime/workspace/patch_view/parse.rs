//! Splits a patch into its files and their lines.

use std::sync::LazyLock;

use regex::Regex;

use super::file::{ChangedFile, DiffLine};
use crate::text::pattern;

static HUNK_HEADER: LazyLock<Regex> = pattern!(r"^@@ -([0-9]+)\S* \+([0-9]+)");
/// Git writes a byte of a quoted path as three octal digits, or as a letter or sign of its own.
static ESCAPE: LazyLock<Regex> = pattern!(r"\\([0-7]{3}|.)");

pub(super) fn parse_patch(patch: &[u8]) -> Vec<ChangedFile> {
    let mut files: Vec<ChangedFile> = Vec::new();
    let mut numbers = LineNumbers::default();
    for line in patch.split(|&byte| byte == b'\n') {
        let line = readable_text(line);
        // A line of a file's contents begins with its marker, so it cannot be taken for this.
        if let Some(paths) = line.strip_prefix("diff --git ") {
            let path = path_in_header(paths);
            files.push(ChangedFile {
                old_path: Some(path.clone()),
                new_path: Some(path),
                ..ChangedFile::default()
            });
        } else if let Some(file) = files.last_mut() {
            if line.starts_with("@@ -") || !file.lines.is_empty() {
                file.lines.extend(numbers.read_line(&line));
            } else if !file.is_binary {
                read_header_line(file, &line);
            }
        }
    }
    files
}

fn read_header_line(file: &mut ChangedFile, line: &str) {
    match Vec::from_iter(line.split(' '))[..] {
        ["old", "mode", mode] => file.old_mode = Some(mode.into()),
        ["new", "mode", mode] => file.new_mode = Some(mode.into()),
        ["new", "file", "mode", mode] => {
            file.old_path = None;
            file.new_mode = Some(mode.into());
        }
        ["deleted", "file", "mode", mode] => {
            file.new_path = None;
            file.old_mode = Some(mode.into());
        }
        ["index", _, mode] => {
            file.old_mode = Some(mode.into());
            file.new_mode = Some(mode.into());
        }
        ["index", ids] => {
            let (old_id, new_id) = ids.split_once("..").unwrap_or_default();
            let id = if file.new_path.is_some() {
                new_id
            } else {
                old_id
            };
            file.blob_id = id.into();
        }
        ["GIT", "binary", "patch"] | ["Binary", "files", ..] => file.is_binary = true,
        _ => {}
    }
}

/// The numbers that the next lines of the old and the new file have.
#[derive(Default)]
struct LineNumbers {
    old: usize,
    new: usize,
}

impl LineNumbers {
    fn read_line(&mut self, line: &str) -> Option<DiffLine> {
        if let Some(captures) = HUNK_HEADER.captures(line) {
            self.old = captures[1].parse().ok()?;
            self.new = captures[2].parse().ok()?;
        }
        let text = match line.strip_prefix(['+', '-', ' ', '\\']) {
            Some(text) => text,
            None => line,
        };
        let marker = line.chars().next()?;
        let take = |number: &mut usize| std::mem::replace(number, number.saturating_add(1));
        Some(DiffLine {
            marker,
            old_number: matches!(marker, '-' | ' ').then(|| take(&mut self.old)),
            new_number: matches!(marker, '+' | ' ').then(|| take(&mut self.new)),
            text: text.to_owned(),
        })
    }
}

/// Reads `a/PATH b/PATH`. Our patches have no renames, so each half of it names the same path.
fn path_in_header(paths: &str) -> String {
    let first_half = paths.get(..paths.len() / 2).unwrap_or(paths);
    let path = match first_half
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(quoted) => readable_text(&unescape(quoted)),
        None => first_half.to_owned(),
    };
    path.strip_prefix("a/").unwrap_or(&path).to_owned()
}

fn unescape(quoted: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut position = 0;
    for escape in ESCAPE.find_iter(quoted) {
        bytes.extend(quoted[position..escape.start()].bytes());
        position = escape.end();
        match &escape.as_str()[1..] {
            "a" => bytes.push(0x07),
            "b" => bytes.push(0x08),
            "t" => bytes.push(b'\t'),
            "n" => bytes.push(b'\n'),
            "v" => bytes.push(0x0b),
            "f" => bytes.push(0x0c),
            "r" => bytes.push(b'\r'),
            other => match u8::from_str_radix(other, 8) {
                Ok(byte) => bytes.push(byte),
                Err(_) => bytes.extend(other.bytes()),
            },
        }
    }
    bytes.extend(quoted[position..].bytes());
    bytes
}

/// Names each byte that is not UTF-8, so that two different texts never look the same.
fn readable_text(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("‹0x{byte:02X}›")));
    }
    text
}
