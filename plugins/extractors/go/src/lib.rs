//! The context extractor for Go. It outlines source files and reports facts about the project.

mod mutations;

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const TAGS_QUERY: &str = include_str!("tags.scm");

const SIGNS: Signs = Signs {
    manifests: "go.mod",
    frameworks: &[
        ("gin-gonic", "Gin"),
        ("labstack", "Echo"),
        ("go-chi", "chi"),
        ("cobra", "Cobra"),
        ("grpc", "gRPC"),
        ("gorm", "GORM"),
        ("testify", "testify"),
    ],
    entry_points: &["main.go", "cmd/main.go", "cmd/*/main.go"],
    conventions: &[
        ("go.mod", "", "formatted by gofmt"),
        (".golangci.*", "", "checked by golangci-lint"),
    ],
    versions: &["go 1."],
};

struct Go;
patchproof_sdk::export_extractor!(Go);

impl Guest for Go {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources
            .iter()
            .map(|source| tags::outline("go", &source.text, TAGS_QUERY, import_paths))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// Returns the folder of an imported package. An import path that does not start with a host name
/// belongs to the standard library, and gives nothing.
fn import_paths(literal: &str) -> Vec<String> {
    let path = tags::unquoted(literal);
    let first_part = path.split('/').next().unwrap_or_default();
    if first_part.contains('.') {
        vec![format!("{path}/")]
    } else {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_come_from_the_manifest() {
        let manifest = "go 1.22\nrequire github.com/gin-gonic/gin v1";
        patchproof_sdk::testing::repository(&[("go.mod", manifest)]);

        let facts: Vec<_> = Go::facts(Vec::new())
            .into_iter()
            .map(|fact| fact.text)
            .collect();
        assert_eq!(facts, ["go 1.22", "Gin", "formatted by gofmt"]);
    }
}
