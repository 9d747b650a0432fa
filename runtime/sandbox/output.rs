//! Keeps both ends of a stream in bounded memory.

use std::collections::VecDeque;

pub struct Ends {
    each: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: usize,
}

impl Ends {
    pub fn new(limit: usize) -> Self {
        Self { each: limit / 2, head: Vec::new(), tail: VecDeque::new(), left_out: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.each - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.each);
        self.tail.drain(..excess);
        self.left_out += excess;
    }

    pub fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.head.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}
