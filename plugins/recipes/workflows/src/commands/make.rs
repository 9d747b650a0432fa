//! Reads as much of a Makefile as it takes to see what a target runs.

use std::collections::BTreeMap;

use super::effect::{Effect, Item, Reason, only};
use super::interpreter::Interpreter;
use super::scripts::{calls_in, summarise, unreadable};
use crate::call::{Call, Doubt, Variables, exists};
use crate::names::is_listed;
use crate::shell::{absolute, assignment};

const MAX_EXPANSIONS: usize = 100;
const MAX_INCLUDED_FILES: usize = 10;
const MAX_TEXT_BYTES: usize = 10_000;
const VALUED_OPTIONS: &[&str] = &["-C", "--directory", "-f", "--file", "-j", "--jobs"];

pub fn interpret(interpreter: &Interpreter, call: &Call) -> Vec<Item> {
    let mut start = call.clone();
    if let Some(folder) = call.values_of(&["-C", "--directory"]).pop() {
        start.folder = call.resolve(folder);
    }
    let named_file = call.values_of(&["-f", "--file"]).pop();
    let files = named_file.map_or(vec!["GNUmakefile", "makefile", "Makefile"], |file| {
        vec![file]
    });
    let text = files.into_iter().find_map(|file| start.read(file));
    let text = text.map(|text| with_included_files(&text, &start));

    let mut option_values = call.values_of(VALUED_OPTIONS);
    option_values
        .retain(|value| !call.values_of(&["-j"]).contains(value) || value.parse::<u32>().is_ok());
    let (assignments, mut targets): (Vec<&str>, Vec<&str>) = (call.operands().into_iter())
        .filter(|word| !option_values.contains(word) && !word.starts_with("$("))
        .partition(|word| assignment(word).is_some());

    let mut makefile = Makefile::parse(text.as_deref().unwrap_or_default(), &start);
    for (name, value) in assignments.iter().filter_map(|word| assignment(word)) {
        makefile.variables.insert(name.into(), value.into());
    }
    if targets.is_empty() {
        targets.extend(makefile.first_target.as_deref());
    }

    let call_of = |target: &str| {
        let mut words = vec!["make"];
        words.extend(named_file.iter().flat_map(|file| ["-f", file]));
        words.push(target);
        words.extend(&assignments);
        start.with_words(&words)
    };
    let mut items = Vec::new();
    for target in targets {
        let call = call_of(target);
        let Some(rule) = makefile.rules.get(target) else {
            items.extend(without_rule(&call, target, text.is_some()));
            continue;
        };
        let mut calls = makefile.prerequisites(rule, &start, &call_of);
        calls.extend(makefile.calls(target, rule, &call));
        let inner = interpreter.calls(&calls);

        let copies = |call: &Call| is_listed("install cp", call.program());
        if target == "install" && calls.iter().any(copies) {
            items.extend(only(&call, Effect::Omitted(Reason::Copy)));
        } else {
            // The name of a file says nothing about what its rule is for.
            let name = if target.contains(['.', '/']) {
                ""
            } else {
                target
            };
            items.extend(summarise(&call, name, inner));
        }
    }
    items
}

fn with_included_files(text: &str, start: &Call) -> String {
    let lists = text
        .lines()
        .filter_map(|line| line.trim_start_matches('-').strip_prefix("include "));
    let files = lists
        .flat_map(str::split_whitespace)
        .take(MAX_INCLUDED_FILES);
    let mut texts = vec![text.to_owned()];
    texts.extend(files.filter_map(|file| start.read(file)));
    texts.join("\n")
}

fn without_rule(call: &Call, target: &str, has_makefile: bool) -> Vec<Item> {
    match target {
        "install" => only(call, Effect::Omitted(Reason::Copy)),
        "check" => unreadable(call, "test"),
        // A pattern rule makes this file.
        _ if has_makefile && target.contains('.') => only(call, Effect::Script(call.line())),
        _ if target.contains('.') => only(call, Effect::Omitted(Reason::UnknownProgram)),
        _ => unreadable(call, target),
    }
}

#[derive(Default)]
struct Makefile {
    variables: Variables,
    exported_names: Vec<String>,
    rules: BTreeMap<String, Rule>,
    first_target: Option<String>,
}

#[derive(Default)]
struct Rule {
    prerequisites: String,
    /// Each line comes with whether it stands in a conditional part.
    lines: Vec<(String, bool)>,
}

