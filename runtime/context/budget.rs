//! Handing out a limited number of bytes.

/// What is left.
pub struct Budget(pub usize);

impl Budget {
    /// Pays for `text` and a line break, if it fits.
    pub fn admit(&mut self, text: &str) -> bool {
        self.0
            .checked_sub(text.len() + 1)
            .map(|left| self.0 = left)
            .is_some()
    }

    /// Lets `fill` spend up to `percent` of what is left.
    pub fn share<T>(&mut self, percent: usize, fill: impl FnOnce(&mut Self) -> T) -> T {
        let mut share = Self(self.0 * percent / 100);
        self.0 -= share.0;
        let filled = fill(&mut share);
        self.0 += share.0;
        filled
    }
}
