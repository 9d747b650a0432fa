//! Parses a repository's `skills.sh`, whose lines are `key: "value"` or `KEY=value`. Despite its
//! name, the file is never executed.

use std::collections::BTreeMap;

use crate::input;

const KNOWN_KEYS: [&str; 10] = [
    "language",
    "framework",
    "test_runner",
    "test_directory",
    "test_command",
    "setup_command",
    "package_manager",
    "requirements_file",
    "code_formatter",
    "type_checker",
];

/// Each pair is an opening quote and its closing quote.
const QUOTES: [(char, char); 3] = [('"', '"'), ('\'', '\''), ('“', '”')];

/// The contents of a `skills.sh` file.
#[derive(Default)]
pub struct SkillsFile {
    /// The keys are in lower case, with `_` in place of `-`.
    pub values: BTreeMap<String, String>,
    /// A key that looks misspelt only gets a warning, because any key may be a fact for the model.
    pub warnings: Vec<String>,
}

impl SkillsFile {
    /// Parses `text`, and skips each line that does not give a key a value.
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        for (number, line) in (1..).zip(text.lines()) {
            let Some((key, value)) = parse_line(line) else {
                continue;
            };
            if let Some(meant) = input::closest_name(&key, KNOWN_KEYS)
                && meant != key
            {
                file.warnings.push(format!(
                    "line {number}: `{key}` is no setting; did you mean `{meant}`?"
                ));
            }
            file.values.insert(key, value);
        }
        file
    }
}

fn parse_line(line: &str) -> Option<(String, String)> {
    let (key, value) = line.split_once([':', '='])?;
    Some((parse_key(key)?, parse_value(value)?))
}

fn parse_key(text: &str) -> Option<String> {
    let normalized = text.trim().to_lowercase().replace('-', "_");
    let without_export = normalized.trim_start_matches("export ").trim();
    let key = without_export.trim_matches(['"', '\'']);

    let is_word = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_word && !key.is_empty()).then(|| key.to_owned())
}

/// Returns the value without its quotes or its comment. An empty value and `none` count as no value.
fn parse_value(text: &str) -> Option<String> {
    let text = text.trim();
    let before_comment = text.split(" #").next().unwrap_or_default();
    let value = between_quotes(text).unwrap_or(before_comment).trim();

    if value.is_empty() || value.eq_ignore_ascii_case("none") {
        return None;
    }
    Some(value.to_owned())
}

/// Returns what is quoted, if `text` starts with a quote that is closed again.
fn between_quotes(text: &str) -> Option<&str> {
    QUOTES.into_iter().find_map(|(opening, closing)| {
        let (quoted, _) = text.strip_prefix(opening)?.split_once(closing)?;
        Some(quoted)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_survives_any_spelling_and_any_neighbour() {
        let spellings = [
            "key: \"a: b\"",
            "  KEY:'a: b' # why",
            "key : a: b  # why",
            "export KEY=\"a: b\"",
            "\"key\": “a: b”",
        ];
        let other_lines = [
            "#!/bin/sh",
            "# key: no",
            "echo key: no",
            "",
            ":",
            "other: \"",
            "key:",
            "é: x",
        ];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut lines: Vec<_> = (0..5)
                .map(|_| other_lines[random.usize(..other_lines.len())])
                .collect();
            let position = random.usize(..=lines.len());
            lines.insert(position, spellings[random.usize(..spellings.len())]);

            let file = SkillsFile::parse(&lines.join("\n"));
            assert_eq!(file.values["key"], "a: b", "{lines:?}");
        }
    }
}
