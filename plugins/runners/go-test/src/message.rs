//! Writes the message of a test that did not pass, with the cause on its first line.

use patchproof_sdk::cause;

use crate::events::TestRun;

const MAX_MESSAGE_CHARS: usize = 4000;

/// What one call of `t.Log`, `t.Error` or the like wrote.
struct LogEntry<'a> {
    file_name: &'a str,
    line_number: usize,
    /// The first of these starts with the file's name and the line's number.
    lines: Vec<&'a str>,
}

/// Returns all that a test wrote.
pub fn output_of(test: &TestRun) -> String {
    let output = format!("{}{}", test.log, test.other_output);
    format!("{:.MAX_MESSAGE_CHARS$}", output.trim())
}

/// Explains why a test failed. Returns `None` if it wrote nothing that does.
///
/// Go prints the same for `t.Log` as for `t.Error`, so `is_log_call` has to tell from the source
/// which of them is at a file's name and a line's number.
pub fn failure_of(test: &TestRun, is_log_call: impl Fn(&str, usize) -> bool) -> Option<String> {
    let mut entries = log_entries(&test.log);
    entries.retain(|entry| !is_log_call(entry.file_name, entry.line_number));

    // A helper's entry names the line that called the helper, so it may still be only a log. A
    // fatal error is always the last entry.
    let mut causes = entries.iter().map(summarise);
    let logged_cause = causes.clone().find(|line| cause::mentions_failure(line));
    let mut printed_lines = test.other_output.lines();
    let panic = printed_lines.find(|line| line.starts_with("panic: "));

    let cause = match panic {
        Some(panic) => panic.to_owned(),
        None => match logged_cause.or_else(|| causes.next_back()) {
            Some(cause) => cause,
            // An example fails by printing what it got and what it wanted.
            None if cause::mentions_failure(&test.other_output) => {
                return Some(cause::excerpt(&test.other_output));
            }
            None => return None,
        },
    };

    let output = output_of(test);
    if output.starts_with(&cause) {
        Some(output)
    } else {
        Some(format!("{cause}\n{output}"))
    }
}

fn log_entries(log: &str) -> Vec<LogEntry<'_>> {
    let mut entries: Vec<LogEntry> = Vec::new();
    for line in log.lines() {
        if let Some((file_name, line_number)) = location_of(line) {
            entries.push(LogEntry {
                file_name,
                line_number,
                lines: vec![line],
            });
        } else if let Some(entry) = entries.last_mut() {
            entry.lines.push(line);
        }
    }
    entries
}

/// Reads the start of a line such as `sum_test.go:9: got 1`.
fn location_of(line: &str) -> Option<(&str, usize)> {
    let (file_name, rest) = line.split_once(':')?;
    let (line_number, _) = rest.split_once(':')?;
    let is_file_name = file_name.ends_with(".go") && !file_name.contains(char::is_whitespace);
    Some((file_name, line_number.parse().ok()?)).filter(|_| is_file_name)
}

/// Returns an entry's first line. If that gives only a location, the lines below are joined to it,
/// without the stack that testify puts first.
fn summarise(entry: &LogEntry) -> String {
    let first_line = entry.lines[0].trim_end();
    if !first_line.ends_with(':') {
        return first_line.to_owned();
    }

    let later_lines: Vec<&str> = entry.lines[1..].iter().map(|line| line.trim()).collect();
    let error_start = later_lines
        .iter()
        .position(|line| line.starts_with("Error:"));
    let words = later_lines[error_start.unwrap_or(0)..]
        .iter()
        .take_while(|line| !line.starts_with("Test:") && !line.starts_with("Diff:"))
        .flat_map(|line| line.trim_start_matches("Error:").split_whitespace());
    let words: Vec<&str> = std::iter::once(first_line).chain(words).collect();
    format!("{:.MAX_MESSAGE_CHARS$}", words.join(" "))
}
