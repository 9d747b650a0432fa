//! Turns captured nodes into definitions, working out each one's scope from how they nest.

use std::cmp::Reverse;

use super::heading::start_with_heading;
use super::node::Node;
use crate::extractor::{Definition, Kind, Span};

/// Only this many of the innermost enclosing nodes count towards a definition's scope.
const MAX_SCOPE_DEPTH: usize = 6;

/// Returns the definitions among `nodes`, in source order.
pub(super) fn build_definitions(text: &str, mut nodes: Vec<Node>) -> Vec<Definition> {
    sort_and_deduplicate(&mut nodes);

    let mut definitions = Vec::new();
    let mut ancestors: Vec<&Node> = Vec::new();
    // The text up to this offset belongs to earlier nodes, so it cannot be the next one's heading.
    let mut claimed_until = 0;
    for node in &nodes {
        while let Some(closed) = ancestors.pop_if(|last| last.span.end <= node.span.start) {
            claimed_until = claimed_until.max(closed.span.end);
        }

        if let Some(kind) = node.kind
            && !is_local_variable(node, &ancestors)
            && !repeats_its_parent(node, &ancestors)
        {
            let scope: Vec<&str> = scope_nodes(&ancestors)
                .map(|ancestor| ancestor.name)
                .chain(node.scope)
                .collect();
            definitions.push(Definition {
                name: node.name.to_owned(),
                scope: scope.join("."),
                kind,
                whole: Span {
                    start: start_with_heading(text, claimed_until, node.span.start),
                    end: node.span.end,
                },
                named_at: node.named_at,
            });
        }

        claimed_until = claimed_until.max(node.span.start);
        ancestors.push(node);
    }
    definitions
}

/// Keeps one node where several patterns matched the same code, and puts each node before the
/// nodes that it contains.
fn sort_and_deduplicate(nodes: &mut Vec<Node>) {
    nodes.sort_unstable_by_key(|node| (node.named_at, rank(node)));
    nodes.dedup_by_key(|node| node.named_at);

    nodes.sort_unstable_by_key(|node| (node.span.start, Reverse(node.span.end), rank(node)));
    // A C++ `TEST(Suite, Name)` also matches as a function named `TEST`.
    nodes.dedup_by(|later, earlier| {
        earlier.is(Kind::Test) && later.span.start == earlier.span.start
    });
}

/// Ranks the matches for the same code, and the lowest rank wins. A test also matches as a
/// function, and a function that is assigned to a variable also matches as a value.
fn rank(node: &Node) -> u8 {
    match node.kind {
        Some(Kind::Test) => 0,
        Some(Kind::Value) => 2,
        _ => 1,
    }
}

/// Iterates over the ancestors whose names make up a scope, outermost first.
fn scope_nodes<'a>(ancestors: &[&'a Node<'a>]) -> impl Iterator<Item = &'a Node<'a>> {
    let innermost = &ancestors[ancestors.len().saturating_sub(MAX_SCOPE_DEPTH)..];
    innermost
        .iter()
        .copied()
        .filter(|ancestor| !ancestor.is(Kind::Value))
}

fn is_local_variable(node: &Node, ancestors: &[&Node]) -> bool {
    node.is(Kind::Value)
        && scope_nodes(ancestors)
            .any(|ancestor| ancestor.is(Kind::Function) || ancestor.is(Kind::Test))
}

/// Recognises the inner name in `typedef struct node {...} node`, which defines only one type.
fn repeats_its_parent(node: &Node, ancestors: &[&Node]) -> bool {
    let Some(parent) = ancestors.last() else {
        return false;
    };
    parent.name == node.name && parent.kind == node.kind && parent.named_at > node.named_at
}
