//! Derives the descriptions of tools from the enum that their calls are parsed into.
//!
//! Model providers differ in how much of JSON Schema they accept, and every keyword costs tokens in
//! each request. So only a small, flat part of what `schemars` generates is sent.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::model::ToolSpec;

/// Returns one spec for each variant of `T`, in the order of declaration.
///
/// `T` must be an enum with `#[serde(tag = "name", content = "arguments")]`. A variant's doc
/// comment becomes the tool's description.
pub fn derive_specs<T: JsonSchema>() -> Vec<ToolSpec> {
    let mut settings = SchemaSettings::default();
    settings.inline_subschemas = true;
    let schema = T::json_schema(&mut settings.into_generator()).to_value();

    let variants = schema["oneOf"].as_array().into_iter().flatten();
    variants.map(spec_of_variant).collect()
}

fn spec_of_variant(variant: &Value) -> ToolSpec {
    let name = &variant["properties"]["name"]["const"];
    ToolSpec {
        name: name.as_str().unwrap_or_default().to_owned(),
        description: description_of(variant).unwrap_or_default(),
        parameters: flatten_arguments(&variant["properties"]["arguments"]),
    }
}

/// Reduces the schema of a tool's arguments to `type`, `properties` and `required`.
fn flatten_arguments(schema: &Value) -> Value {
    let mut properties = Map::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        properties.insert(name.clone(), flatten_property(property));
    }

    // `schemars` leaves the list out when it is empty.
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    json!({"type": "object", "properties": properties, "required": required})
}

/// Reduces the schema of one argument to `type`, `items`, `enum` and `description`.
fn flatten_property(schema: &Value) -> Value {
    // An `Option` has two types, as in `["string", "null"]`. That it is not among the required
    // arguments is enough to tell the model that it is optional.
    let type_name = match &schema["type"] {
        Value::Array(type_names) => type_names.iter().find(|name| *name != "null"),
        type_name => Some(type_name),
    };

    let mut property = json!({"type": type_name});
    if let Some(items) = schema.get("items") {
        property["items"] = flatten_property(items);
    }
    if let Some(choices) = schema["enum"].as_array() {
        property["enum"] = choices.iter().filter(|it| !it.is_null()).cloned().collect();
    }
    if let Some(description) = description_of(schema) {
        property["description"] = description.into();
    }
    property
}

/// Returns the doc comment behind a schema, with its wrapped lines joined into one.
fn description_of(schema: &Value) -> Option<String> {
    let description = schema["description"].as_str()?;
    Some(description.replace('\n', " "))
}
