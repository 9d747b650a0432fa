//! Reads files as people save them, in the formats that version files and manifests have.

use patchproof_sdk::{path, repo};
use serde_json::Value;
use toml::de::DeValue;

use crate::reader::{Reader, Versions};

/// Returns the path and the text of each file in `folder` that `name` matches. It is a glob only if
/// it has a `*`, because a glob costs a search of the whole tree.
pub fn texts(folder: &str, name: &str) -> Vec<(String, String)> {
    let paths = if name.contains('*') {
        repo::find(folder, &[name])
    } else {
        vec![path::join(folder, name)]
    };
    let contents = repo::read(&paths);
    let files = paths.into_iter().zip(contents);
    files
        .filter_map(|(path, bytes)| Some((path, decode(&bytes?))))
        .collect()
}

/// PowerShell writes UTF-16 for a command such as `node --version > .nvmrc`.
fn decode(bytes: &[u8]) -> String {
    let text = match bytes {
        [0xff, 0xfe, ..] | [_, 0, ..] => decode_utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, _, ..] => decode_utf16(bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    let text = text.trim_start_matches('\u{feff}');
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn decode_utf16(bytes: &[u8], to_unit: fn([u8; 2]) -> u16) -> String {
    let (pairs, _) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(to_unit).collect();
    String::from_utf16_lossy(&units)
}

/// Iterates over the lines that have more than a `#` comment, without that comment.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(|line| line.split_once('#').map_or(line, |(code, _)| code).trim())
        .filter(|line| !line.is_empty())
}

/// Reads a file that has a version on each line.
pub fn read_lines(text: &str, read: Reader) -> Versions {
    lines(text).flat_map(read).collect()
}

/// Returns the value of the first line such as `key = value`.
pub fn property<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    lines(text).find_map(|line| {
        let (name, value) = line.split_once('=')?;
        (name.trim() == key).then(|| value.trim())
    })
}

/// Iterates over what stands between quotes in source code.
pub fn string_literals(code: &str) -> impl Iterator<Item = &str> {
    code.split(['"', '\'']).skip(1).step_by(2)
}

/// Passes the contents of a JSON file to `read`.
pub fn read_json(text: &str, read: impl Fn(&Value) -> Versions) -> Versions {
    match serde_json::from_str(text) {
        Ok(document) => read(&document),
        Err(_) => vec![Err("the file is not valid JSON".into())],
    }
}

/// Passes the contents of a TOML file to `read`.
pub fn read_toml(text: &str, read: impl Fn(&Value) -> Versions) -> Versions {
    match toml::de::DeTable::parse(text) {
        Ok(table) => read(&to_json(&DeValue::Table(table.into_inner()))),
        Err(_) => vec![Err("the file is not valid TOML".into())],
    }
}

/// A number keeps its text, because the version 3.10 is not 3.1.
fn to_json(value: &DeValue) -> Value {
    match value {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(number) => number.as_str().into(),
        DeValue::Float(number) => number.as_str().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(_) => Value::Null,
        DeValue::Array(items) => items.iter().map(|item| to_json(item.get_ref())).collect(),
        DeValue::Table(table) => table
            .iter()
            .map(|(key, item)| (key.get_ref().as_ref(), to_json(item.get_ref())))
            .collect(),
    }
}

/// Passes a setting of a JSON or TOML file to `read`, if the file has that setting.
pub fn read_setting(value: &Value, read: Reader) -> Versions {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => read(text.trim()),
        other => read(&other.to_string()),
    }
}

/// Returns the items of a list, or else the value alone.
pub fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        other => std::slice::from_ref(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_and_line_end_gives_the_same_lines() {
        for text in ["\u{feff}# é\r\n v22 \t# why\r\n\r\n20", "v22\r20\r"] {
            let units = || text.encode_utf16();
            for bytes in [
                text.as_bytes().to_vec(),
                units().flat_map(u16::to_le_bytes).collect(),
                units().flat_map(u16::to_be_bytes).collect(),
            ] {
                assert_eq!(lines(&decode(&bytes)).collect::<Vec<_>>(), ["v22", "20"]);
            }
        }
    }
}
