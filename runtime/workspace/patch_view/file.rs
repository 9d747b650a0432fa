//! One file of a patch. The REST API sends these types, and their doc comments describe them there.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Default, PartialEq, Serialize, ToSchema)]
pub struct ChangedFile {
    /// Null for an added file. A byte that is not UTF-8 is written as ‹0xE9›
    pub old_path: Option<String>,
    /// Null for a deleted file
    pub new_path: Option<String>,
    /// As git writes it: 100644, 100755 for an executable, 120000 for a link, 160000 for a submodule
    pub old_mode: Option<String>,
    pub new_mode: Option<String>,
    /// Whether the contents are binary, so that there are no lines
    pub is_binary: bool,
    #[schema(inline)]
    pub lines: Vec<DiffLine>,
    // This is the abbreviated id of the contents of an added or a deleted file.
    #[serde(skip)]
    pub(super) blob_id: String,
}

#[derive(PartialEq, Serialize, ToSchema)]
pub struct DiffLine {
    /// `+`, `-` or a space; `@` for a hunk's header; a backslash for a missing last line end
    pub marker: char,
    pub old_number: Option<usize>,
    pub new_number: Option<usize>,
    pub text: String,
}
