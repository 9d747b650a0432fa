//! Showing files and folders within a budget.

use anyhow::{Result, ensure};

use super::toolbox::LARGEST_FILE;
use crate::text;
use crate::workspace::Files;

const MOST_LINES: usize = 500;
const MOST_BYTES: usize = 30_000;

pub fn file(
    files: &Files,
    path: &str,
    first: Option<usize>,
    last: Option<usize>,
) -> Result<String> {
    let bytes = files.read(&files.resolve(path)?, LARGEST_FILE)?;
    ensure!(
        !bytes.contains(&0),
        "{path} is a binary file of {} bytes",
        bytes.len()
    );
    let contents = String::from_utf8_lossy(&bytes);
    let (total, first) = (contents.lines().count(), first.unwrap_or(1).max(1));
    if total == 0 {
        return Ok(format!("{path} is empty."));
    }
    let last = last.unwrap_or(total).min(total);
    ensure!(
        first <= last,
        "that range is empty; {path} has {}",
        text::counted(total, "line")
    );

    let (mut shown, mut size) = (Vec::new(), 0);
    for (number, line) in (1..)
        .zip(contents.lines())
        .take(last)
        .skip(first - 1)
        .take(MOST_LINES)
    {
        let line = text::numbered_line(number, line);
        size += line.len();
        if size > MOST_BYTES {
            break;
        }
        shown.push(line);
    }
    if shown.len() < total {
        shown.push(format!(
            "[lines {first}-{} of {total}]",
            first + shown.len() - 1
        ));
    }
    Ok(shown.join("\n"))
}

pub fn folder(files: &Files, path: &str) -> Result<String> {
    let names = files.list(&files.resolve(path)?)?;
    Ok(if names.is_empty() {
        format!("{path} is empty.")
    } else {
        text::ends(&names.join("\n"), MOST_BYTES / 3)
    })
}
