//! Instances in SWE-bench's format.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::failure::FailureKind;
use crate::github::RepoName;
use crate::input;

const LARGEST_DATA: usize = 1 << 30;

/// Of all this, a run gets only the repository, the commit and the statement.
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
    #[serde(rename = "FAIL_TO_PASS", default, deserialize_with = "names")]
    pub fail_to_pass: Vec<String>,
    #[serde(rename = "PASS_TO_PASS", default, deserialize_with = "names")]
    pub pass_to_pass: Vec<String>,
}

/// The published sets have the list as JSON inside a string.
fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => serde_json::from_str(&text),
        list => serde_json::from_value(list),
    }
    .map_err(de::Error::custom)
}

/// From JSON lines, or one JSON list.
pub fn read(path: &Path) -> Result<Vec<Instance>> {
    let hint = "Give JSON lines or a JSON list, with instance_id, repo, base_commit and problem_statement in each object.";
    let read = input::read(path, LARGEST_DATA).map_err(|error| error.to_string());
    read.and_then(|bytes| parse(&bytes)).map_err(|problem| {
        FailureKind::Usage.error(format!("cannot use {}: {problem}", path.display()), hint)
    })
}

fn parse(bytes: &[u8]) -> Result<Vec<Instance>, String> {
    let (text, mut objects) = (input::decode_any_size(bytes)?, Vec::new());
    for value in serde_json::Deserializer::from_str(&text).into_iter() {
        match value.map_err(|error| error.to_string())? {
            Value::Array(items) => objects.extend(items),
            object => objects.push(object),
        }
    }
    let mut seen = HashSet::new();
    let one = |(number, object)| {
        let instance: Instance = serde_json::from_value(object)
            .map_err(|error| format!("instance {number}: {error}"))?;
        let id = &instance.instance_id;
        let is_file_name = id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.len() < 200
            && id
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let problem = if !is_file_name {
            "its id may hold only letters, digits, -, _ and ."
        } else if !seen.insert(id.to_lowercase()) {
            "an earlier one has the same id"
        } else if instance.problem_statement.trim().is_empty() {
            "its problem_statement is empty"
        } else {
            return Ok(instance);
        };
        Err(format!("instance {number}: {problem}"))
    };
    let instances: Vec<Instance> = (1..).zip(objects).map(one).collect::<Result<_, _>>()?;
    if instances.is_empty() {
        Err("it is empty".into())
    } else {
        Ok(instances)
    }
}
