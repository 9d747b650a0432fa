//! The context extractor for Java. It outlines source files and reports facts about the project.

mod mutations;

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const TAGS_QUERY: &str = include_str!("tags.scm");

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
            .map(|source| tags::outline("java", &source.text, TAGS_QUERY, import_paths))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// Returns the file of the outermost class in an imported name, so `a.B.C` gives `a/B`. A name
/// without a class gives the package's folder, and the standard library gives nothing.
fn import_paths(name: &str) -> Vec<String> {
    if name.starts_with("java.") || name.starts_with("javax.") {
        return Vec::new();
    }

    let parts: Vec<&str> = name.split('.').collect();
    let class_index = parts
        .iter()
        .position(|part| part.starts_with(char::is_uppercase));
    match class_index {
        Some(index) => vec![parts[..=index].join("/")],
        None => vec![parts.join("/") + "/"],
    }
}
