//! The context extractor for Java.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const SIGNS: Signs = Signs {
    manifests: "{pom.xml,build.gradle,build.gradle.kts}",
    frameworks: &[
        ("springframework", "Spring"),
        ("quarkus", "Quarkus"),
        ("micronaut", "Micronaut"),
        ("lombok", "Lombok"),
        ("jupiter", "JUnit 5"),
        ("mockito", "Mockito"),
        ("assertj", "AssertJ"),
    ],
    entry_points: &["src/main/**/{Main,*Application}.java"],
    conventions: &[
        (
            "{pom.xml,build.gradle*}",
            "spotless",
            "formatted by Spotless",
        ),
        (
            "{pom.xml,build.gradle*}",
            "checkstyle",
            "checked by Checkstyle",
        ),
    ],
    versions: &[
        "<maven.compiler.release>",
        "<maven.compiler.source>",
        "<java.version>",
        "sourceCompatibility",
    ],
};

struct Java;
patchproof_sdk::export_extractor!(Java);

impl Guest for Java {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources
            .iter()
            .map(|source| tags::outline("java", &source.text, include_str!("tags.scm"), imported))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// The file is that of the outermost class; with none, the package's folder.
fn imported(name: &str) -> Vec<String> {
    let parts: Vec<&str> = name.split('.').collect();
    let class = parts
        .iter()
        .position(|part| part.starts_with(char::is_uppercase));
    let path = class.map_or_else(|| parts.join("/") + "/", |class| parts[..=class].join("/"));
    if name.starts_with("java.") || name.starts_with("javax.") {
        Vec::new()
    } else {
        vec![path]
    }
}
