//! The context extractor for Rust.

use patchproof_sdk::extractor::{Fact, Guest, Kind, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const SIGNS: Signs = Signs {
    manifests: "Cargo.toml",
    frameworks: &[
        ("tokio", "Tokio"),
        ("axum", "axum"),
        ("actix-web", "Actix"),
        ("rocket", "Rocket"),
        ("clap", "clap"),
        ("serde", "Serde"),
        ("insta", "insta"),
    ],
    entry_points: &["src/{lib,main}.rs", "src/bin/*.rs", "src/bin/*/main.rs"],
    conventions: &[
        ("{rustfmt,.rustfmt}.toml", "", "its own rustfmt settings"),
        ("{clippy,.clippy}.toml", "", "its own Clippy settings"),
        ("src/lib.rs", "no_std]", "no_std"),
    ],
    versions: &["rust-version = ", "edition = "],
};

struct Rust;
patchproof_sdk::export_extractor!(Rust);

impl Guest for Rust {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources.iter().map(|source| outline(&source.text)).collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// Attributes are not part of their item's node, and a query that looks for them is slow.
fn outline(text: &str) -> Outline {
    let mut outline = tags::outline("rust", text, include_str!("tags.scm"), imported);
    for each in &mut outline.definitions {
        let heading = text
            .get(each.whole.start as usize..each.named_at as usize)
            .unwrap_or_default();
        let mut attributes = heading
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix("#["));
        let names_test = |attribute: &str| {
            attribute
                .split([']', '('])
                .next()
                .is_some_and(|name| name.ends_with("test"))
        };
        if each.kind == Kind::Function && attributes.clone().any(names_test) {
            each.kind = Kind::Test;
        }
        if each.kind == Kind::Test || attributes.any(|attribute| attribute.starts_with("cfg(test)"))
        {
            outline.tests.push(each.whole);
        }
    }
    outline
}

/// Only a path's leading part that is in lower case can name a file.
fn imported(tree: &str) -> Vec<String> {
    let (mut paths, mut open, mut path) = (Vec::new(), Vec::new(), String::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let words = piece
            .trim_end_matches(['{', '}', ','])
            .split_whitespace()
            .next()
            .unwrap_or_default();
        let whole = format!("{path}{words}");
        if piece.ends_with('{') {
            open.push(std::mem::replace(&mut path, whole));
            continue;
        }
        let is_module = |part: &&str| part.starts_with(|c: char| c.is_lowercase());
        let parts = whole
            .split("::")
            .take_while(is_module)
            .filter(|part| !["crate", "self", "super"].contains(part));
        let parts: Vec<&str> = parts.collect();
        if !words.is_empty()
            && parts
                .first()
                .is_some_and(|first| !["std", "core", "alloc"].contains(first))
        {
            // The last part may be a function.
            let is_last = whole.rsplit("::").next() == parts.last().copied();
            paths.extend((is_last && parts.len() > 1).then(|| parts[..parts.len() - 1].join("/")));
            paths.push(parts.join("/"));
        }
        if piece.ends_with('}') {
            path = open.pop().unwrap_or_default();
        }
    }
    paths.dedup();
    paths
        .into_iter()
        .flat_map(|path| [format!("{path}/mod"), path])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::imported;

    #[test]
    fn use_trees_become_paths() {
        assert_eq!(
            imported("crate::{a::{B, C}, d::e as f, G}"),
            ["a/mod", "a", "d/mod", "d", "d/e/mod", "d/e"]
        );
        assert_eq!(imported("std::fmt"), [""; 0]);
        assert_eq!(imported("super::x::*"), ["x/mod", "x"]);
    }
}
