//! Decoding text that was saved as UTF-8 or UTF-16, with or without a byte order mark.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::size_limit::{MAX_TEXT_BYTES, too_large_message};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Decodes a text file, and turns every kind of line ending into `\n`.
///
/// It fails if the file is over the size limit for text, or holds anything that is not text.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(too_large_message(MAX_TEXT_BYTES));
    }
    decode_any_size(bytes)
}

/// Works like [`decode`], but has no size limit.
pub fn decode_any_size(bytes: &[u8]) -> Result<String, String> {
    let (text, first_invalid_line) = decode_leniently(bytes);
    match first_invalid_line {
        Some(line) => Err(format!("line {line}: it is neither UTF-8 nor UTF-16 text")),
        None => Ok(text),
    }
}

/// Works like [`decode_any_size`], but puts U+FFFD in place of invalid bytes and NUL characters.
///
/// It returns the text and the number of the first line that needed such a replacement.
pub fn decode_leniently(bytes: &[u8]) -> (String, Option<usize>) {
    // A byte order mark overrides the default encoding.
    let (decoded, _, has_invalid_bytes) = default_encoding(bytes).decode(bytes);

    // The decoder removes one mark, but a file that was converted may start with several.
    let text = decoded
        .trim_start_matches(BYTE_ORDER_MARK)
        .replace("\r\n", "\n")
        .replace('\r', "\n");

    // In a file that decoded without errors, a U+FFFD is one that its author wrote.
    let is_invalid = |c| c == '\0' || (has_invalid_bytes && c == char::REPLACEMENT_CHARACTER);
    let first_invalid_line = text
        .find(is_invalid)
        .map(|offset| line_number_at(&text, offset));
    (text.replace('\0', "\u{fffd}"), first_invalid_line)
}

/// Converts UTF-16 to UTF-8, and drops a byte order mark. All other bytes stay as they are, because
/// a patch holds lines in the encoding and with the line ends of each file that it changes.
pub fn to_utf8_keeping_line_ends(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((default_encoding(bytes), 0));
    let bytes = &bytes[mark_length..];
    if encoding == UTF_8 {
        return bytes.into();
    }
    let (text, _) = encoding.decode_with_bom_removal(bytes);
    text.into_owned().into_bytes().into()
}

/// Replaces each CRLF with LF.
pub fn crlf_to_lf(bytes: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => converted.extend(text.iter().chain(b"\n")),
            None => converted.extend(line),
        }
    }
    converted
}

/// Chooses the encoding for a file without a byte order mark. It is UTF-8, unless the file starts
/// with two ASCII characters in UTF-16, where every other byte is zero.
fn default_encoding(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ => UTF_8,
    }
}

/// Returns the number, counted from 1, of the line that holds the byte at `offset`.
pub(super) fn line_number_at(text: &str, offset: usize) -> usize {
    let earlier_bytes = text.bytes().take(offset);
    earlier_bytes.filter(|byte| *byte == b'\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16_le(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    fn utf16_be(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    }

    /// Returns `text` in every combination of encoding, byte order mark and line ending.
    fn every_way_to_save(text: &str) -> Vec<Vec<u8>> {
        let mut files = Vec::new();
        for mark in ["", "\u{feff}"] {
            for line_ending in ["\n", "\r\n", "\r"] {
                let contents = format!("{mark}{}", text.replace('\n', line_ending));
                files.push(utf16_le(&contents));
                files.push(utf16_be(&contents));
                files.push(contents.into_bytes());
            }
        }
        files
    }

    #[test]
    fn every_way_to_save_a_text_gives_it_back_and_damage_is_never_silent() {
        let pieces = ["a = 1", "\n", "é", "日本", "😀", " ", "\u{fffd}"];
        for seed in 0..3000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut text = String::from("# ");
            for _ in 0..8 {
                text += pieces[random.usize(..pieces.len())];
            }

            for mut bytes in every_way_to_save(&text) {
                assert_eq!(decode(&bytes).as_ref(), Ok(&text), "seed {seed}");

                bytes.push(0xe9);
                let error = decode(&bytes).unwrap_err();
                assert!(error.starts_with("line "), "seed {seed}");
            }
        }
    }

    #[test]
    fn a_byte_order_mark_decides_the_encoding_and_is_dropped() {
        for text in ["\u{feff}日本", "\u{feff}\u{feff}日本"] {
            for bytes in [text.into(), utf16_le(text), utf16_be(text)] {
                assert_eq!(decode(&bytes).unwrap(), "日本", "{bytes:?}");
            }
        }
    }

    #[test]
    fn what_is_not_text_is_replaced_and_its_line_is_named() {
        let cases: [(&[u8], &str, usize); 5] = [
            (b"a\r\nb\r\nca\xe9", "a\nb\nca\u{fffd}", 3),
            (b"Title\n\ncaf\xe9", "Title\n\ncaf\u{fffd}", 3),
            (b"ab\nc\0", "ab\nc\u{fffd}", 2),
            // These two are UTF-16, with half a code unit and with half a surrogate pair.
            (b"a\0\n\0b", "a\n\u{fffd}", 2),
            (b"\xff\xfe\x00\xd8a\0", "\u{fffd}a", 1),
        ];
        for (bytes, text, line) in cases {
            assert_eq!(decode_leniently(bytes), (text.to_owned(), Some(line)));
            assert_eq!(
                decode(bytes).unwrap_err(),
                format!("line {line}: it is neither UTF-8 nor UTF-16 text")
            );
        }
    }

    #[test]
    fn one_byte_over_the_limit_is_refused() {
        let bytes = vec![b'#'; MAX_TEXT_BYTES + 1];
        assert_eq!(decode(&bytes).unwrap_err(), "it is over the limit of 1 MiB");
        assert!(decode(&bytes[1..]).is_ok());
        assert!(decode_any_size(&bytes).is_ok());
    }
}
