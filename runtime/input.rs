//! Files as people save them: any usual encoding and line end, within a size limit.

use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

/// For every text file that a user writes.
pub const LARGEST_TEXT: usize = 1 << 20;

/// Reads no further than `limit` bytes, so an endless file is refused as quickly as a large one.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        Err(io::Error::other(too_large(limit)))
    } else {
        Ok(bytes)
    }
}

pub fn too_large(limit: usize) -> String {
    format!("it is over the limit of {} MiB", limit >> 20)
}

/// The error completes "cannot use FILE: ".
pub fn read_text(path: &Path) -> Result<String, String> {
    decode(&read(path, LARGEST_TEXT).map_err(|error| error.to_string())?)
}

/// UTF-8 or UTF-16, with or without a byte order mark. Every line ends in `\n` afterwards.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > LARGEST_TEXT {
        return Err(too_large(LARGEST_TEXT));
    }
    decode_any_size(bytes)
}

pub fn decode_any_size(bytes: &[u8]) -> Result<String, String> {
    let (text, fault) = decode_leniently(bytes);
    match fault {
        Some(line) => Err(format!("line {line}: it is neither UTF-8 nor UTF-16 text")),
        None => Ok(text),
    }
}

/// As [`decode`], with a mark in place of what is not text. Also gives the first such line.
pub fn decode_leniently(bytes: &[u8]) -> (String, Option<usize>) {
    let (text, whole) = match utf16_order(bytes) {
        Some(unit) => {
            let (pairs, odd) = bytes.as_chunks();
            let units: Vec<u16> = pairs
                .iter()
                .map(|pair| unit(*pair))
                .chain(odd.first().map(|_| 0))
                .collect();
            (
                String::from_utf16_lossy(&units),
                String::from_utf16(&units).is_ok(),
            )
        }
        None => (
            String::from_utf8_lossy(bytes).into_owned(),
            str::from_utf8(bytes).is_ok(),
        ),
    };
    let text = text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let fault = text.find(|c| c == '\0' || (!whole && c == char::REPLACEMENT_CHARACTER));
    let line = fault.map(|at| line_at(&text, at));
    (text.replace('\0', "\u{fffd}"), line)
}

/// Without a mark, the zero bytes of the first characters tell.
fn utf16_order(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

fn line_at(text: &str, position: usize) -> usize {
    text.bytes()
        .take(position)
        .filter(|byte| *byte == b'\n')
        .count()
        + 1
}

/// The one of `known` that `word` most likely misspells.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |word: &str| word.to_lowercase().replace('-', "_");
    let scored = known.into_iter().map(|name| {
        (
            strsim::damerau_levenshtein(&plain(word), &plain(name)),
            name,
        )
    });
    scored
        .filter(|(distance, name)| *distance <= 2 && *distance * 3 <= name.len())
        .min()
        .map(|(_, name)| name)
}

/// A parsed TOML file. Its errors give a line's number and never the line, which may hold a credential.
pub struct Toml<'a> {
    text: &'a str,
    table: Spanned<DeTable<'a>>,
}

impl<'a> Toml<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        Ok(Self {
            text,
            table: DeTable::parse(text).map_err(|error| explain(text, &error, &[]))?,
        })
    }

    /// Refuses a file that says that it has another version than `own`.
    pub fn check_version(&self, own: u32) -> Result<(), String> {
        match self
            .table
            .get_ref()
            .get("version")
            .and_then(|version| version.get_ref().as_integer())
        {
            Some(version) if version.as_str() != own.to_string() => Err(format!(
                "it has version {}, and this Patchproof reads version {own}",
                version.as_str()
            )),
            _ => Ok(()),
        }
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, String> {
        self.read_without(&[])
    }

    /// For a file of which another type reads the `keys`.
    pub fn read_without<T: DeserializeOwned>(&self, keys: &[&str]) -> Result<T, String> {
        let mut table = self.table.clone();
        keys.iter()
            .for_each(|key| drop(table.get_mut().remove(*key)));
        T::deserialize(Deserializer::from(table)).map_err(|error| explain(self.text, &error, keys))
    }
}

fn explain(text: &str, error: &toml::de::Error, more_keys: &[&str]) -> String {
    let (line, message) = (
        line_at(text, error.span().map_or(0, |span| span.start)),
        error.message(),
    );
    let Some((unknown, expected)) = message
        .split_once(", expected ")
        .filter(|_| message.starts_with("unknown "))
    else {
        return format!("line {line}: {message}");
    };
    let known: Vec<&str> = expected
        .split('`')
        .skip(1)
        .step_by(2)
        .chain(more_keys.iter().copied())
        .collect();
    match nearest(
        unknown.split('`').nth(1).unwrap_or_default(),
        known.iter().copied(),
    ) {
        Some(meant) => format!("line {line}: {unknown}; did you mean `{meant}`?"),
        None => format!(
            "line {line}: {unknown}, expected one of `{}`",
            known.join("`, `")
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_save_a_text_gives_it_back_and_damage_is_never_silent() {
        for seed in 0..3000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let pieces = ["a = 1", "\n", "é", "日本", "😀", " ", "\u{fffd}"];
            let text: String = ["# "]
                .into_iter()
                .chain((0..8).map(|_| pieces[random.usize(..7)]))
                .collect();
            let saved = ["", "\u{feff}"][random.usize(..2)].to_owned()
                + &text.replace('\n', ["\n", "\r\n", "\r"][random.usize(..3)]);
            let mut bytes: Vec<u8> = match random.u8(..3) {
                0 => saved.into_bytes(),
                1 => saved.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                _ => saved.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            };
            assert_eq!(decode(&bytes).as_ref(), Ok(&text), "seed {seed}");
            bytes.push(0xe9);
            assert!(
                decode(&bytes).unwrap_err().starts_with("line "),
                "seed {seed}"
            );
        }
        assert_eq!(
            decode(b"a\r\nb\r\nca\xe9").unwrap_err(),
            "line 3: it is neither UTF-8 nor UTF-16 text"
        );
    }
}
