//! A text as a "bag of words": which terms it has and how often, but not in what order.

use foldhash::HashMap;

use crate::context::terms::{self, TERM_BITS, Term, TermKind};

const COUNT_BITS: u32 = u32::BITS - TERM_BITS;
/// Higher counts are stored as this one. Little is lost, because further repeats of a term add
/// almost nothing to a score.
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;

/// These two give a guess at the number of distinct terms in a text, to size the map of counts.
const BYTES_PER_DISTINCT_TERM: usize = 16;
const MAX_RESERVED_TERMS: usize = 4096;

/// A text's terms with their counts, read in place from the bytes that are cached.
///
/// The bytes are little-endian `u32`s. The first is the number of words in the text. Each of the
/// others has a term in its high bits and that term's count in its low bits, and they are sorted.
#[derive(Clone, Copy, Default)]
pub struct TermBag<'a>(&'a [[u8; 4]]);

impl<'a> TermBag<'a> {
    /// Counts the terms of `text`, and returns them in the form that [`Self::new`] reads.
    pub fn encode(text: &[u8]) -> Vec<u8> {
        let mut counts: HashMap<Term, usize> = HashMap::default();
        counts.reserve((text.len() / BYTES_PER_DISTINCT_TERM).min(MAX_RESERVED_TERMS));

        let mut word_count = 0;
        terms::for_each_term(text, |term, kind| {
            word_count += u32::from(kind == TermKind::Word);
            *counts.entry(term).or_default() += 1;
        });

        let mut entries: Vec<u32> = counts
            .into_iter()
            .map(|(term, count)| pack_entry(term, count))
            .collect();
        entries.sort_unstable();

        std::iter::once(word_count)
            .chain(entries)
            .flat_map(u32::to_le_bytes)
            .collect()
    }

    pub fn new(encoded: &'a [u8]) -> Self {
        let (numbers, _) = encoded.as_chunks();
        Self(numbers)
    }

    /// Returns the length of the text in words. Compound terms do not count.
    pub fn word_count(self) -> u32 {
        self.0.first().map_or(0, |bytes| u32::from_le_bytes(*bytes))
    }

    /// Returns each term with how often it occurs.
    pub fn term_counts(self) -> impl Iterator<Item = (Term, u32)> {
        self.entries().iter().map(unpack_entry)
    }

    pub fn contains(self, term: Term) -> bool {
        self.entries()
            .binary_search_by_key(&term, |entry| unpack_entry(entry).0)
            .is_ok()
    }

    fn entries(self) -> &'a [[u8; 4]] {
        self.0.get(1..).unwrap_or_default()
    }
}

fn pack_entry(term: Term, count: usize) -> u32 {
    (term << COUNT_BITS) | count.min(MAX_COUNT as usize) as u32
}

fn unpack_entry(bytes: &[u8; 4]) -> (Term, u32) {
    let entry = u32::from_le_bytes(*bytes);
    (entry >> COUNT_BITS, entry & MAX_COUNT)
}
