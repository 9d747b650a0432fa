//! Checks the arguments of a call.

use serde_json::Value;

/// What the model wants to see. A text that it did not give is empty.
#[derive(Debug)]
pub struct Request {
    pub name: String,
    /// This is a file or a folder inside the dependency.
    pub path: String,
    pub pattern: String,
    pub start_line: u64,
}

impl Request {
    /// Parses the model's JSON. An error tells the model what to send instead.
    pub fn parse(json: &str) -> Result<Self, String> {
        let arguments: Value = serde_json::from_str(json).unwrap_or_default();
        let text = |key: &str| arguments[key].as_str().unwrap_or_default();

        let name = text("name").trim();
        if !is_package_name(name) {
            return Err("Give `name` as the manifest or an import has it, with no version.".into());
        }
        let path = text("path").trim_start_matches("./");
        if has_parent_step(path) {
            return Err("`path` must stay inside the dependency.".into());
        }
        Ok(Self {
            name: name.into(),
            path: path.into(),
            pattern: text("pattern").into(),
            start_line: arguments["start_line"].as_u64().unwrap_or(1).max(1),
        })
    }
}

/// A name goes into paths, globs and other programs' arguments, where it must mean only itself.
fn is_package_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "@/._-~+".contains(c);
    !name.is_empty()
        && name.chars().all(is_allowed)
        && !name.starts_with(['-', '/', '.'])
        && !name.contains("..")
}

fn has_parent_step(path: &str) -> bool {
    path.split('/').any(|part| part == "..")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_is_never_an_option_a_pattern_or_a_way_out() {
        let parse = |name: &str| Request::parse(&json!({"name": name}).to_string());

        for name in ["PyYAML", "@scope/name", "gopkg.in/yaml.v3", "serde_json"] {
            assert_eq!(parse(name).unwrap().name, name);
        }
        for name in ["", "-C", "/etc", "a/../..", "net/...", "a*", "a b", "$(a)"] {
            assert!(parse(name).is_err(), "{name}");
        }
        assert!(Request::parse(r#"{"name": "a", "path": "b/../../c"}"#).is_err());
    }
}
