//! Tells a patch's tests from its code, which in Rust often share one file.

use patchproof_inline_tests::{ProjectFacts, rust, text_of};
use patchproof_sdk::runner::{Change, Definition, Role, Split};
use patchproof_sdk::{outline, path, roles};

/// This query finds every function. [`find_tests`] keeps those that have a test attribute.
const FUNCTIONS_QUERY: &str = r#"
    (mod_item name: (identifier) @name body: (_)) @group
    (function_item name: (identifier) @name) @test"#;

/// Returns the role of one of the patch's `changes`, with its tests before and after.
pub fn classify_change(project: &ProjectFacts, change: &Change, changes: &[Change]) -> Split {
    roles::split(change, role_of(project, change, changes), find_tests)
}

fn role_of(project: &ProjectFacts, change: &Change, changes: &[Change]) -> Role {
    let root = project.root;
    let (_, file_name) = path::split(&change.path);
    let is_source = file_name.ends_with(".rs");
    let is_tests =
        is_source && (is_named_as_test(file_name) || roles::in_test_folder(root, &change.path));
    let is_support = false;

    let role = match roles::role(root, &change.path, is_tests, is_support) {
        Role::Code => rust::role(project, change, changes),
        role => role,
    };
    let has_tests =
        may_define_tests(&text_of(&change.base)) || may_define_tests(&text_of(&change.patched));
    match role {
        Role::Tests if !has_tests => Role::Support,
        role => role,
    }
}

fn is_named_as_test(file_name: &str) -> bool {
    matches!(file_name, "tests.rs" | "test.rs")
        || file_name.ends_with("_tests.rs")
        || file_name.ends_with("_test.rs")
}

/// This searches the text and not the syntax tree, because macros often generate the tests.
pub fn may_define_tests(source: &str) -> bool {
    let markers = ["test]", "test!(", "::test(", "test_case("];
    markers.iter().any(|marker| source.contains(marker))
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
