//! The context extractor for C and C++.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const C_TAGS: &str = include_str!("tags.scm");
const CPP_TAGS: &str = concat!(include_str!("tags.scm"), include_str!("cpp_tags.scm"));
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
        let outline = |source: &Source| {
            let is_c = match &*source.extension {
                "h" => !["namespace ", "template <", "template<", "\nclass ", "::"]
                    .iter()
                    .any(|sign| source.text.contains(sign)),
                extension => extension == "c",
            };
            let (language, query) = if is_c {
                ("c", C_TAGS)
            } else {
                ("cpp", CPP_TAGS)
            };
            tags::outline(language, &source.text, query, imported)
        };
        sources.iter().map(outline).collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// Without its extension, a header's name also finds the file that implements it.
fn imported(header: &str) -> Vec<String> {
    let path = tags::unquoted(header);
    path.rsplit_once('.')
        .map(|(stem, _)| stem.to_owned())
        .into_iter()
        .collect()
}
