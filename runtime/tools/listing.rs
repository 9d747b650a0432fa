//! Search results as grep prints them, under a heading for each file and within a budget.

use crate::text;

const MOST_BYTES: usize = 10_000;
const LONGEST_LINE: usize = 240;

#[derive(Default)]
pub struct Listing {
    output: String,
    /// The current file, until its first line is shown.
    heading: Option<String>,
    left_out: usize,
}

impl Listing {
    pub fn start_file(&mut self, path: &str) {
        self.heading = Some(path.to_owned());
    }

    pub fn add_match(&mut self, number: usize, line: &str) {
        self.left_out += usize::from(self.is_full());
        self.add(number, ':', line);
    }

    pub fn add_context(&mut self, number: usize, line: &str) {
        self.add(number, '-', line);
    }

    pub fn add_gap(&mut self) {
        if !self.is_full() {
            self.output += "--\n";
        }
    }

    pub fn is_empty(&self) -> bool {
        self.output.is_empty()
    }

    pub fn finish(&self) -> String {
        match self.left_out {
            _ if self.is_empty() => "No matches.".into(),
            0 => self.output.trim().to_owned(),
            more => format!(
                "{}\n[{more} more matches; narrow the pattern or the path]",
                self.output.trim()
            ),
        }
    }

    pub fn is_full(&self) -> bool {
        self.output.len() >= MOST_BYTES
    }

    fn add(&mut self, number: usize, mark: char, line: &str) {
        if !self.is_full() {
            self.output
                .extend(self.heading.take().map(|path| format!("\n{path}\n")));
            self.output += &format!(
                "{number}{mark}{}\n",
                text::start(line.trim_end(), LONGEST_LINE)
            );
        }
    }
}
