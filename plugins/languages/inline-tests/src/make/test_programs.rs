//! Finds the test programs that a Makefile builds along with the product.

use std::collections::{BTreeMap, BTreeSet};

use super::definitions::{Definitions, definitions, reach, words};
use super::{assigned_variable, is_named_for_tests};

/// Variables may refer to each other in a circle.
const MAX_EXPANSIONS: usize = 4;
const MAX_BYTES: usize = 1 << 20;

/// Returns the names of the programs that exist to be run by the test rules, and of the files that
/// their rules mention.
pub fn test_program_words(makefile: &str) -> BTreeSet<String> {
    let makefile = expand_variables(makefile);
    let (definitions, targets) = definitions(&makefile);
    let test_rules = targets.iter().filter(|target| is_named_for_tests(target));
    let commands: Vec<&str> = test_rules
        .filter_map(|target| definitions.get(target))
        .flat_map(|rule| rule.lines().filter(|line| line.starts_with('\t')))
        .flat_map(|line| line.split([';', '&']))
        .collect();
    let runs: Vec<Run> = commands.into_iter().flat_map(runs_in).collect();

    let installed = definitions.get("install").map_or("", String::as_str);
    let default_target = targets.first().copied().unwrap_or_default();
    let mut programs = Vec::new();
    for Run { program, .. } in &runs {
        let is_named_as_test = program.contains("test") || program.contains("check");
        let is_run_bare = runs
            .iter()
            .all(|run| run.program != *program || run.is_bare);
        let is_beside_product = builds_more_than(&definitions, default_target, program);
        // Any one of these signs also fits a product whose tests simply run it.
        let signs = [is_named_as_test, is_run_bare, is_beside_product];
        let is_installed = words(installed).any(|word| word == *program);
        if signs.iter().filter(|sign| **sign).count() >= 2 && !is_installed {
            programs.push(*program);
        }
    }
    reach(&definitions, programs, |word| !is_named_for_tests(word))
}

/// A command that starts a program which the Makefile has built.
struct Run<'a> {
    program: &'a str,
    /// The program gets no arguments, and its output is not passed on.
    is_bare: bool,
}

fn runs_in(command: &str) -> Vec<Run<'_>> {
    let command = command.trim().trim_start_matches(['@', '-']);
    match command.split_whitespace().collect::<Vec<_>>().as_slice() {
        ["for", _, "in", programs @ ..] => {
            let programs = programs.iter().map(|word| word.trim_start_matches("./"));
            programs
                .map(|program| Run {
                    program,
                    is_bare: true,
                })
                .collect()
        }
        command_words => {
            let is_bare = command_words.len() == 1;
            let programs = command_words.iter().filter_map(|it| it.strip_prefix("./"));
            programs.map(|program| Run { program, is_bare }).collect()
        }
    }
}

fn builds_more_than(definitions: &Definitions, target: &str, program: &str) -> bool {
    let first_line = definitions.get(target).and_then(|rule| rule.lines().next());
    target != program && words(first_line.unwrap_or_default()).any(|word| word != program)
}

/// Replaces each plain reference to a variable with the values that the Makefile gives it.
fn expand_variables(makefile: &str) -> String {
    let mut values: BTreeMap<&str, String> = BTreeMap::new();
    for line in makefile.lines() {
        if let Some(name) = assigned_variable(line)
            && let Some((_, value)) = line.split_once('=')
        {
            *values.entry(name).or_default() += &format!(" {}", value.trim());
        }
    }

    let mut text = makefile.to_owned();
    for _ in 0..MAX_EXPANSIONS {
        let mut parts = text.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let reference = part.strip_prefix(['(', '{']).unwrap_or_default();
            let (name, rest) = reference.split_once([')', '}']).unwrap_or_default();
            match values.get(name).filter(|_| !name.is_empty()) {
                Some(value) if expanded.len() < MAX_BYTES => expanded.extend([value.trim(), rest]),
                _ => expanded.extend(["$", part]),
            }
        }
        text = expanded;
    }
    text
}
