//! A file as the index describes it.

use std::path::Path;

use super::extractors::ExtractorId;
use super::keys::object_key;
use super::outline::Outline;
use super::roles::Role;
use crate::store::RecordKey;
use crate::workspace::Oid;

/// A file whose terms are in the index, and which can therefore be ranked and searched.
#[derive(Clone, Copy)]
pub struct IndexedFile<'a> {
    /// The path from the repository's root.
    pub path: &'a str,
    pub role: Role,
    /// The extractor that can outline the file, if there is one. Two files with the same extractor
    /// count as being in the same language.
    pub extractor: Option<ExtractorId>,
    pub(super) blob: Oid,
}

impl IndexedFile<'_> {
    /// Returns the key for what is derived from the file's contents alone.
    pub fn cache_key(&self) -> RecordKey {
        object_key(self.blob)
    }

    /// Returns the extension without its dot, or an empty string if there is none.
    pub fn extension(&self) -> &str {
        Path::new(self.path)
            .extension()
            .and_then(|extension| extension.to_str())
            .unwrap_or_default()
    }
}

/// A file's text together with its outline.
pub struct Document {
    pub text: String,
    /// This is empty if the file has no extractor, or if its extractor failed.
    pub outline: Outline,
}

impl Document {
    pub fn lines(&self) -> Vec<&str> {
        self.text.lines().collect()
    }
}
