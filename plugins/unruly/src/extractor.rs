//! The same component as an extractor. A source's first word says how it misbehaves.

use patchproof_sdk::extractor::{Definition, Fact, Guest, Kind, Outline, Source, Span};
use patchproof_sdk::repo;

use crate::Unruly;

patchproof_sdk::export_extractor!(Unruly);

impl Guest for Unruly {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        for source in &sources {
            match source.text.split(' ').next() {
                Some("loop") => while std::hint::black_box(true) {},
                Some("trap") => panic!("unruly gave up"),
                Some("silence") => return Vec::new(),
                _ => {}
            }
        }
        let (whole, backwards) = (
            Span {
                start: 0,
                end: u32::MAX,
            },
            Span {
                start: u32::MAX,
                end: 0,
            },
        );
        let name = format!("add, with {} files in sight", repo::find("", &["**"]).len());
        let definition = |whole| Definition {
            name: name.clone(),
            scope: String::new(),
            kind: Kind::Type,
            whole,
            named_at: u32::MAX,
        };
        let outline = Outline {
            definitions: vec![definition(whole), definition(backwards)],
            references: vec![whole, backwards],
            imports: vec!["../../..".into(), "/".into(), String::new()],
            tests: vec![backwards],
        };
        vec![outline; sources.len()]
    }

    fn facts(_: Vec<String>) -> Vec<Fact> {
        panic!("unruly gave up")
    }
}
