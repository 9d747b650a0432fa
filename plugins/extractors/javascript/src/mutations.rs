//! Proposes mutations of JavaScript and TypeScript code, and lists its literals.

use patchproof_sdk::literals;
use patchproof_sdk::mutate::Rules;
use patchproof_sdk::mutations::{Guest, Literal, Mutation, Source, Span};

const RULES: Rules = Rules {
    grammar: "javascript",
    query: include_str!("mutations.scm"),
    false_condition: "false",
    empty_statement: ";",
    never_prefix: Some("if (false) "),
    unbuildable: None,
};

struct Mutations;
patchproof_sdk::export_mutations!(Mutations);

impl Guest for Mutations {
    fn mutate(source: Source, changed: Vec<Span>) -> Result<Vec<Mutation>, String> {
        rules_for(&source.path).mutate(&source.text, &changed)
    }

    fn literals(source: Source) -> Result<Vec<Literal>, String> {
        literals::find(
            rules_for(&source.path).grammar,
            &source.text,
            include_str!("literals.scm"),
        )
    }
}

fn rules_for(path: &str) -> Rules {
    let grammar = match path.rsplit('.').next() {
        Some("tsx") => "tsx",
        Some("ts" | "mts" | "cts") => "typescript",
        _ => return RULES,
    };
    Rules {
        grammar,
        query: concat!(
            include_str!("mutations.scm"),
            include_str!("typed_mutations.scm")
        ),
        ..RULES
    }
}