impl Makefile {
    fn parse(text: &str, start: &Call) -> Self {
        let mut makefile = Self {
            variables: start.variables.clone(),
            ..Self::default()
        };
        makefile.variables.insert("MAKE".into(), "make".into());
        makefile.variables.extend(
            start
                .folder
                .iter()
                .map(|folder| ("CURDIR".into(), absolute(folder))),
        );

        let mut targets: Vec<String> = Vec::new();
        let mut open_conditions = 0_usize;
        for line in text.replace("\\\n", " ").lines() {
            if let Some(command) = line.strip_prefix('\t') {
                for target in &targets {
                    let rule = makefile.rules.entry(target.clone()).or_default();
                    rule.lines.push((command.to_owned(), open_conditions > 0));
                }
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            match line.split([' ', '(']).next().unwrap_or_default() {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => open_conditions += 1,
                "endif" => open_conditions = open_conditions.saturating_sub(1),
                "" | "else" => {}
                _ => targets = makefile.read_line(line, open_conditions > 0),
            }
        }
        makefile
    }

    /// Reads an assignment or the head of a rule, and returns that rule's targets.
    fn read_line(&mut self, line: &str, is_conditional: bool) -> Vec<String> {
        if let Some((left, value)) = line.split_once('=')
            && !left.trim_end_matches(':').contains(':')
        {
            let name = left.trim_end_matches([':', '?', '+', ' ', '\t']);
            let bare_name = name.trim_start_matches("export ").trim().to_owned();
            if name.starts_with("export ") {
                self.exported_names.push(bare_name.clone());
            }
            let old_value = self.variables.get(&bare_name);
            let value = match (left.chars().last(), old_value) {
                _ if is_conditional => "$(conditional value)".to_owned(),
                (Some('?'), Some(old_value)) => old_value.clone(),
                (Some('+'), Some(old_value)) => format!("{old_value} {value}"),
                _ => searched_program(value).unwrap_or(value.trim()).to_owned(),
            };
            self.variables.insert(bare_name, value);
            return Vec::new();
        }

        let Some((targets, rest)) = line.split_once(':').filter(|_| !line.contains('=')) else {
            return Vec::new();
        };
        let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
        let targets: Vec<String> = self
            .expand(targets)
            .split_whitespace()
            .map(String::from)
            .collect();
        for target in &targets {
            if !target.starts_with('.') && !target.contains('%') {
                self.first_target.get_or_insert_with(|| target.clone());
            }
            let rule = self.rules.entry(target.clone()).or_default();
            rule.prerequisites += &format!(" {prerequisites}");
            rule.lines.push((command.to_owned(), is_conditional));
        }
        targets
    }

    /// Expands variables, of which an unset one is empty. A function stays, so it reads as unknown.
    fn expand(&self, text: &str) -> String {
        let mut expanded = String::new();
        let mut rest = text.to_owned();
        for _ in 0..MAX_EXPANSIONS {
            let Some((before, after)) =
                rest.split_once('$').filter(|_| rest.len() < MAX_TEXT_BYTES)
            else {
                break;
            };
            expanded += before;
            let reference = after
                .strip_prefix(['(', '{'])
                .and_then(|inner| inner.split_once([')', '}']));
            rest = match reference {
                Some((name, after)) if !name.contains([' ', ':', '$']) => {
                    self.variables.get(name).cloned().unwrap_or_default() + after
                }
                _ => {
                    expanded.push('$');
                    after.strip_prefix('$').unwrap_or(after).to_owned()
                }
            };
        }
        expanded + &rest
    }

    fn prerequisites(
        &self,
        rule: &Rule,
        start: &Call,
        call_of: &dyn Fn(&str) -> Call,
    ) -> Vec<Call> {
        let is_tracked = |name: &str| start.resolve(name).is_some_and(|file| exists(&file));
        let names = self.expand(&rule.prerequisites);
        let is_made = |name: &&str| {
            self.rules.contains_key(*name) && !(name.contains('.') && is_tracked(name))
        };
        names
            .split_whitespace()
            .filter(is_made)
            .map(call_of)
            .collect()
    }

    fn calls(&self, target: &str, rule: &Rule, parent: &Call) -> Vec<Call> {
        let mut calls = Vec::new();
        for (line, is_conditional) in &rule.lines {
            let mut parent = parent.clone();
            for name in &self.exported_names {
                parent
                    .variables
                    .insert(name.clone(), self.expand(&format!("$({name})")));
            }
            if *is_conditional {
                parent.doubt = Some(Doubt::Condition);
            }
            let line = self.expand(&line.replace("$@", target));
            calls.extend(calls_in(
                line.trim_start_matches(['@', '-', '+', ' ', '\t']),
                &parent,
            ));
        }
        calls
    }
}

/// Returns the program that a value such as `$(shell which go)` looks for.
fn searched_program(value: &str) -> Option<&str> {
    let command = value.trim().strip_prefix("$(shell ")?;
    let rest = command
        .strip_prefix("which ")
        .or(command.strip_prefix("command -v "))?;
    rest.split([' ', ')']).next()
}
