//! Recognises the files that are tests because of what another file says about them.

use patchproof_sdk::roles::text_of;
use patchproof_sdk::runner::Change;
use patchproof_sdk::{path, repo};

use crate::ProjectFacts;
use crate::halves::mentions;

/// Tells whether an attribute makes its item exist only in test builds.
pub fn is_test_only(attribute: &str) -> bool {
    let attribute: String = attribute.split_whitespace().collect();
    let Some(contents) = attribute.strip_prefix("#[") else {
        return false;
    };
    let Some(condition) = contents.strip_prefix("cfg(") else {
        let name = contents.split(['(', ']']).next().unwrap_or_default();
        return name.ends_with("test") || name.ends_with("test_case");
    };

    // Only a `test` that stands alone or directly within `all` is certain to be required.
    let terms = condition.strip_prefix("all(").unwrap_or(condition);
    let mut depth = 0;
    for term in terms.split_inclusive([',', '(', ')']) {
        if depth == 0 && matches!(term.trim_end_matches([',', ')']), "test" | "doctest") {
            return true;
        }
        depth += i32::from(term.ends_with('(')) - i32::from(term.ends_with(')'));
    }
    false
}

/// Tells whether a Markdown file has examples that run as doctests.
pub fn is_included_as_documentation(project: &ProjectFacts, change: &Change) -> bool {
    if !mentions(change, "```") {
        return false;
    }
    let (_, file_name) = path::split(&change.path);
    let end_of_literal = format!("{file_name}\"");
    let find_lines = || documentation_lines(project.root);
    let lines = project.documentation_lines.get_or_init(find_lines);
    lines.iter().any(|line| line.contains(&end_of_literal))
}

fn documentation_lines(root: &str) -> Vec<String> {
    let sources = repo::texts(repo::find(root, &["**/*.rs"]));
    let lines = sources.iter().flat_map(|(_, source)| source.lines());
    lines
        .filter(|line| line.contains("doc") && line.contains(".md\""))
        .map(String::from)
        .collect()
}

/// Tells whether a source file is a test target, or lies in a module that only tests have.
pub fn is_built_only_for_tests(change: &Change, changes: &[Change]) -> bool {
    let is_marked = |source: &str| source.lines().any(|line| line == "#![cfg(test)]");
    if is_marked(&text_of(&change.base)) || is_marked(&text_of(&change.patched)) {
        return true;
    }

    let module_path = change.path.trim_end_matches(".rs").trim_end_matches("/mod");
    path::upwards(module_path).any(|module_path| {
        let (folder, module) = path::split(module_path);
        let file = path::relative(folder, &change.path).unwrap_or_default();

        // A `#[path]` attribute usually names a file in the same folder as its own.
        let mut parents = repo::find(folder, &["{lib,main,mod}.rs"]);
        parents.push(format!("{folder}.rs"));
        let siblings = repo::find(folder, &["*.rs"]);
        let by_path = format!("\"{file}\"");
        let by_name = format!("mod {module};");

        let declares = |files, words: &str| {
            let sources = versions_of(files, changes);
            sources
                .iter()
                .any(|source| declares_for_tests(source, words))
        };
        declares(parents, &by_name)
            || (!file.contains('/') && declares(siblings, &by_path))
            || is_test_target(folder, file)
    })
}

/// Returns the patched text of each file, and its old text too if the patch changes it.
fn versions_of(files: Vec<String>, changes: &[Change]) -> Vec<String> {
    let changed = changes.iter().filter(|change| files.contains(&change.path));
    let mut versions: Vec<String> = changed.map(|change| text_of(&change.base).into()).collect();
    versions.extend(repo::texts(files).into_iter().map(|(_, text)| text));
    versions
}

/// Tells whether `source` has `words` only in `mod` items that have a test-only attribute.
fn declares_for_tests(source: &str, words: &str) -> bool {
    let mut items = source
        .split_inclusive([';', '{', '}'])
        .filter(|item| item.contains(words) && item.contains("mod "))
        .peekable();
    let is_for_tests = |item: &str| {
        let mut attributes = item.match_indices("#[").map(|(offset, _)| &item[offset..]);
        attributes.any(|rest| is_test_only(rest.split_inclusive(']').next().unwrap_or_default()))
    };
    items.peek().is_some() && items.all(is_for_tests)
}

/// Tells whether the manifest in `folder` names `file` in a `[[test]]` table.
fn is_test_target(folder: &str, file: &str) -> bool {
    let manifest = repo::text(folder, "Cargo.toml").unwrap_or_default();
    manifest.split("[[test]]").skip(1).any(|rest| {
        let table = rest.split("\n[").next().unwrap_or_default();
        table.split(['"', '\'']).any(|value| value == file)
    })
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn a_condition_is_test_only_if_it_cannot_hold_otherwise() {
        for (attribute, expected) in [
            ("#[cfg(test)]", true),
            ("#[cfg(all(not(miri), test))]", true),
            ("#[tokio::test(start_paused = true)]", true),
            ("#[cfg(not(test))]", false),
            ("#[cfg(any(test, unix))]", false),
            ("#[cfg(all(unix, not(test)))]", false),
            ("#[cfg_attr(test, derive(Debug))]", false),
            ("// a test", false),
        ] {
            assert_eq!(is_test_only(attribute), expected, "{attribute}");
        }
    }

    #[test]
    fn a_file_is_for_tests_if_its_declaration_says_so() {
        repository(&[
            (
                "Cargo.toml",
                "[[test]]\npath = 'src/drive.rs'\n[lib]\npath = 'src/lib.rs'",
            ),
            (
                "src/lib.rs",
                "mod sums;\n#[cfg(test)]\nmod checks;\n\
                 #[cfg(test)] mod clock;\n#[cfg(not(test))] mod clock;",
            ),
            (
                "src/sums.rs",
                "#[cfg(test)]\n#[path = \"proof.rs\"]\nmod a;\n#[cfg(test)] mod b;",
            ),
        ]);
        for (file, expected) in [
            ("src/checks.rs", true),
            ("src/checks/more/mod.rs", true),
            ("src/sums/b.rs", true),
            ("src/proof.rs", true),
            ("src/drive.rs", true),
            ("src/sums.rs", false),
            ("src/clock.rs", false),
            ("src/lib.rs", false),
        ] {
            let change = Change {
                path: file.into(),
                base: None,
                patched: None,
            };
            assert_eq!(is_built_only_for_tests(&change, &[]), expected, "{file}");
        }
    }
}
