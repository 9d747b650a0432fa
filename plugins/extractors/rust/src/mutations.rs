//! Proposes mutations of Rust code, and lists its literals.

use patchproof_sdk::literals;
use patchproof_sdk::mutate::Rules;
use patchproof_sdk::mutations::{Guest, Literal, Mutation, Source, Span};

const RULES: Rules = Rules {
    grammar: "rust",
    query: include_str!("mutations.scm"),
    false_condition: "false",
    empty_statement: "{}",
    never_prefix: None,
    unbuildable: Some("compile_error!(\"probe\")"),
};

struct Mutations;
patchproof_sdk::export_mutations!(Mutations);

impl Guest for Mutations {
    fn mutate(source: Source, changed: Vec<Span>) -> Result<Vec<Mutation>, String> {
        RULES.mutate(&source.text, &changed)
    }

    fn literals(source: Source) -> Result<Vec<Literal>, String> {
        literals::find(RULES.grammar, &source.text, include_str!("literals.scm"))
    }
}
