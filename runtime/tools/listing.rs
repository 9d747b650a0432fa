//! Formats search results as grep prints them, under a heading for each file.

use crate::text;

const MAX_OUTPUT_BYTES: usize = 10_000;
const MAX_LINE_BYTES: usize = 240;

/// The output of a search. Once it reaches its size limit, further matches are only counted.
#[derive(Default)]
pub struct Listing {
    output: String,
    /// The current file's path, held back so that a file without matches gets no heading.
    pending_heading: Option<String>,
    omitted_matches: usize,
}

impl Listing {
    /// Sets the file that the following lines come from.
    pub fn start_file(&mut self, path: &str) {
        self.pending_heading = Some(path.to_owned());
    }

    /// Adds a line that matches, as `12:text`.
    pub fn add_match(&mut self, number: usize, line: &str) {
        if self.is_full() {
            self.omitted_matches += 1;
        } else {
            self.push_line(number, ':', line);
        }
    }

    /// Adds a line near a match, as `13-text`.
    pub fn add_context(&mut self, number: usize, line: &str) {
        if !self.is_full() {
            self.push_line(number, '-', line);
        }
    }

    /// Marks that lines were skipped between two groups of results.
    pub fn add_gap(&mut self) {
        if !self.is_full() {
            self.output += "--\n";
        }
    }

    pub fn is_empty(&self) -> bool {
        self.output.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.output.len() >= MAX_OUTPUT_BYTES
    }

    /// Returns the text for the model, which says how many matches did not fit.
    pub fn render(&self) -> String {
        if self.is_empty() {
            return "No matches.".into();
        }

        let output = self.output.trim();
        match self.omitted_matches {
            0 => output.to_owned(),
            count => format!("{output}\n[{count} more matches; narrow the pattern or the path]"),
        }
    }

    fn push_line(&mut self, number: usize, separator: char, line: &str) {
        if let Some(path) = self.pending_heading.take() {
            self.output += &format!("\n{path}\n");
        }
        let line = text::truncate(line.trim_end(), MAX_LINE_BYTES);
        self.output += &format!("{number}{separator}{line}\n");
    }
}
