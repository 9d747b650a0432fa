//! The misbehaving extractor. The first word of a source file says what `extract` does.

use std::hint::black_box;

use patchproof_sdk::extractor::{Definition, Fact, Guest, Kind, Outline, Source, Span};
use patchproof_sdk::repo;

const OVERSIZED_SPAN: Span = Span {
    start: 0,
    end: u32::MAX,
};
const BACKWARDS_SPAN: Span = Span {
    start: u32::MAX,
    end: 0,
};

struct UnrulyExtractor;
patchproof_sdk::export_extractor!(UnrulyExtractor);

impl Guest for UnrulyExtractor {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        for source in &sources {
            match source.text.split(' ').next() {
                Some("loop") => while black_box(true) {},
                Some("trap") => panic!("unruly gave up"),
                Some("silence") => return Vec::new(),
                _ => {}
            }
        }
        vec![invalid_outline(); sources.len()]
    }

    fn facts(_: Vec<String>) -> Vec<Fact> {
        panic!("unruly gave up")
    }
}

/// Makes an outline whose spans lie outside the source and whose imports lead nowhere.
fn invalid_outline() -> Outline {
    // The host must hide the repository during `extract`. A test reads the count from this name.
    let visible_file_count = repo::find("", &["**"]).len();
    let definition = |span| Definition {
        name: format!("add, with {visible_file_count} files in sight"),
        scope: String::new(),
        kind: Kind::Type,
        whole: span,
        named_at: u32::MAX,
    };

    Outline {
        definitions: vec![definition(OVERSIZED_SPAN), definition(BACKWARDS_SPAN)],
        references: vec![OVERSIZED_SPAN, BACKWARDS_SPAN],
        imports: vec!["../../..".into(), "/".into(), String::new()],
        tests: vec![BACKWARDS_SPAN],
    }
}
