//! A tool that lists TODO comments. `vendor/wit/tool.wit` documents each call.

use patchproof_sdk::repo;
use patchproof_sdk::tool::{Guest, Spec};
use serde_json::{Value, json};

struct Tools;
patchproof_sdk::export_tool!(Tools);

impl Guest for Tools {
    fn describe() -> Vec<Spec> {
        let parameters = json!({"type": "object", "properties": {"glob": {"type": "string"}}, "required": ["glob"]});
        vec![Spec {
            name: "list_todos".into(),
            description: "List the TODO comments in the files that match `glob`, such as `src/**`."
                .into(),
            parameters: parameters.to_string(),
        }]
    }

    /// An error goes to the model, so say what to send instead.
    fn call(name: String, arguments: String) -> Result<String, String> {
        let arguments: Value =
            serde_json::from_str(&arguments).map_err(|error| error.to_string())?;
        match name.as_str() {
            "list_todos" => Ok(list_todos(
                arguments["glob"]
                    .as_str()
                    .ok_or("Give `glob` as a string.")?,
            )),
            _ => Err(format!("There is no tool named {name}.")),
        }
    }
}

fn list_todos(glob: &str) -> String {
    let mut found = Vec::new();
    for (path, text) in repo::texts(repo::find("", &[glob])) {
        let marked = (1..)
            .zip(text.lines())
            .filter(|(_, line)| line.contains("TODO"));
        found.extend(marked.map(|(number, line)| format!("{path}:{number}: {}", line.trim())));
    }
    if found.is_empty() {
        "There are none.".into()
    } else {
        found.join("\n")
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
