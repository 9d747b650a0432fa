//! An example tool plugin for JSON files.
//!
//! Its three tools show the three levels of access: `json_get` only reads, `json_set` needs the
//! `edit` grant, and `json_history` needs the `process` grant.

use patchproof_sdk::tool::{Guest, Spec};
use patchproof_sdk::{edit, process, repo};
use serde_json::{Map, Value, json};

struct JsonTools;
patchproof_sdk::export_tool!(JsonTools);

impl Guest for JsonTools {
    fn describe() -> Vec<Spec> {
        vec![
            spec(
                "json_get",
                "Show one value of a JSON file. `pointer` is as in `/scripts/test`.",
                &["path", "pointer"],
            ),
            spec(
                "json_set",
                "Replace one value of a JSON file, which is then written with sorted keys. \
                 `value` is JSON text.",
                &["path", "pointer", "value"],
            ),
            spec(
                "json_history",
                "Show the last commits that changed a JSON file.",
                &["path"],
            ),
        ]
    }

    fn call(name: String, arguments: String) -> Result<String, String> {
        let arguments = parse_json(&arguments)?;
        let path = string_argument(&arguments, "path")?;
        if name == "json_history" {
            return recent_commits(path);
        }

        let text = repo::text("", path).ok_or(format!("{path} is no tracked file."))?;
        let mut document = parse_json(&text)?;
        let pointer = string_argument(&arguments, "pointer")?;
        let value = document
            .pointer_mut(pointer)
            .ok_or(format!("{path} has no value there."))?;

        match name.as_str() {
            "json_get" => Ok(format!("{value:#}")),
            "json_set" => {
                *value = parse_json(string_argument(&arguments, "value")?)?;
                edit::write(path, &format!("{document:#}\n"))
            }
            _ => Err(format!("There is no tool named {name}.")),
        }
    }
}

/// Describes a tool whose parameters are all required strings.
fn spec(name: &str, description: &str, parameter_names: &[&str]) -> Spec {
    let properties: Map<_, _> = parameter_names
        .iter()
        .map(|parameter| (parameter.to_string(), json!({"type": "string"})))
        .collect();
    let schema = json!({"type": "object", "properties": properties, "required": parameter_names});
    Spec {
        name: name.into(),
        description: description.into(),
        parameters: schema.to_string(),
    }
}

/// The host does not check the model's arguments against the schema, so any may be missing.
fn string_argument<'a>(arguments: &'a Value, name: &str) -> Result<&'a str, String> {
    arguments[name]
        .as_str()
        .ok_or(format!("Give `{name}` as a string."))
}

fn parse_json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| format!("That is not JSON: {error}."))
}

fn recent_commits(path: &str) -> Result<String, String> {
    // The model chooses the path, so `--` keeps git from reading it as an option.
    let command = ["git", "log", "-5", "--format=%as %s", "--", path].map(String::from);
    let finished = process::run(&command)?;
    Ok(finished.output)
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{commands, repository};

    use super::*;

    fn call(name: &str, pointer: &str) -> Result<String, String> {
        let arguments = json!({"path": "a.json", "pointer": pointer, "value": "2"});
        JsonTools::call(name.into(), arguments.to_string())
    }

    #[test]
    fn json_get_shows_what_json_set_wrote() {
        repository(&[("a.json", r#"{"list": [1]}"#)]);

        assert!(call("json_set", "/list/0").is_ok());
        assert!(call("json_set", "/other").is_err());
        assert_eq!(call("json_get", "/list/0"), Ok("2".into()));
    }

    #[test]
    fn git_cannot_read_the_path_as_an_option() {
        commands(|command| process::Finished {
            exit_status: Some(0),
            output: command[4..].join(" "),
        });
        assert_eq!(call("json_history", ""), Ok("-- a.json".into()));
    }
}
