//! Finds Rust's doctests and test-only items, and the files that only tests are built from.

mod test_files;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use patchproof_sdk::runner::{Change, Role};

use crate::ProjectFacts;
use crate::halves::{self, Region, with_space_before};
use crate::syntax_nodes::matches;
pub use test_files::is_test_only;

const NODES_QUERY: &str = r"
    (source_file (_) @node)
    (declaration_list (_) @node)
    (field_declaration_list (_) @node)
    (enum_variant_list (_) @node)";
const NAMES_QUERY: &str = r"
    (source_file (_ name: (_) @name) @node)
    (declaration_list (_ name: (_) @name) @node)
    (field_declaration name: (_) @name) @node
    (enum_variant name: (_) @name) @node
    (impl_item type: (_) @name) @node";
const BODIES_QUERY: &str = "(_ body: (declaration_list) @body) @node";

/// A piece of code that has no name is known by this many characters of its start.
const UNNAMED_ITEM_CHARS: usize = 40;

/// The file, or an item in it, whose children are being read.
struct Parent {
    path: String,
    end: usize,
    /// This is false for a struct or an enum, whose members need the commas between them.
    can_hold_tests: bool,
    /// These are the attributes and comments that were read since the previous child.
    preamble: Vec<Range<usize>>,
}

/// Returns the role of a file that is not named as a test.
///
/// `changes` are all the files of the patch. `Tests` means only that no code changed, so it is also
/// the role of a helper that only tests use.
pub fn role(project: &ProjectFacts, change: &Change, changes: &[Change]) -> Role {
    if change.path.ends_with(".md") && test_files::is_included_as_documentation(project, change) {
        Role::Support
    } else if !change.path.ends_with(".rs") {
        Role::Code
    } else if test_files::is_built_only_for_tests(change, changes) {
        Role::Tests
    } else {
        halves::role(change, find_regions)
    }
}

fn find_regions(source: &str) -> Vec<Region> {
    let names = ranges_by_node(source, NAMES_QUERY, "name");
    let bodies = ranges_by_node(source, BODIES_QUERY, "body");
    let text = |range: &Range<usize>| source.get(range.clone()).unwrap_or_default();

    let mut regions = vec![Region::end_of("", source.len())];
    let mut parents = vec![Parent {
        path: String::new(),
        end: usize::MAX,
        can_hold_tests: true,
        preamble: Vec::new(),
    }];
    let mut end_of_test_item = 0;
    let mut test_macros = Vec::new();

    for node in nodes_in_order(source) {
        parents.retain(|parent| parent.end > node.start);
        let Some(parent) = parents.last_mut() else {
            break;
        };
        if node.start < end_of_test_item {
            continue;
        }

        // In the grammar, attributes and comments are siblings of the item that they precede.
        let node_text = text(&node);
        if node_text.starts_with(['#', '/']) {
            parent.preamble.push(node);
            continue;
        }
        let mut preamble = std::mem::take(&mut parent.preamble);
        regions.extend(take_inner_documentation(
            source,
            &parent.path,
            &mut preamble,
        ));

        let name = match names.get(&node.start) {
            Some(name) => text(name).to_owned(),
            None => format!("{:.UNNAMED_ITEM_CHARS$}", first_line(node_text)),
        };
        let path = format!("{}::{name}", parent.path);
        let start = preamble.first().map_or(node.start, |first| first.start);

        let is_test_macro = defines_test_macro(node_text);
        if is_test_macro {
            test_macros.push(format!("{name}!"));
        }
        let is_for_tests = is_test_macro
            || test_macros.iter().any(|call| node_text.starts_with(call))
            || is_macro_with_tests(node_text)
            || preamble.iter().map(text).any(is_test_only);
        if is_for_tests && parent.can_hold_tests {
            // The semicolon after a macro's call may be a node of its own.
            let has_semicolon = source.as_bytes().get(node.end) == Some(&b';');
            let end = node.end + usize::from(has_semicolon);
            let range = with_space_before(source, start..end);
            regions.push(Region::tests(&parent.path, &name, range));
            end_of_test_item = end;
            continue;
        }

        regions.push(outer_documentation(source, &path, &preamble, start));
        let body = bodies.get(&node.start);
        if let Some(body) = body {
            regions.push(Region::end_of(&path, body.end - 1));
        }
        parents.push(Parent {
            path,
            end: node.end,
            can_hold_tests: body.is_some(),
            preamble: Vec::new(),
        });
    }

    // A file may have documentation and no items.
    if let Some(file) = parents.first_mut() {
        regions.extend(take_inner_documentation(source, "", &mut file.preamble));
    }
    regions
}

