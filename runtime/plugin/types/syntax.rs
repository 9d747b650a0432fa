//! What a plugin gets back when it runs a query with one of the host's grammars.

/// One `@name` of a tree-sitter query, with the byte range of the source that it matched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Capture {
    pub name: String,
    pub start: u32,
    pub end: u32,
}
