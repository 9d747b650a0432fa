//! Tells a patch's tests from its code, which in Rust often share one file.

use std::ops::Range;

use patchproof_sdk::runner::{Change, Definition, Halves, Role, Split};
use patchproof_sdk::{outline, path, roles, syntax};

/// This query finds every function. [`find_tests`] keeps those that have a test attribute.
const FUNCTIONS_QUERY: &str = r#"
    (mod_item name: (identifier) @name body: (_)) @group
    (function_item name: (identifier) @name) @test"#;
const TOP_LEVEL_NODES_QUERY: &str = "(source_file (_) @item)";

/// The text of a source file, divided into the items that exist only for tests and all the rest.
struct SourceParts {
    code: String,
    tests: String,
}

/// Returns the role of one changed file, with its tests before and after the change.
pub fn classify_change(root: &str, change: &Change) -> Split {
    roles::split(change, role_of(root, change), find_tests)
}

fn role_of(root: &str, change: &Change) -> Role {
    let (_, file_name) = path::split(&change.path);
    if !file_name.ends_with(".rs") {
        let is_tests = false;
        let is_snapshot = file_name.ends_with(".snap");
        return roles::role(root, &change.path, is_tests, is_snapshot);
    }

    let base = change.base.as_deref().map(String::from_utf8_lossy);
    let patched = change.patched.as_deref().map(String::from_utf8_lossy);
    if is_named_as_test(file_name) || roles::in_test_folder(root, &change.path) {
        let has_tests = base
            .iter()
            .chain(&patched)
            .any(|source| may_define_tests(source));
        return if has_tests {
            Role::Tests
        } else {
            Role::Support
        };
    }

    match (base, patched) {
        (Some(base), Some(patched)) => role_by_changed_parts(&base, &patched),
        _ => Role::Code,
    }
}

fn is_named_as_test(file_name: &str) -> bool {
    matches!(file_name, "tests.rs" | "test.rs")
        || file_name.ends_with("_tests.rs")
        || file_name.ends_with("_test.rs")
}

/// This searches the text and not the syntax tree, because macros often generate the tests.
fn may_define_tests(source: &str) -> bool {
    source.contains("test]") || source.contains("test!(")
}

/// Chooses the role of an ordinary source file by whether its code, its tests or both changed.
fn role_by_changed_parts(base: &str, patched: &str) -> Role {
    let old = separate_tests(base);
    let new = separate_tests(patched);

    if old.tests == new.tests {
        Role::Code
    } else if old.code.split_whitespace().eq(new.code.split_whitespace()) {
        Role::Tests
    } else {
        Role::Mixed(Halves {
            old_code_new_tests: (old.code + &new.tests).into(),
            new_code_old_tests: (new.code + &old.tests).into(),
        })
    }
}

/// Assigns each top-level item, with the attributes and comments above it, to the code or to the
/// tests.
fn separate_tests(source: &str) -> SourceParts {
    let mut code = String::new();
    let mut tests = String::new();
    let mut previous_item_end = 0;
    let mut is_next_item_for_tests = false;

    for node in top_level_nodes(source) {
        // In the grammar, attributes and comments are siblings of the item that they precede.
        let node_text = source.get(node.clone()).unwrap_or_default();
        if node_text.starts_with("#[") {
            is_next_item_for_tests |= is_test_only_attribute(node_text);
            continue;
        }
        let is_comment = node_text.starts_with('/');
        if is_comment {
            continue;
        }

        let item_text = source.get(previous_item_end..node.end).unwrap_or_default();
        if is_next_item_for_tests {
            tests += item_text;
        } else {
            code += item_text;
        }
        previous_item_end = node.end;
        is_next_item_for_tests = false;
    }
    code += source.get(previous_item_end..).unwrap_or_default();

    SourceParts {
        code,
        tests: format!("\n{}\n", tests.trim()),
    }
}

/// Returns the byte ranges of a file's top-level syntax nodes, in order.
fn top_level_nodes(source: &str) -> Vec<Range<usize>> {
    let matches = syntax::query("rust", source, TOP_LEVEL_NODES_QUERY).unwrap_or_default();
    let mut ranges: Vec<Range<usize>> = matches
        .iter()
        .flatten()
        .map(|capture| capture.start as usize..capture.end as usize)
        .collect();
    ranges.sort_by_key(|range| range.start);
    ranges
}

/// Tells whether an attribute makes its item exist only in test builds.
fn is_test_only_attribute(attribute: &str) -> bool {
    let without_spaces: String = attribute.split_whitespace().collect();
    is_test_attribute(&without_spaces)
        || without_spaces == "#[cfg(test)]"
        || without_spaces.starts_with("#[cfg(all(test,")
}

/// Recognises `#[test]`, and also attributes such as `#[tokio::test]` and `#[rstest]`.
fn is_test_attribute(attribute: &str) -> bool {
    let contents = attribute.trim_start_matches("#[");
    let name = contents.split(['(', ']']).next().unwrap_or_default();
    name.ends_with("test")
}

fn find_tests(source: &str) -> Vec<Definition> {
    outline::tests("rust", source, FUNCTIONS_QUERY, "::")
        .into_iter()
        .filter_map(|function| test_with_attributes(source, function))
        .collect()
}

/// Extends a function's range upwards over its attributes, which are separate syntax nodes. Returns
/// `None` if none of them makes it a test.
fn test_with_attributes(source: &str, mut function: Definition) -> Option<Definition> {
    let mut text_above = source.get(..function.start as usize)?;
    let mut is_test = false;
    while let Some(line) = text_above.lines().last()
        && line.trim_start().starts_with("#[")
    {
        is_test |= is_test_attribute(line.trim());
        text_above = text_above[..text_above.len() - line.len()].trim_end();
    }

    function.start = text_above.len() as u32;
    is_test.then_some(function)
}
