//! Server-sent events. The protocols put all that matters in `data`, so the other fields are dropped.

#[derive(Default)]
pub struct Decoder {
    line: Vec<u8>,
    data: Vec<String>,
    after_return: bool,
}

impl Decoder {
    /// The data of each event that `bytes` complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut events = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' if self.after_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.after_return = byte == b'\r';
        }
        events
    }

    fn end_line(&mut self) -> Option<String> {
        let line = std::mem::take(&mut self.line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.push(
                String::from_utf8_lossy(data.strip_prefix(b" ").unwrap_or(data)).into_owned(),
            );
        }
        (line.is_empty() && !self.data.is_empty())
            .then(|| std::mem::take(&mut self.data).join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_do_not_depend_on_line_ends_or_on_how_the_bytes_arrive() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let stream =
                ": ping\n\nevent: a\ndata: {\"é\":\ndata:\"日本\"}\n\ndata: [DONE]\n\ndata: cut";
            let stream = stream.replace('\n', ["\n", "\r\n", "\r"][random.usize(..3)]);
            let (mut decoder, mut events, mut rest) =
                (Decoder::default(), Vec::new(), stream.as_bytes());
            while !rest.is_empty() {
                let (chunk, later) = rest.split_at(random.usize(..=rest.len().min(7)));
                events.extend(decoder.push(chunk));
                rest = later;
            }
            assert_eq!(events, ["{\"é\":\n\"日本\"}", "[DONE]"], "seed {seed}");
        }
    }
}