/// Returns the children of the file and of every item, each before the nodes that it contains.
fn nodes_in_order(source: &str) -> Vec<Range<usize>> {
    let found = matches("rust", source, NODES_QUERY);
    let mut nodes: Vec<_> = found.iter().filter_map(|one| one.range("node")).collect();
    nodes.sort_by_key(|node| (node.start, Reverse(node.end)));
    nodes
}

/// Maps the start of each `@node` of a query to the range of its other capture.
fn ranges_by_node(source: &str, query: &str, capture: &str) -> BTreeMap<usize, Range<usize>> {
    matches("rust", source, query)
        .iter()
        .filter_map(|found| Some((found.range("node")?.start, found.range(capture)?)))
        .collect()
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// Recognises the definition of a macro that makes tests and no other function.
fn defines_test_macro(item: &str) -> bool {
    let test_count = item.matches("test]").count();
    item.starts_with("macro_rules!") && test_count > 0 && test_count == item.matches("fn ").count()
}

/// Recognises a call such as `proptest! { #[test] ... }`.
fn is_macro_with_tests(item: &str) -> bool {
    let (name, arguments) = item.split_once('!').unwrap_or_default();
    let is_call = !name.contains(char::is_whitespace) && name != "macro_rules";
    is_call && arguments.contains("#[test]")
}

/// Removes the nodes that belong to the enclosing module from the start of `preamble`, and returns
/// a region for each run of `//!` comments among them.
fn take_inner_documentation(
    source: &str,
    module: &str,
    preamble: &mut Vec<Range<usize>>,
) -> Vec<Region> {
    let starts_with = |node: &Range<usize>, prefixes: &[&str]| {
        let text = source.get(node.clone()).unwrap_or_default();
        prefixes.iter().any(|prefix| text.starts_with(prefix))
    };
    let is_documentation = |node: &Range<usize>| starts_with(node, &["//!", "/*!", "#![doc"]);
    let last_inner_node = preamble
        .iter()
        .rposition(|node| is_documentation(node) || starts_with(node, &["#!"]));
    let inner_count = last_inner_node.map_or(0, |index| index + 1);
    let inner_nodes: Vec<_> = preamble.drain(..inner_count).collect();

    let owner = format!("{module} inner documentation");
    inner_nodes
        .split(|node| !is_documentation(node))
        .filter_map(|run| Some(run.first()?.start..run.last()?.end))
        .map(|range| documentation(source, &owner, range))
        .collect()
}

/// Returns the region from the first to the last `///` comment of an item. An item that has none
/// gets an empty region at its `start`.
fn outer_documentation(
    source: &str,
    path: &str,
    preamble: &[Range<usize>],
    start: usize,
) -> Region {
    let is_documentation = |node: &&Range<usize>| {
        let text = source.get(node.start..).unwrap_or_default();
        let mut prefixes = ["///", "/**", "#[doc ", "#[doc="].iter();
        prefixes.any(|prefix| text.starts_with(prefix))
    };
    let first = preamble.iter().find(is_documentation);
    let last = preamble.iter().rfind(is_documentation);
    let range = match first.zip(last) {
        Some((first, last)) => first.start..last.end,
        None => start..start,
    };
    documentation(source, &format!("{path} documentation"), range)
}

fn documentation(source: &str, owner: &str, range: Range<usize>) -> Region {
    let text = source.get(range.clone()).unwrap_or_default();
    // An example is fenced, or else indented by four spaces after the comment's own space.
    let mut example_markers = ["```", "~~~", "///     ", "//!     "].iter();
    Region {
        holds_tests: example_markers.any(|marker| text.contains(marker)),
        ..Region::tests(owner, "", range)
    }
}
