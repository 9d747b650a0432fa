//! Keeps the parts of a command's output that matter, in bounded memory.

use std::collections::VecDeque;
use std::time::SystemTime;

use regex::bytes::Regex;

use super::job::Job;

/// An unfinished line that grows longer than this is not treated as a result line.
const MAX_RESULT_LINE_BYTES: usize = 32 << 10;
/// Once this much is kept, result lines are cut like any other output.
const MAX_KEPT_BYTES: usize = 128 << 20;

/// Collects a command's output as it arrives.
///
/// Every line that matches the job's `result_lines` is kept. Those lines divide the rest of the
/// output into sections, and only the start and the end of each section are kept.
pub struct OutputCollector<'a> {
    job: &'a Job,
    /// This holds the output up to and including the latest result line.
    text: String,
    /// This holds the output since the latest result line.
    section: HeadAndTail,
    /// This is the line that is arriving, or `None` if it is too long to be a result line.
    current_line: Option<Vec<u8>>,
    /// This is when the latest result line arrived.
    pub last_result_time: Option<SystemTime>,
}

impl<'a> OutputCollector<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            job,
            text: String::new(),
            section: HeadAndTail::new(job.output_limit),
            current_line: Some(Vec::new()),
            last_result_time: None,
        }
    }

    /// Adds the next bytes of output, which may start or end in the middle of a line.
    pub fn push(&mut self, bytes: &[u8]) {
        let Some(result_pattern) = &self.job.result_lines else {
            self.section.push(bytes);
            return;
        };

        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if piece.ends_with(b"\n") {
                self.finish_line(piece, result_pattern);
            } else {
                self.continue_line(piece);
            }
        }
    }

    /// Returns all that was kept.
    pub fn into_text(mut self) -> String {
        if let Some(unfinished_line) = self.current_line.take() {
            self.section.push(&unfinished_line);
        }
        self.finish_section();
        self.text
    }

    /// Adds a `piece` of the current line that does not end it.
    fn continue_line(&mut self, piece: &[u8]) {
        let Some(line) = &mut self.current_line else {
            self.section.push(piece);
            return;
        };

        line.extend(piece);
        if line.len() > MAX_RESULT_LINE_BYTES {
            self.section.push(line);
            self.current_line = None;
        }
    }

    /// Adds the last `piece` of the current line, and starts a new line.
    fn finish_line(&mut self, piece: &[u8], result_pattern: &Regex) {
        let Some(mut line) = self.current_line.replace(Vec::new()) else {
            self.section.push(piece);
            return;
        };

        line.extend(piece);
        let has_room = self.text.len() < MAX_KEPT_BYTES;
        if has_room && result_pattern.is_match(line.trim_ascii_end()) {
            self.finish_section();
            self.text += &String::from_utf8_lossy(&line);
            self.last_result_time = Some(SystemTime::now());
        } else {
            self.section.push(&line);
        }
    }

    fn finish_section(&mut self) {
        let next_section = HeadAndTail::new(self.job.output_limit);
        let section = std::mem::replace(&mut self.section, next_section);
        self.text += &section.into_text();
    }
}

/// Keeps the first and the last bytes of a stream, and counts those in between.
struct HeadAndTail {
    max_bytes_per_end: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    omitted_bytes: usize,
}

impl HeadAndTail {
    fn new(max_bytes: usize) -> Self {
        Self {
            max_bytes_per_end: max_bytes / 2,
            head: Vec::new(),
            tail: VecDeque::new(),
            omitted_bytes: 0,
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        let room_in_head = self.max_bytes_per_end - self.head.len();
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(room_in_head));
        self.head.extend(for_head);
        self.tail.extend(for_tail);

        let excess = self.tail.len().saturating_sub(self.max_bytes_per_end);
        self.tail.drain(..excess);
        self.omitted_bytes += excess;
    }

    fn into_text(self) -> String {
        let mut bytes = self.head;
        if self.omitted_bytes > 0 {
            let notice = format!("\n[{} bytes left out]\n", self.omitted_bytes);
            bytes.extend(notice.bytes());
        }
        bytes.extend(self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn result_lines_and_both_ends_of_each_section_are_kept() {
        let cases = [
            (None, "12345678", "12345678"),
            (None, "1234xyz5678", "1234\n[3 bytes left out]\n5678"),
            (Some("^ok"), "a\nok 1\nunended", "a\nok 1\nunended"),
            (
                Some("^ok"),
                "1234xyz567\nok, a long result\n1234x5678",
                "1234\n[3 bytes left out]\n567\nok, a long result\n1234\n[1 bytes left out]\n5678",
            ),
        ];
        for (pattern, printed, expected) in cases {
            let job = Job {
                output_limit: 8,
                result_lines: pattern.map(|pattern| Regex::new(pattern).unwrap()),
                ..Job::internal(Vec::new())
            };
            for chunk_size in 1..=printed.len() {
                let mut output = OutputCollector::new(&job);
                for chunk in printed.as_bytes().chunks(chunk_size) {
                    output.push(chunk);
                }
                assert_eq!(output.into_text(), expected, "chunks of {chunk_size}");
            }
        }
    }
}
