//! Writes a manifest that has all that its old version names, and what a new version adds to that.
//!
//! This knows JSON, TOML, lines of text and XML elements that are called `dependency`. It knows no
//! package manager's rules, so the result may be invalid. Installing it is what shows that.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use crate::text;
use crate::workspace::diff_hunks;

/// A commit's hash has at least this many digits.
const MIN_HASH_DIGITS: usize = 7;

/// This matches a line, or an XML element that names one dependency in any number of lines.
static LINE: LazyLock<Regex> =
    text::pattern!(r"(?m)^[ \t]*(?s:<dependency>.*?</dependency>).*|^.+");

/// Returns `old` with the dependencies that only `new` has. The others keep their old versions.
pub(super) fn with_additions(old: &str, new: &str) -> Result<String> {
    if let (Ok(old_data), Ok(new_data)) = (serde_json::from_str(old), serde_json::from_str(new)) {
        return Ok(merged(&old_data, &new_data).map_or(old.into(), |data| data.to_string()));
    }
    if let (Ok(old_data), Ok(new_data)) = (toml::from_str(old), toml::from_str(new)) {
        return match merged(&old_data, &new_data) {
            Some(data) => Ok(toml::to_string(&data)?),
            None => Ok(old.into()),
        };
    }
    with_added_lines(old, new)
}

/// Returns `old` with the keys and items that only `new` has, if there are any.
fn merged(old: &Value, new: &Value) -> Option<Value> {
    let mut result = old.clone();
    add_missing(&mut result, new);
    (result != *old).then_some(result)
}

fn add_missing(old: &mut Value, new: &Value) {
    match (old, new) {
        (Value::Object(old_fields), Value::Object(new_fields)) => {
            for (key, new_field) in new_fields {
                add_missing(
                    old_fields.entry(key).or_insert(new_field.clone()),
                    new_field,
                );
            }
        }
        (Value::Array(old_items), Value::Array(new_items)) => {
            let old_names: Vec<String> = old_items.iter().map(item_name).collect();
            let is_added = |item: &&Value| !old_names.contains(&item_name(item));
            old_items.extend(new_items.iter().filter(is_added).cloned());
        }
        _ => {}
    }
}

fn item_name(item: &Value) -> String {
    let text = item
        .as_str()
        .map_or_else(|| item.to_string(), str::to_owned);
    without_versions(&text)
}

/// Compares the lines without their versions, and inserts those that only `new` has.
fn with_added_lines(old: &str, new: &str) -> Result<String> {
    let old_lines: Vec<&str> = split_lines(old);
    let new_lines: Vec<&str> = split_lines(new);
    let old_names: Vec<String> = old_lines.iter().copied().map(without_versions).collect();
    let new_names: Vec<String> = new_lines.iter().copied().map(without_versions).collect();
    let hunks = diff_hunks(
        old_names.concat().as_bytes(),
        new_names.concat().as_bytes(),
        0,
    )?;

    // A line that moves into a block may lose the keyword at its start.
    let has_only_moved = |name: &str| {
        let mut removed_names = hunks.iter().flat_map(|hunk| &old_names[hunk.old.clone()]);
        !name.trim().is_empty() && removed_names.any(|removed| removed.ends_with(name))
    };

    let mut lines = old_lines.clone();
    for hunk in hunks.iter().rev() {
        let added = hunk.new.clone();
        let added = added.filter(|&index| !has_only_moved(&new_names[index]));
        let end = hunk.old.end;
        lines.splice(end..end, added.map(|index| new_lines[index]));
    }
    if lines == old_lines {
        return Ok(old.into());
    }
    Ok(lines.join("\n") + "\n")
}

fn split_lines(text: &str) -> Vec<&str> {
    LINE.find_iter(text).map(|line| line.as_str()).collect()
}

/// Returns a line with the words of `text`, each after a space, and without versions or a comment.
fn without_versions(text: &str) -> String {
    let is_comment = |part: &str| part.starts_with('#') || part.starts_with("//");
    let is_separator = |c: char| !c.is_alphanumeric() && !"._-".contains(c);

    let mut line = String::new();
    for part in text.split_whitespace().take_while(|part| !is_comment(part)) {
        for word in part.split(is_separator) {
            if !word.is_empty() && !is_version(word) {
                line.push(' ');
                line.push_str(word);
            }
        }
    }
    line + "\n"
}

fn is_version(word: &str) -> bool {
    let first_part = word.split(['.', '-']).next().unwrap_or(word);
    let is_number = first_part.trim_start_matches('v').parse::<u64>().is_ok();
    let is_hash = word.len() >= MIN_HASH_DIGITS && word.chars().all(|c| c.is_ascii_hexdigit());
    is_number || is_hash
}

#[cfg(test)]
mod tests {
    use super::with_additions;

    #[test]
    fn what_is_added_joins_the_old_versions_and_what_is_removed_stays() {
        for (old, new, expected) in [
            ("a==1\n", "b==1\na>=2 # why\n", "b==1\na==1\n"),
            ("a==1\nc\n", "a==2\nb==1\n", "a==1\nc\nb==1\n"),
            ("a==1\nc==1\n", "c==2\na==2\n", "a==1\nc==1\n"),
            (
                "require x/a v1.0.0\n",
                "require (\n x/a v1.1.0\n x/b v2.0.0\n)\n",
                "require x/a v1.0.0\nrequire (\n x/b v2.0.0\n)\n",
            ),
            (
                "<d>\n<n>a</n>\n<v>1</v>\n</d>\n",
                "<d>\n<n>a</n>\n<v>2</v>\n</d>\n<d>\n<n>b</n>\n<v>3</v>\n</d>\n",
                "<d>\n<n>a</n>\n<v>1</v>\n</d>\n<d>\n<n>b</n>\n<v>3</v>\n</d>\n",
            ),
            (
                "<dependency>\n<n>a</n>\n</dependency>\n",
                "<dependency>\n<n>b</n>\n</dependency>\n",
                "<dependency>\n<n>a</n>\n</dependency>\n<dependency>\n<n>b</n>\n</dependency>\n",
            ),
            (
                r#"{"needs": {"a": "1", "c": "1"}}"#,
                r#"{"needs": {"a": "2", "b": "1"}}"#,
                r#"{"needs":{"a":"1","c":"1","b":"1"}}"#,
            ),
            (
                "[project]\nneeds = ['a==1']",
                "[project]\nneeds = ['a>=2,<3', 'b']",
                "[project]\nneeds = [\"a==1\", \"b\"]\n",
            ),
        ] {
            assert_eq!(with_additions(old, new).unwrap(), expected);
        }
    }

    #[test]
    fn a_bump_alone_leaves_the_file_as_it_was() {
        for (old, new) in [
            ("a @ git+x@0123abc", "a @ git+x@fedc987"),
            ("setup(needs=['a'])", "setup(needs=['a>=2.0'])"),
            ("{ \"a\": \"1\" }", "{ \"a\": \"2\" }"),
            ("a = '1' # old", "a = { version = '2' }"),
        ] {
            assert_eq!(with_additions(old, new).unwrap(), old);
        }
    }
}
