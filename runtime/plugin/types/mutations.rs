//! What the host exchanges with an extractor that proposes mutations and lists literals.

use std::ops::Range;

/// One small fault. `Extractor::mutate` has checked that it fits its source, within one line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mutation {
    /// These bytes are replaced.
    pub range: Range<usize>,
    pub replacement: String,
    /// This other replacement cannot be compiled, so it shows whether the build has the code.
    pub probe: Option<String>,
}

/// What sort of value a [`Literal`] has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LiteralKind {
    Text,
    Number,
    /// It holds only literals, which are listed as well.
    Collection,
}

/// A value that is written out in the code. `Extractor::literals` has checked its range.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Literal {
    pub range: Range<usize>,
    pub kind: LiteralKind,
    /// This is the same for every spelling of the value.
    pub value: String,
    /// This is true if the code tests for equality with it.
    pub is_compared: bool,
}

impl Literal {
    pub fn has_value_of(&self, other: &Self) -> bool {
        self.kind == other.kind && self.value == other.value
    }
}
