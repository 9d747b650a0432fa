//! A text's terms with their counts, in the form that is cached.

use crate::context::terms::{self, Form, TERM_BITS, Term};

const COUNT_BITS: u32 = 32 - TERM_BITS;
const MOST_COUNTED: usize = (1 << COUNT_BITS) - 1;

/// Little-endian `u32`s: the number of words, and then each term above its count, in rising order.
#[derive(Clone, Copy, Default)]
pub struct Bag<'a>(&'a [[u8; 4]]);

impl<'a> Bag<'a> {
    pub fn encode(text: &[u8]) -> Vec<u8> {
        let (mut counts, mut words) = (foldhash::HashMap::<Term, usize>::default(), 0u32);
        counts.reserve(text.len().min(1 << 16) / 16);
        terms::each(text, |term, form| {
            words += u32::from(form == Form::Word);
            *counts.entry(term).or_default() += 1;
        });
        let entry =
            |(term, count): (Term, usize)| term << COUNT_BITS | count.min(MOST_COUNTED) as u32;
        let mut entries: Vec<u32> = counts.into_iter().map(entry).collect();
        entries.sort_unstable();
        [words]
            .into_iter()
            .chain(entries)
            .flat_map(u32::to_le_bytes)
            .collect()
    }

    pub fn new(encoded: &'a [u8]) -> Self {
        Self(encoded.as_chunks().0)
    }

    pub fn words(self) -> u32 {
        self.0.first().map_or(0, |words| u32::from_le_bytes(*words))
    }

    pub fn counts(self) -> impl Iterator<Item = (Term, u32)> {
        self.entries().iter().map(decode)
    }

    pub fn has(self, term: Term) -> bool {
        self.entries()
            .binary_search_by_key(&term, |entry| decode(entry).0)
            .is_ok()
    }

    fn entries(self) -> &'a [[u8; 4]] {
        self.0.get(1..).unwrap_or_default()
    }
}

fn decode(entry: &[u8; 4]) -> (Term, u32) {
    let entry = u32::from_le_bytes(*entry);
    (entry >> COUNT_BITS, entry & MOST_COUNTED as u32)
}
