//! Converts a file between the form that git stores and the form that it checks out.
//!
//! Only what the repository's attributes ask for is done. The user's `core.autocrlf` is not, so that
//! a tree gives the same files on every machine.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use git2::Oid;
use regex::bytes::{NoExpand, Regex};

use crate::input::crlf_to_lf;

/// How one file differs in a working tree from its blob. The default is not at all.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Conversion {
    /// Whether `$Id$` gets the blob's id, as the attribute `ident` asks.
    pub(super) expands_id: bool,
    pub(super) line_ends: LineEnds,
    /// This is the attribute `working-tree-encoding`, in capitals.
    pub(super) encoding: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum LineEnds {
    #[default]
    AsStored,
    /// This is `eol=crlf`.
    Crlf,
    /// This is `text=auto eol=crlf`, which spares binary files and blobs that hold a CR.
    CrlfIfText,
}

impl Conversion {
    /// Whether the file is checked out exactly as it is stored.
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }

    /// Converts the `contents` of `blob` as `git checkout` does.
    pub fn check_out(&self, blob: Oid, mut contents: Vec<u8>) -> Vec<u8> {
        if self.expands_id {
            contents = replace_ids(&contents, &format!("$Id: {blob} $"));
        }
        if self.converts_line_ends_of(&contents) {
            contents = lf_to_crlf(&contents);
        }
        let encoded = self
            .encoding
            .as_ref()
            .and_then(|name| encode(&contents, name));
        encoded.unwrap_or(contents)
    }

    /// Converts a file's `contents` as `git add` does. `old_blob` is what git stored for it before.
    pub fn check_in(&self, old_blob: &[u8], contents: Vec<u8>) -> Vec<u8> {
        let decoded = self
            .encoding
            .as_ref()
            .and_then(|name| decode(&contents, name));
        let mut contents = decoded.unwrap_or(contents);

        if self.converts_line_ends_of(old_blob) {
            let with_lf = crlf_to_lf(&contents);
            if self.converts_line_ends_of(&with_lf) {
                contents = with_lf;
            }
        }
        if self.expands_id {
            contents = replace_ids(&contents, "$Id$");
        }
        contents
    }

    fn converts_line_ends_of(&self, stored: &[u8]) -> bool {
        match self.line_ends {
            LineEnds::AsStored => false,
            LineEnds::Crlf => true,
            LineEnds::CrlfIfText => !stored.contains(&b'\r') && !is_binary(stored),
        }
    }
}

/// Git takes a file for binary if it has a NUL, or over one control character to 128 other bytes.
fn is_binary(contents: &[u8]) -> bool {
    let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\x08\t\n\x0c\x1b".contains(byte);
    let control_count = contents.iter().filter(is_control).count();
    contents.contains(&0) || control_count > (contents.len() - control_count) / 128
}

fn lf_to_crlf(contents: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(contents.len());
    for &byte in contents {
        if byte == b'\n' && converted.last() != Some(&b'\r') {
            converted.push(b'\r');
        }
        converted.push(byte);
    }
    converted
}

fn replace_ids(contents: &[u8], replacement: &str) -> Vec<u8> {
    #[allow(clippy::expect_used, reason = "the pattern is a literal")]
    static ID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$Id(: [0-9a-f]+ )?\$").expect("a valid pattern"));
    ID.replace_all(contents, NoExpand(replacement.as_bytes()))
        .into_owned()
}

/// Returns the encoding that git knows as `name`, and whether its files have a byte order mark.
fn find_encoding(name: &str) -> Option<(&'static Encoding, bool)> {
    let label = name.trim_end_matches("-BOM");
    let has_mark = label != name || name == "UTF-16";
    Some((Encoding::for_label(label.as_bytes())?, has_mark))
}

/// Returns `None` if the file cannot be encoded, in which case git also leaves it as it is.
fn encode(contents: &[u8], name: &str) -> Option<Vec<u8>> {
    let (encoding, has_mark) = find_encoding(name)?;
    let text = str::from_utf8(contents).ok()?;
    let mark = (has_mark && !text.is_empty()).then_some(0xfeff);
    let units = mark.into_iter().chain(text.encode_utf16());

    // encoding_rs reads UTF-16, but does not write it.
    if encoding == UTF_16LE {
        return Some(units.flat_map(u16::to_le_bytes).collect());
    }
    if encoding == UTF_16BE {
        return Some(units.flat_map(u16::to_be_bytes).collect());
    }
    let (bytes, _, has_errors) = encoding.encode(text);
    (!has_errors).then(|| bytes.into_owned())
}

fn decode(contents: &[u8], name: &str) -> Option<Vec<u8>> {
    let (encoding, _) = find_encoding(name)?;
    let (text, _, has_errors) = encoding.decode(contents);
    (!has_errors).then(|| text.into_owned().into_bytes())
}
