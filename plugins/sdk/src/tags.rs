//! An extractor's outline, from one tree-sitter query.
//!
//! Each pattern of the query captures one node as one of these:
//!
//! | Capture | Is |
//! |---|---|
//! | `@function`, `@type`, `@value`, `@module`, `@test` | a definition, with its `@name`, and its `@scope` if that does not enclose it |
//! | `@group` | no definition, but its `@name` is the scope of those inside |
//! | `@tests` | test code that is not one test |
//! | `@reference` | a name in use |
//! | `@import` | a statement or a path |
//!
//! Captures whose names start with `_` are for predicates. Of two patterns for one node, a test wins.

use crate::extractor::{Definition, Kind, Outline, Span};
use crate::syntax::Capture;
use crate::{log, syntax};

/// `import` turns the text of an `@import` into paths, as `outline.imports` wants them.
pub fn outline(language: &str, text: &str, query: &str, import: impl Fn(&str) -> Vec<String>) -> Outline {
    let matches = syntax::query(language, text, query).unwrap_or_else(|error| {
        log::write(&error);
        Vec::new()
    });
    let mut outline =
        Outline { definitions: Vec::new(), references: Vec::new(), imports: Vec::new(), tests: Vec::new() };
    let mut nodes = Vec::new();
    for captures in &matches {
        let is_part = |capture: &&Capture| matches!(&*capture.name, "name" | "scope") || capture.name.starts_with('_');
        let Some(whole) = captures.iter().find(|capture| !is_part(capture)) else { continue };
        let span = Span { start: whole.start, end: whole.end };
        match &*whole.name {
            "reference" => outline.references.push(span),
            "import" => outline.imports.extend(import(text_of(text, whole))),
            "tests" => outline.tests.push(span),
            _ => nodes.extend(Node::new(text, whole, captures)),
        }
    }
    outline.definitions = definitions(text, nodes);
    outline.tests.extend(outline.definitions.iter().filter(|each| each.kind == Kind::Test).map(|test| test.whole));
    let mut named: Vec<u32> = outline.definitions.iter().map(|each| each.named_at).collect();
    named.sort_unstable();
    outline.references.retain(|reference| named.binary_search(&reference.start).is_err());
    outline
}

/// `text` without the quotes or angle brackets around it.
pub fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\'', '`', '<', '>'])
}

struct Node<'a> {
    /// `None` for a group.
    kind: Option<Kind>,
    name: &'a str,
    named_at: u32,
    scope: Option<&'a str>,
    span: Span,
}

impl<'a> Node<'a> {
    fn new(text: &'a str, whole: &Capture, captures: &[Capture]) -> Option<Self> {
        let part = |name: &str| captures.iter().find(|capture| capture.name == name);
        let kind = match &*whole.name {
            "function" => Some(Kind::Function),
            "type" => Some(Kind::Type),
            "value" => Some(Kind::Value),
            "module" => Some(Kind::Module),
            "test" => Some(Kind::Test),
            _ => None,
        };
        let name = part("name")?;
        let written = text_of(text, name);
        Some(Self {
            kind,
            name: if written.starts_with(['"', '\'', '`']) { unquoted(written) } else { written },
            named_at: name.start,
            scope: part("scope").map(|scope| text_of(text, scope)),
            span: Span { start: whole.start, end: whole.end },
        })
    }
}

fn text_of<'a>(text: &'a str, capture: &Capture) -> &'a str {
    text.get(capture.start as usize..capture.end as usize).unwrap_or_default()
}

fn definitions(text: &str, mut nodes: Vec<Node>) -> Vec<Definition> {
    let precedence = |node: &Node| (node.kind != Some(Kind::Test), node.kind == Some(Kind::Value));
    nodes.sort_unstable_by_key(|node| (node.named_at, precedence(node)));
    nodes.dedup_by_key(|node| node.named_at);
    nodes.sort_unstable_by_key(|node| (node.span.start, u32::MAX - node.span.end, precedence(node)));
    nodes.dedup_by(|later, earlier| earlier.kind == Some(Kind::Test) && later.span.start == earlier.span.start);

    let (mut enclosing, mut definitions) = (Vec::<&Node>::new(), Vec::new());
    for node in &nodes {
        enclosing.retain(|outer| outer.span.end > node.span.start && outer.kind != Some(Kind::Value));
        let is_local = enclosing.iter().any(|outer| matches!(outer.kind, Some(Kind::Function | Kind::Test)));
        if let Some(kind) = node.kind.filter(|kind| !(is_local && *kind == Kind::Value)) {
            let scope: Vec<&str> = enclosing.iter().map(|outer| outer.name).chain(node.scope).collect();
            definitions.push(Definition {
                name: node.name.to_owned(),
                scope: scope.join("."),
                kind,
                whole: Span { start: with_heading(text, node.span.start), end: node.span.end },
                named_at: node.named_at,
            });
        }
        enclosing.push(node);
    }
    definitions
}

/// Where the comments, attributes and decorators directly above `start` begin.
fn with_heading(text: &str, start: u32) -> u32 {
    let above = text.get(..start as usize).and_then(|above| Some(&above[..=above.rfind('\n')?])).unwrap_or_default();
    let is_heading = |line: &&str| {
        let line = line.trim_start();
        ["//", "/*", "*", "# ", "#[", "#\n", "#\r", "@"].iter().any(|mark| line.starts_with(mark))
    };
    let heading: usize = above.split_inclusive('\n').rev().take_while(is_heading).map(str::len).sum();
    if heading == 0 { start } else { (above.len() - heading) as u32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_is_the_marked_lines_directly_above() {
        let text = "// Far.\n\n  // Near.\n  @cached\n  pub fn é() {}";
        assert_eq!(&text[with_heading(text, text.find("fn").unwrap() as u32) as usize..][..10], "  // Near.");
        for start in 0..text.len() as u32 + 2 {
            assert!(with_heading(text, start) <= start);
        }
    }
}
