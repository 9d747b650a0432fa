//! Splitting a stream of bytes into server-sent events.
//!
//! The model protocols put all that matters into an event's `data`, so other fields are dropped.

/// Decodes a stream that arrives in chunks, which may end anywhere, even inside a character.
#[derive(Default)]
pub struct Decoder {
    current_line: Vec<u8>,
    /// These are the `data` lines of the event that is being read.
    data_lines: Vec<String>,
    is_after_carriage_return: bool,
}

impl Decoder {
    /// Takes the next chunk of the stream, and returns the data of each event that it completes.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<String> {
        let mut events = Vec::new();
        for &byte in chunk {
            match byte {
                // In `\r\n`, the `\r` has ended the line already.
                b'\n' if self.is_after_carriage_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.current_line.push(byte),
            }
            self.is_after_carriage_return = byte == b'\r';
        }
        events
    }

    /// Handles the line that has just ended. An empty line ends an event, whose data is returned.
    fn end_line(&mut self) -> Option<String> {
        let line = std::mem::take(&mut self.current_line);
        if line.is_empty() && !self.data_lines.is_empty() {
            return Some(std::mem::take(&mut self.data_lines).join("\n"));
        }

        if let Some(value) = line.strip_prefix(b"data:") {
            let data = value.strip_prefix(b" ").unwrap_or(value);
            self.data_lines
                .push(String::from_utf8_lossy(data).into_owned());
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAM: &str = concat!(
        ": ping\n\n",
        "event: a\ndata: {\"é\":\ndata:\"日本\"}\n\n",
        "data: [DONE]\n\n",
        "data: cut",
    );

    #[test]
    fn events_do_not_depend_on_line_ends_or_on_how_the_bytes_arrive() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let line_ending = ["\n", "\r\n", "\r"][random.usize(..3)];
            let stream = STREAM.replace('\n', line_ending);

            let mut decoder = Decoder::default();
            let mut events = Vec::new();
            let mut unread_bytes = stream.as_bytes();
            while !unread_bytes.is_empty() {
                let chunk_length = random.usize(..=unread_bytes.len().min(7));
                let (chunk, rest) = unread_bytes.split_at(chunk_length);
                events.extend(decoder.push(chunk));
                unread_bytes = rest;
            }

            assert_eq!(events, ["{\"é\":\n\"日本\"}", "[DONE]"], "seed {seed}");
        }
    }
}
