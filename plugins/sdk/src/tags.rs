//! An extractor's outline, from one tree-sitter query.
//!
//! Each pattern of the query captures one node as one of these:
//!
//! | Capture | Is |
//! |---|---|
//! | `@function`, `@type`, `@value`, `@module`, `@test` | a definition, with its `@name`, and its `@scope` if that does not enclose it |
//! | `@group` | no definition, but its `@name` is the scope of those inside |
//! | `@local` | code whose variables are no definitions, such as a function with no name |
//! | `@tests` | code that is test code in any file |
//! | `@reference` | a name in use |
//! | `@import` | a statement or a path |
//!
//! Captures whose names start with `_` are for predicates. Of two patterns for one node, a test wins.

use crate::extractor::{Definition, Kind, Outline, Span};
use crate::syntax::Capture;
use crate::{log, syntax};

const DEEPEST_SCOPE: usize = 6;

/// `import` turns the text of an `@import` into paths, as `outline.imports` wants them.
pub fn outline(
    language: &str,
    text: &str,
    query: &str,
    import: impl Fn(&str) -> Vec<String>,
) -> Outline {
    let matches = syntax::query(language, text, query).unwrap_or_else(|error| {
        log::write(&error);
        Vec::new()
    });
    let mut outline = Outline {
        definitions: Vec::new(),
        references: Vec::new(),
        imports: Vec::new(),
        tests: Vec::new(),
    };
    let (mut nodes, mut locals) = (Vec::new(), Vec::new());
    for captures in &matches {
        let is_part = |capture: &&Capture| {
            matches!(&*capture.name, "name" | "scope") || capture.name.starts_with('_')
        };
        let Some(whole) = captures.iter().find(|capture| !is_part(capture)) else {
            continue;
        };
        let span = Span {
            start: whole.start,
            end: whole.end,
        };
        match &*whole.name {
            "reference" => outline.references.push(span),
            "import" => outline.imports.extend(import(text_of(text, whole))),
            "local" => locals.push(span),
            "tests" => outline.tests.push(span),
            _ => nodes.extend(Node::new(text, whole, captures)),
        }
    }
    // Of spans that nest, only the outermost matter.
    locals.dedup_by(|inner, outer| outer.start <= inner.start && inner.end <= outer.end);
    let is_local = |at: u32| {
        locals[..locals.partition_point(|span| span.start <= at)]
            .last()
            .is_some_and(|span| at < span.end)
    };
    nodes.retain(|node| node.kind != Some(Kind::Value) || !is_local(node.named_at));
    outline.definitions = definitions(text, nodes);
    let mut named: Vec<u32> = outline
        .definitions
        .iter()
        .map(|each| each.named_at)
        .collect();
    named.sort_unstable();
    outline
        .references
        .retain(|reference| named.binary_search(&reference.start).is_err());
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
        let (written, scope) = (
            text_of(text, name),
            part("scope").map(|scope| text_of(text, scope)),
        );
        let (scope, own) = match written.rsplit_once("::") {
            _ if written.starts_with(['"', '\'', '`']) => (scope, unquoted(written)),
            Some((inner, own)) => (Some(inner), own),
            None => (scope, written),
        };
        Some(Self {
            kind,
            name: own,
            named_at: name.start,
            scope,
            span: Span {
                start: whole.start,
                end: whole.end,
            },
        })
    }
}

fn text_of<'a>(text: &'a str, capture: &Capture) -> &'a str {
    text.get(capture.start as usize..capture.end as usize)
        .unwrap_or_default()
}

fn definitions(text: &str, mut nodes: Vec<Node>) -> Vec<Definition> {
    let precedence = |node: &Node| {
        (
            node.kind != Some(Kind::Test),
            node.kind == Some(Kind::Value),
        )
    };
    nodes.sort_unstable_by_key(|node| (node.named_at, precedence(node)));
    nodes.dedup_by_key(|node| node.named_at);
    nodes
        .sort_unstable_by_key(|node| (node.span.start, u32::MAX - node.span.end, precedence(node)));
    nodes.dedup_by(|later, earlier| {
        earlier.kind == Some(Kind::Test) && later.span.start == earlier.span.start
    });

    let (mut enclosing, mut definitions, mut taken) = (Vec::<&Node>::new(), Vec::new(), 0);
    for node in &nodes {
        while let Some(ended) = enclosing.pop_if(|outer| outer.span.end <= node.span.start) {
            taken = taken.max(ended.span.end);
        }
        let outers = enclosing[enclosing.len().saturating_sub(DEEPEST_SCOPE)..]
            .iter()
            .filter(|outer| outer.kind != Some(Kind::Value));
        let is_local = outers
            .clone()
            .any(|outer| matches!(outer.kind, Some(Kind::Function | Kind::Test)));
        // As in `typedef struct node {...} node`.
        let is_repeated = enclosing.last().is_some_and(|outer| {
            (outer.name, outer.kind) == (node.name, node.kind) && outer.named_at > node.named_at
        });
        if let Some(kind) = node
            .kind
            .filter(|kind| !(is_repeated || is_local && *kind == Kind::Value))
        {
            let scope: Vec<&str> = outers.map(|outer| outer.name).chain(node.scope).collect();
            definitions.push(Definition {
                name: node.name.to_owned(),
                scope: scope.join("."),
                kind,
                whole: Span {
                    start: with_heading(text, taken, node.span.start),
                    end: node.span.end,
                },
                named_at: node.named_at,
            });
        }
        taken = taken.max(node.span.start);
        enclosing.push(node);
    }
    definitions
}

/// Where the comments, attributes and decorators directly above `start` begin. They lie in whole lines after `taken`.
fn with_heading(text: &str, taken: u32, start: u32) -> u32 {
    let between = text.get(taken as usize..start as usize).unwrap_or_default();
    let between = if taken == 0 {
        between
    } else {
        between.split_once('\n').unwrap_or_default().1
    };
    let (above, own_line) = between.split_at(between.rfind('\n').map_or(0, |end| end + 1));
    let is_heading = |line: &&str| {
        let line = line.trim_start();
        ["//", "/*", "*", "# ", "#[", "#\n", "#\r", "@"]
            .iter()
            .any(|mark| line.starts_with(mark))
    };
    let heading: usize = above
        .split_inclusive('\n')
        .rev()
        .take_while(is_heading)
        .map(str::len)
        .sum();
    if heading == 0 {
        start
    } else {
        start - (own_line.len() + heading) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_is_the_marked_lines_directly_above() {
        let text = "// Far.\n\n  // Near.\n  @cached\n  pub fn é() {}";
        assert_eq!(
            &text[with_heading(text, 0, text.find("fn").unwrap() as u32) as usize..][..10],
            "  // Near."
        );
        for start in 0..text.len() as u32 + 2 {
            assert!(
                (0..start).all(|taken| (taken..=start).contains(&with_heading(text, taken, start)))
            );
        }
    }
}
