//! Proposes mutations of Python code, and lists its literals.

use patchproof_sdk::literals;
use patchproof_sdk::mutate::Rules;
use patchproof_sdk::mutations::{Guest, Literal, Mutation, Source, Span};

const RULES: Rules = Rules {
    grammar: "python",
    query: include_str!("mutations.scm"),
    false_condition: "False",
    empty_statement: "pass",
    never_prefix: Some("if False: "),
    unbuildable: None,
};

struct Mutations;
patchproof_sdk::export_mutations!(Mutations);

impl Guest for Mutations {
    fn mutate(source: Source, changed: Vec<Span>) -> Result<Vec<Mutation>, String> {
        // A stub file never runs.
        if source.path.ends_with(".pyi") {
            return Ok(Vec::new());
        }
        RULES.mutate(&source.text, &changed)
    }

    fn literals(source: Source) -> Result<Vec<Literal>, String> {
        literals::find(RULES.grammar, &source.text, include_str!("literals.scm"))
    }
}
