//! The context extractor for Rust. It outlines source files and reports facts about the project.

mod imports;
mod mutations;

use patchproof_sdk::extractor::{Fact, Guest, Kind, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

use imports::import_paths;

const TAGS_QUERY: &str = include_str!("tags.scm");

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
        sources.iter().map(outline).collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// Outlines a file, and marks its test functions and `#[cfg(test)]` items as test code.
///
/// In the grammar, an attribute is a sibling of its item, and a query that pairs the two is slow.
/// So the attributes are read from the text above each definition instead.
fn outline(source: &Source) -> Outline {
    let mut outline = tags::outline("rust", &source.text, TAGS_QUERY, import_paths);

    for definition in &mut outline.definitions {
        let heading_range = definition.whole.start as usize..definition.named_at as usize;
        let heading = source.text.get(heading_range).unwrap_or_default();

        if definition.kind == Kind::Function && attributes(heading).any(is_test_attribute) {
            definition.kind = Kind::Test;
        }
        let is_cfg_test = attributes(heading).any(|attribute| attribute.starts_with("cfg(test)"));
        if definition.kind == Kind::Test || is_cfg_test {
            outline.tests.push(definition.whole);
        }
    }
    outline
}

/// Iterates over the attributes above a definition, each without its opening `#[`.
fn attributes(heading: &str) -> impl Iterator<Item = &str> {
    heading
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("#["))
}

/// Recognises `test`, and also attributes such as `tokio::test` and `rstest`.
fn is_test_attribute(attribute: &str) -> bool {
    let name = attribute.split([']', '(']).next().unwrap_or_default();
    name.ends_with("test")
}
