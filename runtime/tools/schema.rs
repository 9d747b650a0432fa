//! Checks a plugin's JSON Schema for what providers refuse, as one such tool would end the run.

use anyhow::{Result, ensure};
use serde_json::Value;

const TYPES: [&str; 7] = [
    "object", "array", "string", "number", "integer", "boolean", "null",
];
const COMBINERS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

pub fn parameters(text: &str) -> Result<Value> {
    let mut schema: Value = serde_json::from_str(text).unwrap_or_default();
    ensure!(
        schema["type"] == "object",
        "its parameters are no JSON Schema of the type \"object\""
    );
    let combines = COMBINERS.iter().any(|key| schema.get(key).is_some());
    ensure!(
        !combines,
        "providers refuse anyOf, oneOf and allOf at the top of a schema"
    );
    if !schema["properties"].is_object() {
        schema["properties"] = Value::Object(Default::default());
    }
    check(&schema).map(|()| schema)
}

fn check(schema: &Value) -> Result<()> {
    ensure!(schema.is_object(), "{schema} is no schema");
    let types = match &schema["type"] {
        Value::Null => &[],
        Value::Array(several) => &several[..],
        one => std::slice::from_ref(one),
    };
    for kind in types {
        ensure!(
            TYPES.iter().any(|known| kind == known),
            "JSON Schema has no type {kind}"
        );
        ensure!(
            kind != "array" || schema.get("items").is_some(),
            "an array needs `items`"
        );
    }
    let lists_names = |required: &Value| {
        required
            .as_array()
            .is_some_and(|names| names.iter().all(Value::is_string))
    };
    ensure!(
        schema.get("required").is_none_or(lists_names),
        "`required` is a list of names"
    );
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|properties| properties.values());
    let choices = COMBINERS
        .iter()
        .filter_map(|key| schema[key].as_array())
        .flatten();
    properties
        .chain(choices)
        .chain(schema.get("items"))
        .try_for_each(check)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_at_any_depth_is_named() {
        let nested = |inner: &str| {
            parameters(&format!(
                r#"{{"type": "object", "properties": {{"a": {{"type": "array", "items": {inner}}}}}}}"#
            ))
        };
        assert!(nested(r#"{"anyOf": [{"type": ["string", "null"]}, {"enum": [1]}]}"#).is_ok());
        for (inner, problem) in [
            (r#"{"type": "str"}"#, "no type"),
            (r#"{"anyOf": [{"type": "array"}]}"#, "needs `items`"),
            (r#"{"type": "object", "required": "a"}"#, "list of names"),
            (r#""string""#, "is no schema"),
        ] {
            assert!(
                nested(inner).unwrap_err().to_string().contains(problem),
                "{inner}"
            );
        }
    }
}
