//! Splits a Rust file into its tests and its code, which often share one file.

use std::ops::Range;

use patchproof_sdk::runner::{Change, Definition, Halves, Role, Split};
use patchproof_sdk::{outline, path, roles, syntax};

const OUTLINE: &str = r#"
    (mod_item name: (identifier) @name body: (_)) @group
    (function_item name: (identifier) @name) @test"#;

pub fn split(root: &str, change: &Change) -> Split {
    let name = path::split(&change.path).1;
    let text = |side: &Option<Vec<u8>>| {
        side.as_deref()
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    };
    let (base, patched) = (text(&change.base), text(&change.patched));
    let named_as_tests = ["tests.rs", "test.rs"]
        .iter()
        .any(|end| name == *end || name.ends_with(&format!("_{end}")));
    let role = if !name.ends_with(".rs") {
        roles::role(root, &change.path, false, name.ends_with(".snap"))
    } else if named_as_tests || roles::in_test_folder(root, &change.path) {
        // Tests are often made by a macro, so a file that shows none may still hold some.
        let holds_tests = [&base, &patched]
            .into_iter()
            .flatten()
            .any(|source| source.contains("test]") || source.contains("test!("));
        if holds_tests {
            Role::Tests
        } else {
            Role::Support
        }
    } else {
        base.zip(patched)
            .map_or(Role::Code, |(base, patched)| by_contents(&base, &patched))
    };
    roles::split(change, role, tests)
}

fn by_contents(base: &str, patched: &str) -> Role {
    let ((old_code, old_tests), (new_code, new_tests)) = (separate(base), separate(patched));
    if old_tests == new_tests {
        Role::Code
    } else if old_code.split_whitespace().eq(new_code.split_whitespace()) {
        Role::Tests
    } else {
        let (old_code_new_tests, new_code_old_tests) = (
            (old_code + &new_tests).into(),
            (new_code + &old_tests).into(),
        );
        Role::Mixed(Halves {
            old_code_new_tests,
            new_code_old_tests,
        })
    }
}

/// The code, and the top-level items that exist only for tests.
fn separate(source: &str) -> (String, String) {
    let matches = syntax::query("rust", source, "(source_file (_) @item)").unwrap_or_default();
    let mut items: Vec<Range<usize>> = matches
        .iter()
        .flatten()
        .map(|item| item.start as usize..item.end as usize)
        .collect();
    items.sort_by_key(|item| item.start);
    let (mut code, mut tests, mut from, mut for_tests) = (String::new(), String::new(), 0, false);
    for item in items {
        let text = source.get(item.clone()).unwrap_or_default();
        let compact: String = text.split_whitespace().collect();
        if text.starts_with("#[") {
            for_tests |= is_test_attribute(&compact)
                || compact == "#[cfg(test)]"
                || compact.starts_with("#[cfg(all(test,");
        } else if !text.starts_with('/') {
            *(if for_tests { &mut tests } else { &mut code }) +=
                source.get(from..item.end).unwrap_or_default();
            (from, for_tests) = (item.end, false);
        }
    }
    (
        code + source.get(from..).unwrap_or_default(),
        format!("\n{}\n", tests.trim()),
    )
}

fn is_test_attribute(attribute: &str) -> bool {
    attribute
        .trim_start_matches("#[")
        .split(['(', ']'])
        .next()
        .is_some_and(|name| name.ends_with("test"))
}

/// Functions with a test attribute. Attributes are nodes of their own, so the span is widened to them.
fn tests(source: &str) -> Vec<Definition> {
    let with_attributes = |mut function: Definition| {
        let (mut above, mut is_test) = (source.get(..function.start as usize)?, false);
        while let Some(line) = above
            .lines()
            .last()
            .filter(|line| line.trim_start().starts_with("#["))
        {
            is_test |= is_test_attribute(line.trim());
            above = above[..above.len() - line.len()].trim_end();
        }
        function.start = above.len() as u32;
        is_test.then_some(function)
    };
    outline::tests("rust", source, OUTLINE, "::")
        .into_iter()
        .filter_map(with_attributes)
        .collect()
}
