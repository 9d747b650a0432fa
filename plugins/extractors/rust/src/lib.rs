//! The context extractor for Rust.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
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
        sources.iter().map(|source| tags::outline("rust", &source.text, include_str!("tags.scm"), imported)).collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// Only a path's leading part that is in lower case can name a file.
fn imported(tree: &str) -> Vec<String> {
    let (mut paths, mut open, mut path) = (Vec::new(), Vec::new(), String::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let words = piece.trim_end_matches(['{', '}', ',']).split_whitespace().next().unwrap_or_default();
        let whole = format!("{path}{words}");
        if piece.ends_with('{') {
            open.push(std::mem::replace(&mut path, whole));
            continue;
        }
        let is_module = |part: &&str| part.starts_with(|c: char| c.is_lowercase());
        let parts = whole.split("::").take_while(is_module).filter(|part| !["crate", "self", "super"].contains(part));
        let parts: Vec<&str> = parts.collect();
        if !words.is_empty() && parts.first().is_some_and(|first| !["std", "core", "alloc"].contains(first)) {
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
}

#[cfg(test)]
mod tests {
    use super::imported;

    #[test]
    fn use_trees_become_paths() {
        assert_eq!(imported("crate::{a::{B, C}, d::e as f, G}"), ["a", "d", "d/e"]);
        assert_eq!(imported("std::fmt"), [""; 0]);
        assert_eq!(imported("super::x::*"), ["x"]);
    }
}
