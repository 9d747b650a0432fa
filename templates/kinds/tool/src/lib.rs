//! A tool that lists TODO comments. `vendor/wit/tool.wit` documents each call.

use patchproof_sdk::repo;
use patchproof_sdk::tool::{Guest, Spec};
use serde_json::{Value, json};

struct Tools;
patchproof_sdk::export_tool!(Tools);

impl Guest for Tools {
    /// Returns the tools to offer to the model, each with a JSON Schema for its arguments.
    fn describe() -> Vec<Spec> {
        let description =
            "List the TODO comments in the files that match `glob`, such as `src/**`.";
        let schema = json!({
            "type": "object",
            "properties": {"glob": {"type": "string"}},
            "required": ["glob"],
        });
        vec![Spec {
            name: "list_todos".into(),
            description: description.into(),
            parameters: schema.to_string(),
        }]
    }

    /// Answers one call from the model. The model sees errors too, so an error should say what to
    /// send instead.
    fn call(name: String, arguments: String) -> Result<String, String> {
        let arguments: Value =
            serde_json::from_str(&arguments).map_err(|error| error.to_string())?;
        match name.as_str() {
            "list_todos" => {
                let glob = arguments["glob"]
                    .as_str()
                    .ok_or("Give `glob` as a string.")?;
                Ok(list_todos(glob))
            }
            _ => Err(format!("There is no tool named {name}.")),
        }
    }
}

fn list_todos(glob: &str) -> String {
    let mut todos = Vec::new();
    for (path, text) in repo::texts(repo::find("", &[glob])) {
        for (index, line) in text.lines().enumerate() {
            if line.contains("TODO") {
                let line_number = index + 1;
                todos.push(format!("{path}:{line_number}: {}", line.trim()));
            }
        }
    }

    if todos.is_empty() {
        "There are none.".into()
    } else {
        todos.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_matching_files_are_listed() {
        patchproof_sdk::testing::repository(&[("src/a", "\n# TODO: this"), ("b", "# TODO: that")]);
        assert_eq!(list_todos("src/**"), "src/a:2: # TODO: this");
    }
}
