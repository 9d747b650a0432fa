//! Finds where tests are written, with one tree-sitter query.
//!
//! Each pattern of the query captures one node as one of these, and may capture its `@name`:
//!
//! | Capture | Is |
//! |---|---|
//! | `@test` | a test. Tests inside it are not listed |
//! | `@group` | a class or a suite, whose name goes before its tests' |
//! | `@wrapper` | a node that ends with a test and belongs to it, such as its decorators |
//!
//! Captures whose names start with `_` are for predicates.

use crate::runner::Definition;
use crate::{log, syntax};

struct Node<'a> {
    kind: String,
    name: &'a str,
    start: u32,
    end: u32,
}

/// The tests in `source`, each named by its groups and itself with `separator` between.
pub fn tests(language: &str, source: &str, query: &str, separator: &str) -> Vec<Definition> {
    let matches = syntax::query(language, source, query).unwrap_or_else(|error| {
        log::write(&error);
        Vec::new()
    });
    let mut nodes: Vec<Node> = matches
        .iter()
        .filter_map(|captures| node(source, captures))
        .collect();
    nodes.sort_by_key(|node| (node.start, u32::MAX - node.end));
    nodes.dedup_by_key(|node| (node.start, node.end));

    let (mut enclosing, mut tests) = (Vec::<&Node>::new(), Vec::new());
    for node in &nodes {
        enclosing.retain(|outer| outer.end > node.start);
        if node.kind == "test" && enclosing.iter().all(|outer| outer.kind != "test") {
            let groups = enclosing.iter().filter(|outer| outer.kind == "group");
            let names: Vec<&str> = groups.chain([&node]).map(|node| node.name).collect();
            let wrapper = enclosing
                .last()
                .filter(|outer| outer.kind == "wrapper" && outer.end - node.end <= 1);
            let whole = wrapper.copied().unwrap_or(node);
            // The blank lines above belong to the test, so cutting it leaves no gap.
            let start = source
                .get(..whole.start as usize)
                .map_or(whole.start, |above| above.trim_end().len() as u32);
            tests.push(Definition {
                name: names.join(separator),
                start,
                end: whole.end,
            });
        }
        enclosing.push(node);
    }
    tests
}

fn node<'a>(source: &'a str, captures: &[syntax::Capture]) -> Option<Node<'a>> {
    let whole = captures
        .iter()
        .find(|capture| capture.name != "name" && !capture.name.starts_with('_'))?;
    let name = captures.iter().find(|capture| capture.name == "name");
    let name = name
        .and_then(|name| source.get(name.start as usize..name.end as usize))
        .unwrap_or_default();
    let unquoted = ['"', '\'', '`']
        .iter()
        .find_map(|quote| name.strip_prefix(*quote)?.strip_suffix(*quote));
    Some(Node {
        kind: whole.name.clone(),
        name: unquoted.unwrap_or(name),
        start: whole.start,
        end: whole.end,
    })
}
