//! An extractor for the rules in Makefiles. `vendor/wit/context.wit` documents each call.
//!
//! This one reads the text line by line. If the host has a grammar for your language, use
//! `patchproof_sdk::tags::outline` instead, which needs only a tree-sitter query.

use patchproof_sdk::extractor::{Definition, Fact, Guest, Kind, Outline, Source, Span};
use patchproof_sdk::repo;

struct Extractor;
patchproof_sdk::export_extractor!(Extractor);

impl Guest for Extractor {
    /// Returns one outline for each source, in the same order.
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources.iter().map(outline).collect()
    }

    /// Returns what the model should know about the project as a whole.
    fn facts(_tests: Vec<String>) -> Vec<Fact> {
        let Some(makefile) = repo::text("", "Makefile") else {
            return Vec::new();
        };
        let targets: Vec<String> = find_rules(&makefile)
            .into_iter()
            .map(|rule| rule.name)
            .collect();
        vec![Fact {
            topic: "make targets".into(),
            text: targets.join(", "),
        }]
    }
}

fn outline(source: &Source) -> Outline {
    Outline {
        definitions: find_rules(&source.text),
        references: Vec::new(),
        imports: Vec::new(),
        tests: Vec::new(),
    }
}

/// Finds each rule together with its recipe. Positions are byte offsets into `text`.
fn find_rules(text: &str) -> Vec<Definition> {
    let mut rules: Vec<Definition> = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let end = start + line.len() as u32;
        if let Some(target) = target_name(line) {
            rules.push(Definition {
                name: target.to_owned(),
                scope: String::new(),
                kind: Kind::Function,
                whole: Span { start, end },
                named_at: start,
            });
        } else if line.starts_with('\t')
            && let Some(rule) = rules.last_mut()
            && rule.whole.end == start
        {
            // An indented line directly below a rule is part of its recipe.
            rule.whole.end = end;
        }
        start = end;
    }
    rules
}

/// Returns the target if the line starts a rule, as `all: main.o` does and `CC:=cc` does not.
fn target_name(line: &str) -> Option<&str> {
    let (name, rest) = line.split_once(':')?;
    let is_name_char = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let is_plain_name = !name.is_empty() && name.chars().all(is_name_char);
    let is_assignment = rest.starts_with('=');
    (is_plain_name && !is_assignment).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_ends_with_its_recipe() {
        let rules = find_rules("CC:=cc\nall: a\n\techo\n\n");
        assert_eq!(rules.len(), 1);
        assert_eq!(rules[0].whole.start, 7);
        assert_eq!(rules[0].whole.end, 20);
    }

    #[test]
    fn the_targets_are_a_fact() {
        patchproof_sdk::testing::repository(&[("Makefile", "all:\ntest: all\n")]);
        assert_eq!(Extractor::facts(Vec::new())[0].text, "all, test");
    }
}
