//! The context extractor for C and C++. It outlines source files and reports facts about the
//! project.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const C_QUERY: &str = include_str!("tags.scm");
const CPP_QUERY: &str = concat!(include_str!("tags.scm"), include_str!("cpp_tags.scm"));

/// Both languages use the extension `.h`. A header that contains one of these is read as C++.
const CPP_MARKERS: &[&str] = &["namespace ", "template <", "template<", "\nclass ", "::"];

const SIGNS: Signs = Signs {
    manifests: "{CMakeLists.txt,meson.build,configure.ac,Makefile.am}",
    frameworks: &[
        ("boost", "Boost"),
        ("qt5", "Qt 5"),
        ("qt6", "Qt 6"),
        ("gtest", "GoogleTest"),
        ("catch2", "Catch2"),
    ],
    entry_points: &["main.{c,cc,cpp}", "src/main.{c,cc,cpp}"],
    conventions: &[
        (".clang-format", "", "formatted by clang-format"),
        (".clang-tidy", "", "checked by clang-tidy"),
    ],
    versions: &["set(CMAKE_CXX_STANDARD ", "set(CMAKE_C_STANDARD "],
};

struct CFamily;
patchproof_sdk::export_extractor!(CFamily);

impl Guest for CFamily {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources.iter().map(outline).collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

fn outline(source: &Source) -> Outline {
    if is_plain_c(source) {
        tags::outline("c", &source.text, C_QUERY, import_paths)
    } else {
        tags::outline("cpp", &source.text, CPP_QUERY, import_paths)
    }
}

fn is_plain_c(source: &Source) -> bool {
    match source.extension.as_str() {
        "c" => true,
        "h" => !CPP_MARKERS
            .iter()
            .any(|marker| source.text.contains(marker)),
        _ => false,
    }
}

/// Returns the path in an `#include` without its extension, so that it matches both the header and
/// the file that implements it. A name with no extension, such as `<vector>`, gives nothing.
fn import_paths(header: &str) -> Vec<String> {
    match tags::unquoted(header).rsplit_once('.') {
        Some((stem, _extension)) => vec![stem.to_owned()],
        None => Vec::new(),
    }
}
