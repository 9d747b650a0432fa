//! Says what a manifest asks to have installed, for a runner's `read_manifests`, and which files
//! installing leaves in the tree, for its `describe_setup`.

use serde_json::Value;

use crate::repo;
use crate::trees::SetupDetails;

/// A user's `setup` command may call any package manager, so this covers the common ones.
const INSTALLED_FILES: &[&str] = &[
    "**/{node_modules,.yarn,.pnpm-store,.husky,.bundle,.venv,venv,.tox,.eggs}",
    "**/{node_modules,.yarn,.pnpm-store,.husky,.bundle,.venv,venv,.tox,.eggs}/**",
    "**/{*.egg-info,*.dist-info,__pycache__}/**",
    "**/{*.lock,*-lock.json,*-lock.yaml,go.sum,go.work.sum,.pnp.*,*.log}",
];

/// The default knows the usual folders of installed packages, and has no commands.
impl Default for SetupDetails {
    fn default() -> Self {
        Self {
            installed: repo::globs_in("", INSTALLED_FILES),
            generators: Vec::new(),
            fetch: Vec::new(),
            caches: Vec::new(),
        }
    }
}

/// Returns the default details for a set-up that also installs packages into a `vendor` folder.
pub fn vendoring_setup() -> SetupDetails {
    let mut details = SetupDetails::default();
    details.installed.push("**/vendor/**".into());
    details
}

/// Answers `read_manifests` by calling `entries_of` with the path and the text of each file. A file
/// that the tree lacks has no entries, and one that is not UTF-8 text is not understood.
pub fn read_each(
    paths: &[String],
    entries_of: impl Fn(&str, &str) -> Option<Vec<String>>,
) -> Vec<Option<Vec<String>>> {
    let mut answers = Vec::new();
    for (path, contents) in paths.iter().zip(repo::read(paths)) {
        answers.push(match contents {
            Some(bytes) => str::from_utf8(&bytes)
                .ok()
                .and_then(|text| entries_of(path, text.trim_start_matches('\u{feff}'))),
            // A link or a very large file is there, but cannot be read.
            None if repo::has(path, "") => None,
            None => Some(Vec::new()),
        });
    }
    answers
}

/// Returns an entry such as `dependencies/left-pad = "1"` for each value in a parsed manifest. Each
/// item of a list is an entry of its own.
pub fn flatten(value: &Value) -> Vec<String> {
    let mut entries = Vec::new();
    add_entries("", value, &mut entries);
    entries
}

fn add_entries(key: &str, value: &Value, entries: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            for (name, field) in fields {
                add_entries(&crate::path::join(key, name), field, entries);
            }
        }
        Value::Array(items) => entries.extend(items.iter().map(|item| format!("{key} += {item}"))),
        _ => entries.push(format!("{key} = {value}")),
    }
}

/// Removes `names` from the table at `pointer`, which is a JSON pointer such as `/tool`.
pub fn remove_keys(manifest: &mut Value, pointer: &str, names: &[&str]) {
    if let Some(Value::Object(fields)) = manifest.pointer_mut(pointer) {
        fields.retain(|name, _| !names.contains(&name.as_str()));
    }
}

/// Removes all but `names` from the table at `pointer`.
pub fn keep_keys(manifest: &mut Value, pointer: &str, names: &[&str]) {
    if let Some(Value::Object(fields)) = manifest.pointer_mut(pointer) {
        fields.retain(|name, _| names.contains(&name.as_str()));
    }
}

/// Returns the lines of `text` without comments, blank lines and extra spaces. A comment begins
/// with a word that starts with `comment_marker`.
pub fn lines(text: &str, comment_marker: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for line in text.lines() {
        let words: Vec<&str> = line
            .split_whitespace()
            .take_while(|word| !word.starts_with(comment_marker))
            .collect();
        if !words.is_empty() {
            lines.push(words.join(" "));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::repository;

    #[test]
    fn every_value_and_every_item_is_an_entry() {
        let entries = flatten(&json!({"a": {"b": "1", "empty": {}}, "list": ["x", {"y": 2}]}));

        assert_eq!(
            entries,
            [r#"a/b = "1""#, r#"list += "x""#, r#"list += {"y":2}"#]
        );
    }

    #[test]
    fn a_missing_file_names_nothing_and_a_marker_inside_a_word_is_no_comment() {
        repository(&[("here", "# top\n\n a  b # why\nurl#egg\n")]);

        let answers = read_each(&["here".into(), "gone".into()], |_, text| {
            Some(lines(text, "#"))
        });

        assert_eq!(
            answers,
            [Some(vec!["a b".into(), "url#egg".into()]), Some(vec![])]
        );
    }
}
