//! A repository's `skills.sh`: `key: "value"` or `KEY=value` lines. It is never executed.

use std::collections::BTreeMap;

use crate::input;

const KEYS: [&str; 10] = [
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

#[derive(Default)]
pub struct Pairs {
    pub values: BTreeMap<String, String>,
    /// Any other key is a fact for the model, so one that looks misspelt cannot be an error.
    pub warnings: Vec<String>,
}

impl Pairs {
    /// A line that is no pair is passed over.
    pub fn parse(text: &str) -> Self {
        let mut pairs = Self::default();
        for (number, (key, value)) in (1..)
            .zip(text.lines())
            .filter_map(|(number, line)| Some((number, pair(line)?)))
        {
            if let Some(meant) = input::closest_name(&key, KEYS).filter(|meant| *meant != key) {
                pairs.warnings.push(format!(
                    "line {number}: `{key}` is no setting; did you mean `{meant}`?"
                ));
            }
            pairs.values.insert(key, value);
        }
        pairs
    }
}

fn pair(line: &str) -> Option<(String, String)> {
    let (key, value) = line.split_once([':', '='])?;
    let key = key.trim().to_lowercase().replace('-', "_");
    let (key, value) = (
        key.trim_start_matches("export ")
            .trim()
            .trim_matches(['"', '\'']),
        value.trim(),
    );
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”')];
    let quoted = quotes
        .into_iter()
        .find_map(|(open, close)| Some(value.strip_prefix(open)?.split_once(close)?.0));
    let value = quoted
        .unwrap_or_else(|| value.split(" #").next().unwrap_or_default())
        .trim();
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_key && !value.is_empty() && !value.eq_ignore_ascii_case("none"))
        .then(|| (key.to_owned(), value.to_owned()))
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
        let others = [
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
                .map(|_| others[random.usize(..others.len())])
                .collect();
            lines.insert(
                random.usize(..6),
                spellings[random.usize(..spellings.len())],
            );
            assert_eq!(
                Pairs::parse(&lines.join("\n")).values["key"],
                "a: b",
                "{lines:?}"
            );
        }
    }
}
