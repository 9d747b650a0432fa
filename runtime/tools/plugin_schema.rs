//! Checks the JSON Schema of a plugin's tool for mistakes that model providers refuse.
//!
//! A provider that refuses one tool refuses the whole request, which would end the run.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

const TYPE_NAMES: [&str; 7] = [
    "object", "array", "string", "number", "integer", "boolean", "null",
];
/// The keywords whose value is a list of schemas.
const COMBINATORS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// Parses and checks the schema of a tool's parameters. It adds empty `properties` if there are
/// none.
pub fn parse_parameters(json: &str) -> Result<Value> {
    // Text that is not JSON becomes `null`, which fails the first check.
    let mut schema: Value = serde_json::from_str(json).unwrap_or_default();
    ensure!(
        schema["type"] == "object",
        "its parameters are no JSON Schema of the type \"object\""
    );

    let has_combinator = COMBINATORS.iter().any(|key| schema.get(key).is_some());
    ensure!(
        !has_combinator,
        "providers refuse anyOf, oneOf and allOf at the top of a schema"
    );

    if !schema["properties"].is_object() {
        schema["properties"] = Value::Object(Map::new());
    }
    check_schema(&schema)?;
    Ok(schema)
}

/// Checks one schema, and then every schema that is nested in it.
fn check_schema(schema: &Value) -> Result<()> {
    ensure!(schema.is_object(), "{schema} is no schema");

    for type_name in type_names_of(schema) {
        let is_valid_type = TYPE_NAMES.iter().any(|valid_name| type_name == valid_name);
        ensure!(is_valid_type, "JSON Schema has no type {type_name}");
        if type_name == "array" {
            ensure!(schema.get("items").is_some(), "an array needs `items`");
        }
    }
    if let Some(required) = schema.get("required") {
        ensure!(is_string_list(required), "`required` is a list of names");
    }

    if let Some(properties) = schema["properties"].as_object() {
        properties.values().try_for_each(check_schema)?;
    }
    for combinator in COMBINATORS {
        if let Some(choices) = schema[combinator].as_array() {
            choices.iter().try_for_each(check_schema)?;
        }
    }
    if let Some(items) = schema.get("items") {
        check_schema(items)?;
    }
    Ok(())
}

/// A schema's `type` may be missing, one name, or a list of names.
pub fn type_names_of(schema: &Value) -> &[Value] {
    match &schema["type"] {
        Value::Null => &[],
        Value::Array(type_names) => type_names,
        type_name => std::slice::from_ref(type_name),
    }
}

fn is_string_list(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|items| items.iter().all(Value::is_string))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Parses a schema with one parameter, which is an array of `items`.
    fn parse_with_items(items: &Value) -> Result<Value> {
        let schema = json!({
            "type": "object",
            "properties": {"a": {"type": "array", "items": items}},
        });
        parse_parameters(&schema.to_string())
    }

    #[test]
    fn a_fault_at_any_depth_is_named() {
        let valid_items = json!({"anyOf": [{"type": ["string", "null"]}, {"enum": [1]}]});
        assert!(parse_with_items(&valid_items).is_ok());

        let cases = [
            (json!({"type": "str"}), "no type"),
            (json!({"anyOf": [{"type": "array"}]}), "needs `items`"),
            (json!({"type": "object", "required": "a"}), "list of names"),
            (json!("string"), "is no schema"),
        ];
        for (items, expected_problem) in cases {
            let error = parse_with_items(&items).unwrap_err();
            assert!(error.to_string().contains(expected_problem), "{items}");
        }
    }
}
