//! Reads the test commands of a plain `tox.ini`.

use super::effect::{Effect, Item, TestRun, only};
use super::interpreter::Interpreter;
use super::scripts::calls_in;
use crate::call::{Call, is_known};
use crate::names::{is_for_checks, is_for_special_tests};
use crate::shell::assignment;

pub fn interpret(interpreter: &Interpreter, call: &Call) -> Vec<Item> {
    let mut names = call.values_of(&["-e", "-f", "-m"]);
    names.extend(call.variables.get("TOXENV").map(String::as_str));
    let names: Vec<&str> = names.iter().flat_map(|list| list.split(',')).collect();
    let test_name = names
        .iter()
        .find(|name| !is_for_checks(name) && !name.starts_with("pkg"));
    if call.has("--notest") || (test_name.is_none() && !names.is_empty()) {
        return only(call, Effect::Needless);
    }

    // The other environments mostly repeat the first with other versions.
    let first_name = test_name.unwrap_or(&"py");
    let is_special = |name: &&&str| *name != first_name && is_for_special_tests(name);
    let read_names = [first_name]
        .into_iter()
        .chain(names.iter().filter(is_special));
    read_names
        .flat_map(|name| test_runs(interpreter, call, name))
        .collect()
}

fn test_runs(interpreter: &Interpreter, call: &Call, name: &str) -> Vec<Item> {
    let mut items = interpreter.calls(&calls(call, name).unwrap_or_default());
    // The Python runners install what tox would.
    items.retain(|item| matches!(item.effect, Effect::Tests(_)));
    if items.is_empty() {
        return only(call, Effect::Tests(TestRun::default()));
    }
    items
}

/// Returns the commands of one environment. Lines that apply only to some environments are left
/// out.
fn calls(call: &Call, name: &str) -> Option<Vec<Call>> {
    let text = call.read("tox.ini")?.replace("\\\n", " ");
    let setting = |key: &str| {
        lines(&text, &format!("[testenv:{name}]"), key).or_else(|| lines(&text, "[testenv]", key))
    };
    if setting("changedir").is_some() {
        return None;
    }

    let mut parent = call.clone();
    for line in setting("setenv").unwrap_or_default() {
        let line = substitute(&line.replacen(" = ", "=", 1), "");
        if let Some((name, value)) = assignment(&line).filter(|_| is_known(&line)) {
            parent.variables.insert(name.into(), value.into());
        }
    }

    let passed_words = call.words.iter().skip_while(|word| *word != "--").skip(1);
    let passed_line = call.with_words(&passed_words.collect::<Vec<_>>()).line();
    let commands = setting("commands")?.into_iter();
    let commands =
        commands.filter(|line| !line.split(' ').next().unwrap_or_default().ends_with(':'));
    let calls = commands.flat_map(|line| calls_in(&substitute(line, &passed_line), &parent));
    Some(calls.collect())
}

/// Returns the lines of a key's value. tox ignores the underscores in a key.
fn lines<'a>(text: &'a str, section: &str, key: &str) -> Option<Vec<&'a str>> {
    let from_header = text.lines().skip_while(|line| line.trim() != section);
    let mut section_lines = from_header
        .skip(1)
        .take_while(|line| !line.starts_with('['));
    let first_line = section_lines.find_map(|line| {
        let (name, value) = line.split_once('=')?;
        (name.trim_end().replace('_', "") == key).then_some(value)
    })?;
    let more_lines = section_lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let all_lines = [first_line].into_iter().chain(more_lines).map(str::trim);
    Some(
        all_lines
            .filter(|line| !line.is_empty() && !line.starts_with(['#', ';']))
            .collect(),
    )
}

/// Fills in tox's substitutions. One that we do not know becomes an unknown variable.
fn substitute(line: &str, passed_line: &str) -> String {
    let mut filled = String::new();
    // The commands start in the folder of tox.ini.
    let line = line
        .replace("{toxinidir}", ".")
        .replace("{tox_root}", ".")
        .replace("{/}", "/");
    let mut rest = line.as_str();
    while let Some((before, after)) = rest.split_once('{')
        && let Some((inner, after)) = after.split_once('}')
    {
        filled += before;
        filled += match inner.split_once(':').unwrap_or((inner, "")) {
            _ if inner.contains('{') => "$UNKNOWN",
            ("posargs", default) if passed_line.is_empty() => default,
            ("posargs", _) => passed_line,
            ("envpython" | "env_python", _) => "python",
            _ => "$UNKNOWN",
        };
        rest = after;
    }
    filled + rest
}
