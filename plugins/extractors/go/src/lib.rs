//! The context extractor for Go.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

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
            .map(|source| tags::outline("go", &source.text, include_str!("tags.scm"), imported))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// A path with no host in front is the standard library's.
fn imported(literal: &str) -> Vec<String> {
    let path = tags::unquoted(literal);
    path.split('/')
        .next()
        .filter(|host| host.contains('.'))
        .map(|_| format!("{path}/"))
        .into_iter()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_come_from_the_manifest() {
        patchproof_sdk::testing::repository(&[(
            "go.mod",
            "go 1.22\nrequire github.com/gin-gonic/gin v1",
        )]);
        let facts: Vec<_> = Go::facts(Vec::new())
            .into_iter()
            .map(|fact| fact.text)
            .collect();
        assert_eq!(facts, ["go 1.22", "Gin", "formatted by gofmt"]);
    }
}
