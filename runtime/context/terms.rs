//! Turns text into terms, which are the units that the search compares.
//!
//! An issue says "parsing headers" where the code says `parseHeaders` or `parse_header`. To make
//! these match, identifiers are split into words, and each word is put in lower case and stemmed,
//! which means that its grammatical ending is cut off. The result is hashed, so that the index
//! holds small numbers and no strings. Two words rarely collide, and then only add a little noise.
//!
//! Terms are cached on disk, so any change to how they are made needs a new version of the index's
//! cache folder. This code also runs over every byte of a repository, so it does not allocate.

/// The hash of a normalised word or of a sequence of words. It uses the low [`TERM_BITS`] bits.
pub type Term = u32;

/// The size of a term. The index packs a count into the other bits of a `u32`.
pub const TERM_BITS: u32 = 26;

/// The parameters of the 32-bit FNV-1a hash.
const FNV_OFFSET_BASIS: u32 = 0x811c_9dc5;
const FNV_PRIME: u32 = 0x0100_0193;
/// Odd multipliers that spread bits well, taken from MurmurHash3 and from the golden ratio.
const MURMUR_MULTIPLIER: u32 = 0x85eb_ca6b;
const GOLDEN_RATIO_MULTIPLIER: u32 = 0x9e37_79b1;

/// Setting this bit turns an ASCII capital into its lower-case letter.
const LOWERCASE_BIT: u8 = 0x20;
/// Stemming leaves at least this many letters.
const MIN_STEM_LEN: usize = 3;

/// What a term stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum TermKind {
    /// A single word.
    Word,
    /// Two neighbouring words of an identifier, or all of its words. These make an issue that names
    /// `parse_header` match that name better than a text with both words far apart.
    Compound,
}

#[derive(Clone, Copy, PartialEq)]
enum ByteClass {
    Separator,
    AsciiIdentifier,
    NonAscii,
}

impl ByteClass {
    fn of(byte: u8) -> Self {
        if !byte.is_ascii() {
            Self::NonAscii
        } else if byte.is_ascii_alphanumeric() || byte == b'_' {
            Self::AsciiIdentifier
        } else {
            Self::Separator
        }
    }
}

/// Splits `text` into identifiers, each with the offset at which it starts.
///
/// An identifier is a run of ASCII letters, digits and `_`, or a run of bytes that are not ASCII.
fn identifiers(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let separator_len = text[end..]
            .iter()
            .position(|byte| ByteClass::of(*byte) != ByteClass::Separator)?;
        let start = end + separator_len;

        let class = ByteClass::of(text[start]);
        end = text[start..]
            .iter()
            .position(|byte| ByteClass::of(*byte) != class)
            .map_or(text.len(), |length| start + length);
        Some((start, &text[start..end]))
    })
}

/// Splits an identifier into its words: `HTTPServer_v2` has `HTTP`, `Server` and `v2`.
fn words(identifier: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = identifier;
    std::iter::from_fn(move || {
        let start = rest.iter().position(|byte| *byte != b'_')?;
        rest = &rest[start..];

        let end = (1..rest.len())
            .find(|offset| is_word_boundary(rest, *offset))
            .unwrap_or(rest.len());
        let word = &rest[..end];
        rest = &rest[end..];
        Some(word)
    })
}

/// Whether a word of `identifier` ends just before `offset`, which must be at least 1.
#[inline(always)]
fn is_word_boundary(identifier: &[u8], offset: usize) -> bool {
    let byte = identifier[offset];
    if !byte.is_ascii_uppercase() {
        return byte == b'_';
    }
    if !identifier[offset - 1].is_ascii_uppercase() {
        return true;
    }

    // The last of several capitals starts a word, as the `S` of `HTTPServer` does. The exception is
    // a plural such as `IDs`.
    let rest = &identifier[offset + 1..];
    rest.first().is_some_and(u8::is_ascii_lowercase) && rest != b"s"
}

/// Returns the words of every identifier in `text`.
pub fn all_words(text: &str) -> impl Iterator<Item = &[u8]> {
    identifiers(text.as_bytes()).flat_map(|(_, identifier)| words(identifier))
}

/// Calls `visit` with each term of `text`.
pub fn for_each_term(text: &[u8], mut visit: impl FnMut(Term, TermKind)) {
    for (_, identifier) in identifiers(text) {
        for_each_term_of_identifier(identifier, &mut visit);
    }
}

/// Visits each word of an identifier, each pair of neighbouring words, and the identifier as a
/// whole.
fn for_each_term_of_identifier(identifier: &[u8], mut visit: impl FnMut(Term, TermKind)) {
    let mut word_count = 0;
    let mut previous_term = 0;
    let mut whole_term = 0;

    for word in words(identifier) {
        let term = word_term(word);

        // Single letters and numbers mean something only as parts of a compound.
        if word.len() > 1 && !word[0].is_ascii_digit() {
            visit(term, TermKind::Word);
        }

        if word_count == 0 {
            whole_term = term;
        } else {
            visit(combine(previous_term, term), TermKind::Compound);
            whole_term = combine(whole_term, term);
        }
        previous_term = term;
        word_count += 1;
    }

    // With two words, the whole is the pair, which has been visited already.
    if word_count > 2 {
        visit(whole_term, TermKind::Compound);
    }
}

