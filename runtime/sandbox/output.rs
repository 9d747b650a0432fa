//! Keeps what matters of a command's output, in bounded memory.

use std::collections::VecDeque;
use std::time::SystemTime;

use super::Job;

const LONGEST_RESULT_LINE: usize = 32 << 10;
const MOST_RESULT_BYTES: usize = 128 << 20;

pub struct Output<'a> {
    job: &'a Job,
    kept: String,
    stretch: Ends,
    /// The current line so far, until it is too long to be a result.
    line: Option<Vec<u8>>,
    pub last_result_line: Option<SystemTime>,
}

impl<'a> Output<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            job,
            kept: String::new(),
            stretch: Ends::new(job.output_limit),
            line: Some(Vec::new()),
            last_result_line: None,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let Some(results) = &self.job.result_lines else {
            return self.stretch.push(bytes);
        };
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let mut line = self.line.take();
            match &mut line {
                Some(line) => line.extend(piece),
                None => self.stretch.push(piece),
            }
            let ended = piece.ends_with(b"\n");
            match line {
                Some(line)
                    if ended
                        && self.kept.len() < MOST_RESULT_BYTES
                        && results.is_match(line.trim_ascii_end()) =>
                {
                    self.end_stretch();
                    self.kept += &String::from_utf8_lossy(&line);
                    self.last_result_line = Some(SystemTime::now());
                }
                Some(line) if ended || line.len() > LONGEST_RESULT_LINE => self.stretch.push(&line),
                line => self.line = line,
            }
            if ended {
                self.line = Some(Vec::new());
            }
        }
    }

    fn end_stretch(&mut self) {
        self.kept +=
            &std::mem::replace(&mut self.stretch, Ends::new(self.job.output_limit)).into_text();
    }

    pub fn into_text(mut self) -> String {
        self.stretch.push(&self.line.take().unwrap_or_default());
        self.end_stretch();
        self.kept
    }
}

/// Both ends of a stream.
struct Ends {
    each: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: usize,
}

impl Ends {
    fn new(limit: usize) -> Self {
        Self {
            each: limit / 2,
            head: Vec::new(),
            tail: VecDeque::new(),
            left_out: 0,
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.each - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.each);
        self.tail.drain(..excess);
        self.left_out += excess;
    }

    fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.head
                .extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}
