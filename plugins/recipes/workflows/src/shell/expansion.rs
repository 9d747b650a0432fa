//! Removes the quotes from a word and expands its variables.

use super::tokens::part_length;

/// A script can double a value again and again, so a longer one counts as unknown.
const MAX_VALUE_BYTES: usize = 4000;

/// Gives the value of a variable, or the output of a command if the name starts with `(`.
pub type LookUp<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Expands `word`, which may give any number of words. What is unknown keeps its `$`.
pub fn expand(word: &str, look_up: LookUp) -> Vec<String> {
    if word == "\"$@\"" {
        return expand("$@", look_up);
    }
    let mut words = Vec::new();
    let mut current: Option<String> = None;
    for (text, is_split) in parts(word, false, look_up) {
        if !is_split {
            current.get_or_insert_default().push_str(&text);
            continue;
        }
        for character in text.chars() {
            if character.is_whitespace() {
                words.extend(current.take());
            } else {
                current.get_or_insert_default().push(character);
            }
        }
    }
    words.extend(current);
    words
}

/// Expands the value of an assignment, which is never split.
pub fn expand_value(word: &str, look_up: LookUp) -> String {
    let parts = parts(word, false, look_up).into_iter();
    parts.map(|(text, _)| text).collect()
}

/// Returns each part's text, and whether the shell splits it at spaces.
fn parts(word: &str, is_quoted: bool, look_up: LookUp) -> Vec<(String, bool)> {
    let mut expanded = Vec::new();
    let mut rest = word;
    while !rest.is_empty() {
        let length = match rest.strip_prefix('$') {
            Some(name) if !name.starts_with(['(', '{']) => 1 + name_length(name),
            _ if is_quoted && rest.starts_with(['\'', '"', '(']) => 1,
            _ => part_length(rest),
        };
        let (part, after) = rest.split_at(length);
        rest = after;

        let mut characters = part.chars();
        let first = characters.next();
        let tail = characters.as_str();
        match first {
            Some('\'') if !is_quoted => expanded.push((without_end(tail, '\'').into(), false)),
            Some('"') if !is_quoted => {
                expanded.push((String::new(), false));
                expanded.extend(parts(without_end(tail, '"'), true, look_up));
            }
            Some('\\') if tail == "\n" => {}
            Some('\\') if !is_quoted || "\"\\$`".contains(tail) => {
                expanded.push((tail.into(), false))
            }
            Some('$' | '`') => expanded.push(match substitute(part, look_up) {
                Some(value) => (value.clone(), !is_quoted && !value.contains('$')),
                None => (part.into(), false),
            }),
            _ => expanded.push((part.into(), false)),
        }
    }
    expanded
}

fn without_end(text: &str, end: char) -> &str {
    text.strip_suffix(end).unwrap_or(text)
}

fn name_length(text: &str) -> usize {
    if text.starts_with(['@', '*']) {
        return 1;
    }
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.find(|c| !is_name_part(c)).unwrap_or(text.len())
}

fn substitute(part: &str, look_up: LookUp) -> Option<String> {
    let value = if let Some(command) = part.strip_prefix('`') {
        look_up(&format!("({})", without_end(command, '`')))
    } else if let Some(inner) = part.strip_prefix("${") {
        let inner = without_end(inner, '}');
        match inner.split_once(":-") {
            Some((name, default)) if name_length(name) == name.len() => {
                let value = look_up(name).filter(|value| !value.is_empty());
                Some(value.unwrap_or_else(|| default.trim_matches(['"', '\'']).to_owned()))
            }
            _ => look_up(inner),
        }
    } else {
        look_up(part.strip_prefix('$')?)
    };
    value.filter(|value| value.len() <= MAX_VALUE_BYTES)
}