/// Returns the one term that stands for all the words of `name`, or 0 if it has none.
pub fn name_term(name: &str) -> Term {
    sequence_term(all_words(name)).unwrap_or(0)
}

/// Returns the one term that stands for `words` in this order, or `None` if there are none.
pub fn sequence_term<'a>(words: impl Iterator<Item = &'a [u8]>) -> Option<Term> {
    words.map(word_term).reduce(combine)
}

fn word_term(word: &[u8]) -> Term {
    let mut hash = FNV_OFFSET_BASIS;
    for byte in stem(word) {
        hash = (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(FNV_PRIME);
    }
    hash_to_term(hash)
}

/// Hashes two terms into one. The order matters.
fn combine(first: Term, second: Term) -> Term {
    hash_to_term(first.wrapping_mul(MURMUR_MULTIPLIER).rotate_left(13) ^ second)
}

/// Scrambles a hash and keeps its top [`TERM_BITS`] bits, which are the best mixed.
fn hash_to_term(hash: u32) -> Term {
    let scrambled = (hash ^ (hash >> 15)).wrapping_mul(GOLDEN_RATIO_MULTIPLIER);
    scrambled >> (u32::BITS - TERM_BITS)
}

/// Cuts common English endings off a word, so that "validates" and "validation" both give "valid".
/// The stem need not be a real word. It only has to be the same for related words.
fn stem(word: &[u8]) -> &[u8] {
    if word.len() <= MIN_STEM_LEN {
        return word;
    }

    const PLURAL_ENDINGS: &[&[u8]] = &[b"ies", b"ied", b"s"];
    const DERIVED_ENDINGS: &[&[u8]] =
        &[b"ation", b"ating", b"ated", b"ator", b"ate", b"ion", b"er"];
    const VERB_ENDINGS: &[&[u8]] = &[b"ing", b"ed", b"e", b"y"];

    let word = strip_ending(word, PLURAL_ENDINGS, MIN_STEM_LEN);
    // Many short words only look derived, such as "order", so these endings need a longer stem.
    let word = strip_ending(word, DERIVED_ENDINGS, MIN_STEM_LEN + 1);
    let word = strip_ending(word, VERB_ENDINGS, MIN_STEM_LEN);

    // An ending can double the letter before it, as in "running".
    match word {
        [_, _, .., second_last, last] if second_last == last && last.is_ascii_alphabetic() => {
            &word[..word.len() - 1]
        }
        _ => word,
    }
}

/// Cuts off the first of `endings` that `word` has, in any case, and that leaves at least
/// `min_stem_len` bytes.
#[inline(always)]
fn strip_ending<'a>(word: &'a [u8], endings: &[&[u8]], min_stem_len: usize) -> &'a [u8] {
    for ending in endings {
        if word.len() < ending.len() + min_stem_len {
            continue;
        }

        let mut byte_pairs = word.iter().rev().zip(ending.iter().rev());
        if byte_pairs.all(|(byte, ending_byte)| (byte | LOWERCASE_BIT) == *ending_byte) {
            return &word[..word.len() - ending.len()];
        }
    }
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_have_the_same_term() {
        let groups: [&[&str]; 6] = [
            &[
                "parseHeaders",
                "parse_header",
                "PARSE_HEADERS",
                "parsing headers",
            ],
            &["HTTPServer", "http_server"],
            &["userIDs", "user_IDs"],
            &["validation", "validates", "Validator"],
            &["class", "classes"],
            &["query", "queries"],
        ];
        for spellings in groups {
            for spelling in spellings {
                assert_eq!(name_term(spelling), name_term(spellings[0]), "{spelling}");
            }
        }
        assert_ne!(name_term("header_parse"), name_term("parse_header"));
    }

    #[test]
    fn any_bytes_split_and_a_name_of_several_words_is_among_its_terms() {
        let alphabet = b"aAsSeing_1 .\xc3\xa9\xff";
        for seed in 0..3000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: Vec<u8> = (0..random.usize(..30))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();

            for (start, identifier) in identifiers(&text) {
                assert!(text[start..].starts_with(identifier));

                let mut terms = Vec::new();
                for_each_term_of_identifier(identifier, |term, _| terms.push(term));
                assert!(terms.iter().all(|term| *term < 1 << TERM_BITS));

                if let Ok(name) = str::from_utf8(identifier)
                    && words(identifier).count() > 1
                {
                    assert!(terms.contains(&name_term(name)), "seed {seed}");
                }
            }
        }
    }
}
