//! Builds an extractor's outline of a source file from one tree-sitter query.
//!
//! Each pattern of the query captures one node under one of these names:
//!
//! | Capture | The node is |
//! |---|---|
//! | `@function`, `@type`, `@value`, `@module`, `@test` | a definition of that kind. |
//! | `@group` | not a definition, but its name is the scope of the definitions inside it. |
//! | `@local` | code whose variables are not definitions, such as an anonymous function. |
//! | `@tests` | test code, even in a file that is not a test file. |
//! | `@reference` | a use of a name. |
//! | `@import` | an import statement, or the path in one. |
//!
//! A pattern for a definition or a group must also capture its name as `@name`. If a definition is
//! written outside its parent, as a Go method is, capture the parent's name as `@scope`.
//!
//! Captures whose names start with `_` are ignored, so you can use them in predicates. If two
//! patterns match the same node and one of them is a `@test`, that one wins.

mod definitions;
mod heading;
mod node;

use crate::extractor::{Kind, Outline, Span};
use crate::syntax::Capture;
use crate::{log, syntax};
use definitions::build_definitions;
use node::{Node, span_of, text_of};

pub use node::unquoted;

/// Runs `query` on `text` and returns the file's outline.
///
/// `import_paths` turns the text of an `@import` capture into paths of the form that
/// [`Outline::imports`] describes. If the host cannot run the query, the error is logged and the
/// outline is empty.
pub fn outline(
    language: &str,
    text: &str,
    query: &str,
    import_paths: impl Fn(&str) -> Vec<String>,
) -> Outline {
    let matches = syntax::query(language, text, query).unwrap_or_else(|error| {
        log::write(&error);
        Vec::new()
    });

    let mut references = Vec::new();
    let mut imports = Vec::new();
    let mut local_spans = Vec::new();
    let mut tests = Vec::new();
    let mut nodes = Vec::new();
    for captures in &matches {
        let Some(capture) = captures.iter().find(|capture| is_node_capture(capture)) else {
            continue;
        };
        match capture.name.as_str() {
            "reference" => references.push(span_of(capture)),
            "import" => imports.extend(import_paths(text_of(text, capture))),
            "local" => local_spans.push(span_of(capture)),
            "tests" => tests.push(span_of(capture)),
            _ => nodes.extend(Node::new(text, capture, captures)),
        }
    }

    remove_local_values(&mut nodes, local_spans);
    let definitions = build_definitions(text, nodes);

    // The name in a definition can match a `@reference` pattern too, but it is not a use.
    let mut name_offsets: Vec<u32> = definitions
        .iter()
        .map(|definition| definition.named_at)
        .collect();
    name_offsets.sort_unstable();
    references.retain(|reference| name_offsets.binary_search(&reference.start).is_err());

    Outline {
        definitions,
        references,
        imports,
        tests,
    }
}

/// Tells the capture of a pattern's whole node from the captures of that node's parts.
fn is_node_capture(capture: &Capture) -> bool {
    let name = capture.name.as_str();
    name != "name" && name != "scope" && !name.starts_with('_')
}

/// Removes the values that are declared inside a `@local` capture.
fn remove_local_values(nodes: &mut Vec<Node>, mut local_spans: Vec<Span>) {
    // The spans arrive in source order. Once the nested ones are gone, a binary search finds the
    // only span that can contain an offset.
    local_spans.dedup_by(|inner, outer| outer.start <= inner.start && inner.end <= outer.end);
    let is_local = |offset: u32| {
        let started_count = local_spans.partition_point(|span| span.start <= offset);
        let latest_span = local_spans[..started_count].last();
        latest_span.is_some_and(|span| offset < span.end)
    };

    nodes.retain(|node| !(node.is(Kind::Value) && is_local(node.named_at)));
}
