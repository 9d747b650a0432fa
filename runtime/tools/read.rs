//! The tools that show a file or a folder, within a limit on the size of the answer.

use anyhow::{Result, ensure};

use crate::text;
use crate::workspace::ConfinedFolder;

/// No tool reads, searches or edits a file that is larger than this.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_SHOWN_LINES: usize = 500;
const MAX_SHOWN_BYTES: usize = 30_000;
const MAX_DIRECTORY_LISTING_BYTES: usize = 10_000;

/// Shows a range of a file's lines with their numbers, for `read_file`.
///
/// Lines count from 1, and `end_line` is included. Unless the whole file is shown, a last line says
/// which part is.
pub fn read_file(
    files: &ConfinedFolder,
    path: &str,
    start_line: Option<usize>,
    end_line: Option<usize>,
) -> Result<String> {
    let bytes = files.read(&files.resolve(path)?, MAX_FILE_BYTES)?;
    let is_binary = bytes.contains(&0);
    ensure!(
        !is_binary,
        "{path} is a binary file of {} bytes",
        bytes.len()
    );

    let contents = String::from_utf8_lossy(&bytes);
    let total_lines = contents.lines().count();
    if total_lines == 0 {
        return Ok(format!("{path} is empty."));
    }

    let start_line = start_line.unwrap_or(1).max(1);
    let end_line = end_line.unwrap_or(total_lines).min(total_lines);
    ensure!(
        start_line <= end_line,
        "that range is empty; {path} has {}",
        text::pluralize(total_lines, "line")
    );

    let mut output = numbered_lines_within_limits(&contents, start_line, end_line);
    if output.len() < total_lines {
        let last_shown_line = start_line + output.len() - 1;
        output.push(format!(
            "[lines {start_line}-{last_shown_line} of {total_lines}]"
        ));
    }
    Ok(output.join("\n"))
}

fn numbered_lines_within_limits(contents: &str, start_line: usize, end_line: usize) -> Vec<String> {
    let requested_lines = (1..)
        .zip(contents.lines())
        .take(end_line)
        .skip(start_line - 1);

    let mut shown_lines = Vec::new();
    let mut total_bytes = 0;
    for (number, line) in requested_lines.take(MAX_SHOWN_LINES) {
        let numbered_line = text::numbered_line(number, line);
        total_bytes += numbered_line.len();
        if total_bytes > MAX_SHOWN_BYTES {
            break;
        }
        shown_lines.push(numbered_line);
    }
    shown_lines
}

/// Lists the names in one folder, for `list_directory`.
pub fn list_directory(files: &ConfinedFolder, path: &str) -> Result<String> {
    let names = files.list(&files.resolve(path)?)?;
    if names.is_empty() {
        return Ok(format!("{path} is empty."));
    }
    Ok(text::truncate_middle(
        &names.join("\n"),
        MAX_DIRECTORY_LISTING_BYTES,
    ))
}
