//! Turns text into hashed terms, so that `parseHeaders`, `parse_header` and "parsing headers" meet.

pub type Term = u32;

/// The index keeps a count in the rest of a `u32`.
pub const TERM_BITS: u32 = 26;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Word,
    /// Two neighbouring words of an identifier, or all of its words.
    Compound,
}

/// The runs of ASCII letters, digits and `_` in `text`, and those of other characters, with where each starts.
pub fn identifiers(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let class = |byte: &u8| {
        if byte.is_ascii() {
            u8::from(byte.is_ascii_alphanumeric() || *byte == b'_')
        } else {
            2
        }
    };
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].iter().position(|byte| class(byte) != 0)?;
        let own = class(&text[start]);
        at = text[start..]
            .iter()
            .position(|byte| class(byte) != own)
            .map_or(text.len(), |length| start + length);
        Some((start, &text[start..at]))
    })
}

/// An identifier's words: `HTTPServer_v2` has `HTTP`, `Server` and `v2`.
pub fn words(identifier: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = identifier;
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(|byte| *byte != b'_')?..];
        let starts_word = |at: usize| {
            let ends_capitals =
                || rest.get(at + 1).is_some_and(u8::is_ascii_lowercase) && rest[at + 1..] != *b"s";
            rest[at] == b'_'
                || rest[at].is_ascii_uppercase()
                    && (!rest[at - 1].is_ascii_uppercase() || ends_capitals())
        };
        let word;
        (word, rest) = rest.split_at(
            (1..rest.len())
                .find(|at| starts_word(*at))
                .unwrap_or(rest.len()),
        );
        Some(word)
    })
}

/// Calls `found` with each term of one identifier.
pub fn split(identifier: &[u8], mut found: impl FnMut(Term, Form)) {
    let (mut count, mut previous, mut all) = (0, 0, 0);
    for word in words(identifier) {
        let term = of_word(word);
        if word.len() > 1 && !word[0].is_ascii_digit() {
            found(term, Form::Word);
        }
        if count > 0 {
            found(joined(previous, term), Form::Compound);
        }
        (count, previous, all) = (
            count + 1,
            term,
            if count == 0 { term } else { joined(all, term) },
        );
    }
    if count > 2 {
        found(all, Form::Compound);
    }
}

/// Calls `found` with each term of `text`.
pub fn each(text: &[u8], mut found: impl FnMut(Term, Form)) {
    identifiers(text).for_each(|(_, identifier)| split(identifier, &mut found));
}

/// The one term for all the words of `name`.
pub fn of_name(name: &str) -> Term {
    identifiers(name.as_bytes())
        .flat_map(|(_, identifier)| words(identifier))
        .map(of_word)
        .reduce(joined)
        .unwrap_or(0)
}

pub fn of_word(word: &[u8]) -> Term {
    let step = |hash: u32, byte: &u8| {
        (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193)
    };
    mixed(stem(word).iter().fold(0x811c_9dc5, step))
}

pub fn joined(first: Term, second: Term) -> Term {
    mixed(first.wrapping_mul(0x85eb_ca6b).rotate_left(13) ^ second)
}

fn mixed(hash: u32) -> Term {
    (hash ^ hash >> 15).wrapping_mul(0x9e37_79b1) >> (32 - TERM_BITS)
}

/// Cuts English endings off, keeping at least three letters.
fn stem(word: &[u8]) -> &[u8] {
    #[inline(always)]
    fn cut<'a>(word: &'a [u8], endings: &[&[u8]], least: usize) -> &'a [u8] {
        let fits = |ending: &&&[u8]| {
            word.len() >= ending.len() + least
                && word
                    .iter()
                    .rev()
                    .zip(ending.iter().rev())
                    .all(|(own, wanted)| own | 0x20 == *wanted)
        };
        &word[..word.len() - endings.iter().find(fits).map_or(0, |ending| ending.len())]
    }
    if word.len() < 4 {
        return word;
    }
    let word = cut(word, &[b"ies", b"ied", b"s"], 3);
    let word = cut(
        word,
        &[b"ation", b"ating", b"ated", b"ator", b"ate", b"ion", b"er"],
        4,
    );
    let word = cut(word, &[b"ing", b"ed", b"e", b"y"], 3);
    match word {
        [_, _, .., one, other] if one == other && one.is_ascii_alphabetic() => {
            &word[..word.len() - 1]
        }
        _ => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_meet() {
        for names in [
            &[
                "parseHeaders",
                "parse_header",
                "PARSE_HEADERS",
                "parsing headers",
            ][..],
            &["HTTPServer", "http_server"],
            &["userIDs", "user_IDs"],
            &["validation", "validates", "Validator"],
            &["class", "classes"],
            &["query", "queries"],
        ] {
            assert!(
                names.iter().all(|name| of_name(name) == of_name(names[0])),
                "{names:?}"
            );
        }
        assert_ne!(of_name("header_parse"), of_name("parse_header"));
    }

    #[test]
    fn any_bytes_split_and_a_name_of_several_words_is_among_its_own_terms() {
        for seed in 0..3000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let letters = b"aAsSeing_1 .\xc3\xa9\xff";
            let text: Vec<u8> = (0..random.usize(..30))
                .map(|_| letters[random.usize(..letters.len())])
                .collect();
            for (start, identifier) in identifiers(&text) {
                assert!(text[start..].starts_with(identifier));
                let mut terms = Vec::new();
                split(identifier, |term, _| terms.push(term));
                assert!(terms.iter().all(|term| *term < 1 << TERM_BITS));
                if let Some(name) = str::from_utf8(identifier)
                    .ok()
                    .filter(|_| words(identifier).count() > 1)
                {
                    assert!(terms.contains(&of_name(name)), "seed {seed}");
                }
            }
        }
    }
}
