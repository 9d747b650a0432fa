//! Finds where the tests in a source file are written, for a runner's `classify`.
//!
//! You supply one tree-sitter query. Each of its patterns captures one node under one of the names
//! below, and may also capture that node's name as `@name`.
//!
//! | Capture | The node is |
//! |---|---|
//! | `@test` | a test. Tests nested inside it are not listed. |
//! | `@group` | a class or a suite. Its name is put in front of the names of its tests. |
//! | `@wrapper` | a node that ends with a test and belongs to it, such as one with decorators. |
//!
//! Captures whose names start with `_` are ignored, so you can use them in predicates.

use std::cmp::Reverse;

use crate::runner::Definition;
use crate::syntax::Capture;
use crate::{log, syntax};

/// A wrapper may end this far past its test, which leaves room for a semicolon.
const MAX_WRAPPER_SUFFIX_BYTES: u32 = 1;

#[derive(PartialEq)]
enum NodeKind {
    Test,
    Group,
    Wrapper,
    Other,
}

/// A syntax node that the query captured, with its byte range in the source.
struct Node<'a> {
    kind: NodeKind,
    name: &'a str,
    start: u32,
    end: u32,
}

/// Returns the tests that `query` finds in `source`, in the order in which they are written.
///
/// A test's name is made of the names of the groups around it, followed by its `@name`, joined
/// with `separator`. If the host cannot run the query, the error is logged and no test is found.
pub fn tests(language: &str, source: &str, query: &str, separator: &str) -> Vec<Definition> {
    let matches = syntax::query(language, source, query).unwrap_or_else(|error| {
        log::write(&error);
        Vec::new()
    });
    tests_in_matches(source, &matches, separator)
}

fn tests_in_matches(source: &str, matches: &[Vec<Capture>], separator: &str) -> Vec<Definition> {
    let mut nodes: Vec<Node> = matches
        .iter()
        .filter_map(|captures| node_from_captures(source, captures))
        .collect();
    // In this order, each node comes before the nodes that it contains. A wrapper that adds nothing,
    // such as a statement without a semicolon, comes after its test and is dropped.
    nodes.sort_by_key(|node| {
        let is_wrapper = node.kind == NodeKind::Wrapper;
        (node.start, Reverse(node.end), is_wrapper)
    });
    nodes.dedup_by_key(|node| (node.start, node.end));

    let mut tests = Vec::new();
    let mut ancestors: Vec<&Node> = Vec::new();
    for node in &nodes {
        ancestors.retain(|ancestor| ancestor.end > node.start);
        if is_outermost_test(node, &ancestors) {
            tests.push(define_test(source, node, &ancestors, separator));
        }
        ancestors.push(node);
    }
    tests
}

fn is_outermost_test(node: &Node, ancestors: &[&Node]) -> bool {
    let is_test = |node: &Node| node.kind == NodeKind::Test;
    is_test(node) && !ancestors.iter().any(|ancestor| is_test(ancestor))
}

fn define_test(source: &str, test: &Node, ancestors: &[&Node], separator: &str) -> Definition {
    let mut names: Vec<&str> = ancestors
        .iter()
        .filter(|ancestor| ancestor.kind == NodeKind::Group)
        .map(|group| group.name)
        .collect();
    names.push(test.name);

    let whole_test = match ancestors.last() {
        Some(parent) if is_wrapper_of(parent, test) => parent,
        _ => test,
    };
    // The blank lines above belong to the test, so that removing the test leaves no gap.
    let start = match source.get(..whole_test.start as usize) {
        Some(text_above) => text_above.trim_end().len() as u32,
        None => whole_test.start,
    };

    Definition {
        name: names.join(separator),
        start,
        end: whole_test.end,
    }
}

fn is_wrapper_of(parent: &Node, test: &Node) -> bool {
    parent.kind == NodeKind::Wrapper && parent.end - test.end <= MAX_WRAPPER_SUFFIX_BYTES
}

/// Makes a node from the captures of one match.
fn node_from_captures<'a>(source: &'a str, captures: &[Capture]) -> Option<Node<'a>> {
    let node_capture = captures
        .iter()
        .find(|capture| capture.name != "name" && !capture.name.starts_with('_'))?;
    let kind = match node_capture.name.as_str() {
        "test" => NodeKind::Test,
        "group" => NodeKind::Group,
        "wrapper" => NodeKind::Wrapper,
        _ => NodeKind::Other,
    };

    let name_capture = captures.iter().find(|capture| capture.name == "name");
    let name = name_capture
        .and_then(|capture| source.get(capture.start as usize..capture.end as usize))
        .unwrap_or_default();

    Some(Node {
        kind,
        name: strip_quotes(name),
        start: node_capture.start,
        end: node_capture.end,
    })
}

/// Removes one pair of matching quotes, for frameworks that name a test with a string literal.
fn strip_quotes(name: &str) -> &str {
    ['"', '\'', '`']
        .into_iter()
        .find_map(|quote| name.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(name)
}

#[cfg(test)]
mod unit_tests {
    use super::*;

    fn capture(name: &str, start: u32, end: u32) -> Capture {
        let name = name.into();
        Capture { name, start, end }
    }

    #[test]
    fn a_test_is_found_with_or_without_a_semicolon() {
        let source = "group(a, it(b); it(c))";
        let matches = [
            vec![capture("wrapper", 0, 22)],
            vec![capture("group", 0, 22), capture("name", 6, 7)],
            vec![capture("wrapper", 9, 15)],
            vec![capture("test", 9, 14), capture("name", 12, 13)],
            vec![capture("wrapper", 16, 21)],
            vec![capture("test", 16, 21), capture("name", 19, 20)],
        ];

        let found = tests_in_matches(source, &matches, " > ");

        let ends = found.iter().map(|test| (test.name.as_str(), test.end));
        assert_eq!(Vec::from_iter(ends), [("a > b", 15), ("a > c", 21)]);
    }
}
