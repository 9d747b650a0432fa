//! Reads instances in SWE-bench's format.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::failure::FailureKind;
use crate::github::RepoName;
use crate::input;

const MAX_FILE_BYTES: usize = 1 << 30;
const MAX_ID_BYTES: usize = 199;

/// One issue of a data set, with the fix that its maintainers accepted.
///
/// A run gets only the repository, the commit and the problem statement. The rest is for grading.
#[derive(Deserialize)]
pub struct Instance {
    pub instance_id: String,
    pub repo: RepoName,
    pub base_commit: String,
    pub problem_statement: String,
    #[serde(default)]
    pub patch: String,
    #[serde(default)]
    pub test_patch: String,
    #[serde(rename = "FAIL_TO_PASS", default, deserialize_with = "test_names")]
    pub fail_to_pass: Vec<String>,
    #[serde(rename = "PASS_TO_PASS", default, deserialize_with = "test_names")]
    pub pass_to_pass: Vec<String>,
}

/// Reads a list of names. The published data sets have that list as JSON inside a string.
fn test_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let names = match Value::deserialize(deserializer)? {
        Value::String(text) => serde_json::from_str(&text),
        list => serde_json::from_value(list),
    };
    names.map_err(de::Error::custom)
}

/// Reads a file that has JSON lines or one JSON list.
pub fn read(path: &Path) -> Result<Vec<Instance>> {
    let unusable = |problem: String| {
        FailureKind::Usage.error(
            format!("cannot use {}: {problem}", path.display()),
            "Give JSON lines or a JSON list, \
             with instance_id, repo, base_commit and problem_statement in each object.",
        )
    };
    let bytes = input::read(path, MAX_FILE_BYTES).map_err(|error| unusable(error.to_string()))?;
    parse(&bytes).map_err(unusable)
}

fn parse(bytes: &[u8]) -> Result<Vec<Instance>, String> {
    let text = input::decode_any_size(bytes)?;
    let mut objects = Vec::new();
    for value in serde_json::Deserializer::from_str(&text).into_iter() {
        match value.map_err(|error| error.to_string())? {
            Value::Array(items) => objects.extend(items),
            object => objects.push(object),
        }
    }
    if objects.is_empty() {
        return Err("it is empty".into());
    }

    let mut seen_ids = HashSet::new();
    let mut instances = Vec::new();
    for (number, object) in (1..).zip(objects) {
        let instance = parse_instance(object, &mut seen_ids)
            .map_err(|problem| format!("instance {number}: {problem}"))?;
        instances.push(instance);
    }
    Ok(instances)
}

fn parse_instance(object: Value, seen_ids: &mut HashSet<String>) -> Result<Instance, String> {
    let instance: Instance = serde_json::from_value(object).map_err(|error| error.to_string())?;
    // The id names the record's file, and some file systems ignore case.
    if !is_safe_file_name(&instance.instance_id) {
        return Err("its id may hold only letters, digits, -, _ and .".into());
    }
    if !seen_ids.insert(instance.instance_id.to_lowercase()) {
        return Err("an earlier one has the same id".into());
    }
    if instance.problem_statement.trim().is_empty() {
        return Err("its problem_statement is empty".into());
    }
    Ok(instance)
}

fn is_safe_file_name(id: &str) -> bool {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    id.starts_with(|first: char| first.is_ascii_alphanumeric())
        && id.len() <= MAX_ID_BYTES
        && id.chars().all(is_allowed)
}
