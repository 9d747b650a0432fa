//! Turns the captures of one query match into a named node.

use crate::extractor::{Kind, Span};
use crate::syntax::Capture;

/// A definition or a group that the query captured.
pub(super) struct Node<'a> {
    /// A group has no kind, because it is not a definition.
    pub kind: Option<Kind>,
    pub name: &'a str,
    /// This is the byte offset at which the name is written.
    pub named_at: u32,
    /// This is the scope that the node states itself, apart from the nodes around it.
    pub scope: Option<&'a str>,
    pub span: Span,
}

impl<'a> Node<'a> {
    /// Makes a node from `node_capture`, which is one of the match's `captures`. Returns `None` if
    /// the match has no `@name`.
    pub fn new(text: &'a str, node_capture: &Capture, captures: &[Capture]) -> Option<Self> {
        let kind = match node_capture.name.as_str() {
            "function" => Some(Kind::Function),
            "type" => Some(Kind::Type),
            "value" => Some(Kind::Value),
            "module" => Some(Kind::Module),
            "test" => Some(Kind::Test),
            _ => None,
        };

        let find_capture = |name: &str| captures.iter().find(|capture| capture.name == name);
        let name_capture = find_capture("name")?;
        let mut name = text_of(text, name_capture);
        let mut scope = find_capture("scope").map(|capture| text_of(text, capture));
        if name.starts_with(['"', '\'', '`']) {
            // A test's title is free text, so a `::` in it does not mark a scope.
            name = unquoted(name);
        } else if let Some((qualifier, short_name)) = name.rsplit_once("::") {
            scope = Some(qualifier);
            name = short_name;
        }

        Some(Self {
            kind,
            name,
            named_at: name_capture.start,
            scope,
            span: span_of(node_capture),
        })
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == Some(kind)
    }
}

/// Removes the quotes or angle brackets around `text`.
pub fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\'', '`', '<', '>'])
}

pub(super) fn span_of(capture: &Capture) -> Span {
    Span {
        start: capture.start,
        end: capture.end,
    }
}

pub(super) fn text_of<'a>(text: &'a str, capture: &Capture) -> &'a str {
    text.get(capture.start as usize..capture.end as usize)
        .unwrap_or_default()
}
