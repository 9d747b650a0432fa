//! Reads a Makefile's rules and variables, and follows the words in them.

use std::collections::{BTreeMap, BTreeSet};

use super::assigned_variable;

/// Maps each target and variable to the text of its rules or its value.
pub(super) type Definitions<'a> = BTreeMap<&'a str, String>;

/// Also returns the targets in their order, without those that clean up and the special ones.
pub(super) fn definitions(makefile: &str) -> (Definitions<'_>, Vec<&str>) {
    let mut definitions = Definitions::new();
    let mut targets = Vec::new();
    let mut names = Vec::new();
    for line in makefile.lines() {
        let text = if line.starts_with('\t') {
            line
        } else if line.starts_with('#') {
            continue;
        } else if let Some(variable) = assigned_variable(line) {
            names = vec![variable];
            line.split_once('=').unwrap_or_default().1.trim_start()
        } else if let Some((left, prerequisites)) = line.split_once(':') {
            names = words(left).collect();
            names.retain(|name| !name.starts_with('.') && !name.contains("clean"));
            targets.extend(&names);
            prerequisites.trim_start()
        } else {
            continue;
        };
        for name in &names {
            *definitions.entry(name).or_default() += &format!("{text}\n");
        }
    }
    (definitions, targets)
}

/// Returns `roots` and every word that their definitions lead to.
pub(super) fn reach<'a>(
    definitions: &'a Definitions,
    roots: Vec<&'a str>,
    is_followed: impl Fn(&str) -> bool,
) -> BTreeSet<String> {
    let mut reached = BTreeSet::new();
    let mut pending = roots;
    while let Some(word) = pending.pop() {
        if is_followed(word)
            && reached.insert(word.to_owned())
            && let Some(text) = definitions.get(word)
        {
            pending.extend(words(text));
        }
    }
    reached
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator)
        .map(|word| word.trim_start_matches("./"))
        .filter(|word| !word.is_empty())
}

pub(super) fn is_separator(character: char) -> bool {
    !character.is_alphanumeric() && !"._-/".contains(character)
}
