//! Proposes mutations of Go code, and lists its literals.

use patchproof_sdk::literals;
use patchproof_sdk::mutate::Rules;
use patchproof_sdk::mutations::{Guest, Literal, Mutation, Source, Span};

const RULES: Rules = Rules {
    grammar: "go",
    query: include_str!("mutations.scm"),
    // The old condition stays, because a variable that is not used does not compile.
    false_condition: "false && ({})",
    empty_statement: "{}",
    never_prefix: None,
    unbuildable: None,
};

struct Mutations;
patchproof_sdk::export_mutations!(Mutations);

impl Guest for Mutations {
    fn mutate(source: Source, changed: Vec<Span>) -> Result<Vec<Mutation>, String> {
        if is_for_another_system(&source.path) {
            return Ok(Vec::new());
        }
        let rules = Rules {
            unbuildable: may_be_left_out(&source).then_some("undefinedProbe"),
            ..RULES
        };
        rules.mutate(&source.text, &changed)
    }

    fn literals(source: Source) -> Result<Vec<Literal>, String> {
        literals::find(RULES.grammar, &source.text, include_str!("literals.scm"))
    }
}

/// Returns the parts of a file's name that may name a system or a processor, as in `a_linux_arm.go`.
fn name_suffixes(path: &str) -> impl Iterator<Item = &str> {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.trim_end_matches(".go").split('_').skip(1)
}

fn is_for_another_system(path: &str) -> bool {
    let systems = [
        "windows", "darwin", "freebsd", "netbsd", "openbsd", "plan9", "solaris",
    ];
    name_suffixes(path)
        .last()
        .is_some_and(|suffix| systems.contains(&suffix))
}

fn may_be_left_out(source: &Source) -> bool {
    let is_constraint =
        |line: &str| line.starts_with("//go:build") || line.starts_with("// +build");
    name_suffixes(&source.path).next().is_some() || source.text.lines().any(is_constraint)
}
