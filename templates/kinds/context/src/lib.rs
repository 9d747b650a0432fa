//! An extractor for Makefiles' rules. `vendor/wit/context.wit` documents each call.
//!
//! It reads lines. For a language that the host has a grammar for, `tags::outline` needs only a query.

use patchproof_sdk::extractor::{Definition, Fact, Guest, Kind, Outline, Source, Span};
use patchproof_sdk::repo;

struct Extractor;
patchproof_sdk::export_extractor!(Extractor);

impl Guest for Extractor {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        let outline = |source: &Source| Outline {
            definitions: rules(&source.text),
            references: Vec::new(),
            imports: Vec::new(),
            tests: Vec::new(),
        };
        sources.iter().map(outline).collect()
    }

    fn facts(_tests: Vec<String>) -> Vec<Fact> {
        let names = |text: String| {
            rules(&text)
                .into_iter()
                .map(|rule| rule.name)
                .collect::<Vec<_>>()
                .join(", ")
        };
        Vec::from_iter(repo::text("", "Makefile").map(|text| Fact {
            topic: "make targets".into(),
            text: names(text),
        }))
    }
}

/// Positions count bytes.
fn rules(text: &str) -> Vec<Definition> {
    let (mut rules, mut start) = (Vec::<Definition>::new(), 0);
    for line in text.split_inclusive('\n') {
        let end = start + line.len() as u32;
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        if let Some((name, _)) = line
            .split_once(':')
            .filter(|(name, rest)| is_name(name) && !rest.starts_with('='))
        {
            let (name, whole) = (name.to_owned(), Span { start, end });
            rules.push(Definition {
                name,
                scope: String::new(),
                kind: Kind::Function,
                whole,
                named_at: start,
            });
        } else if let Some(rule) = rules
            .last_mut()
            .filter(|rule| rule.whole.end == start && line.starts_with('\t'))
        {
            rule.whole.end = end;
        }
        start = end;
    }
    rules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_ends_with_its_recipe() {
        let found = rules("CC:=cc\nall: a\n\techo\n\n");
        assert_eq!(
            (found.len(), found[0].whole.start, found[0].whole.end),
            (1, 7, 20)
        );
    }

    #[test]
    fn the_targets_are_a_fact() {
        patchproof_sdk::testing::repository(&[("Makefile", "all:\ntest: all\n")]);
        assert_eq!(Extractor::facts(Vec::new())[0].text, "all, test");
    }
}
