//! Tools for JSON files: one only reads, one needs `edit`, and one needs `process`.

use patchproof_sdk::tool::{Guest, Spec};
use patchproof_sdk::{edit, process, repo};
use serde_json::{Map, Value, json};

struct JsonTools;
patchproof_sdk::export_tool!(JsonTools);

impl Guest for JsonTools {
    fn describe() -> Vec<Spec> {
        let spec = |name: &str, description: &str, arguments: &[&str]| {
            let properties: Map<_, _> = arguments
                .iter()
                .map(|key| (key.to_string(), json!({"type": "string"})))
                .collect();
            let parameters =
                json!({"type": "object", "properties": properties, "required": arguments})
                    .to_string();
            Spec {
                name: name.into(),
                description: description.into(),
                parameters,
            }
        };
        vec![
            spec(
                "json_get",
                "Show one value of a JSON file. `pointer` is as in `/scripts/test`.",
                &["path", "pointer"],
            ),
            spec(
                "json_set",
                "Replace one value of a JSON file, which is then written with sorted keys. `value` is JSON text.",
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
        let arguments = parse(&arguments)?;
        let text = |key: &str| {
            arguments[key]
                .as_str()
                .ok_or(format!("Give `{key}` as a string."))
        };
        let path = text("path")?;
        if name == "json_history" {
            return Ok(process::run(
                &["git", "log", "-5", "--format=%as %s", "--", path].map(String::from),
            )?
            .output);
        }
        let mut document =
            parse(&repo::text("", path).ok_or(format!("{path} is no tracked file."))?)?;
        let value = document
            .pointer_mut(text("pointer")?)
            .ok_or(format!("{path} has no value there."))?;
        match name.as_str() {
            "json_get" => Ok(format!("{value:#}")),
            "json_set" => {
                *value = parse(text("value")?)?;
                edit::write(path, &format!("{document:#}\n"))
            }
            _ => Err(format!("There is no tool named {name}.")),
        }
    }
}

fn parse(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| format!("That is not JSON: {error}."))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{commands, repository};

    use super::*;

    fn call(name: &str, pointer: &str) -> Result<String, String> {
        JsonTools::call(
            name.into(),
            json!({"path": "a.json", "pointer": pointer, "value": "2"}).to_string(),
        )
    }

    #[test]
    fn a_value_that_was_set_is_the_one_that_is_got() {
        repository(&[("a.json", r#"{"list": [1]}"#)]);
        assert!(call("json_set", "/list/0").is_ok() && call("json_set", "/other").is_err());
        assert_eq!(call("json_get", "/list/0"), Ok("2".into()));
    }

    #[test]
    fn the_path_is_no_option_to_git() {
        commands(|command| process::Finished {
            exit_status: Some(0),
            output: command[4..].join(" "),
        });
        assert_eq!(call("json_history", ""), Ok("-- a.json".into()));
    }
}
