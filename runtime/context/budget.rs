//! Shares a limited number of bytes among the parts of the briefing.

/// The number of bytes that may still be added to a text.
pub struct Budget {
    remaining_bytes: usize,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self {
            remaining_bytes: bytes,
        }
    }

    pub fn remaining_bytes(&self) -> usize {
        self.remaining_bytes
    }

    /// Spends the bytes of `text` and a line break. If they do not fit, it spends nothing and
    /// returns `false`.
    pub fn try_spend(&mut self, text: &str) -> bool {
        let cost = text.len() + 1;
        if cost > self.remaining_bytes {
            return false;
        }
        self.remaining_bytes -= cost;
        true
    }

    /// Gives `write` a budget of `percent` of the remaining bytes. What it does not spend stays
    /// available for later parts.
    pub fn with_share<T>(&mut self, percent: usize, write: impl FnOnce(&mut Self) -> T) -> T {
        let mut share = Self::new(self.remaining_bytes * percent / 100);
        self.remaining_bytes -= share.remaining_bytes;
        let output = write(&mut share);
        self.remaining_bytes += share.remaining_bytes;
        output
    }
}
