//! What the host exchanges with an extractor, the kind of plugin that outlines source files.

/// A source file to outline. Its path is withheld, because one cached outline serves every file
/// with the same text and extension.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// The extension has no leading dot.
    pub extension: String,
    pub text: String,
}

/// A range of bytes in [`Source::text`]. It comes from a plugin, so it may be out of bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// The kind of thing that a [`Definition`] defines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It is a function, a method or a macro.
    Function,
    /// It is a class, struct, interface, trait, enum or alias.
    Type,
    /// It is a constant or a variable outside every function.
    Value,
    Module,
    Test,
}

/// A named item that a source file defines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    /// The names of the enclosing items, outermost first and joined by `.`. It is empty at the top
    /// level.
    pub scope: String,
    pub kind: Kind,
    /// This covers the whole item, including the comments and attributes above it.
    pub whole: Span,
    /// The byte offset at which the name is written. That line is shown as the item's signature.
    pub named_at: u32,
}

/// Everything that an extractor found in one source file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outline {
    pub definitions: Vec<Definition>,
    /// These are the names that the code calls, or uses as a member or a type.
    pub references: Vec<Span>,
    /// These are the files or folders that the code may import. `wit/context.wit` gives their form.
    pub imports: Vec<String>,
    /// These ranges are test code even outside a test file, such as a module that only tests
    /// compile.
    pub tests: Vec<Span>,
}

/// One line about the project for the model's briefing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fact {
    /// The topic is a short heading, such as "frameworks" or "entry points".
    pub topic: String,
    pub text: String,
}
