//! Defines what a reader of versions takes and returns.

/// The versions that a file or a value allows, in the notation of `recipes.wit`, the preferred
/// first. An error says why one could not be read. The list is empty if nothing is asked for.
pub type Versions = Vec<Result<String, String>>;

/// Reads the text of a file, or one value in it.
pub type Reader = fn(&str) -> Versions;
