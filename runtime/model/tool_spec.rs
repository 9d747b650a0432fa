//! The description of a tool that is offered to the model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A tool that the model may call.
#[derive(Clone, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// This is the JSON Schema of the tool's arguments.
    pub parameters: Value,
}

impl ToolSpec {
    /// Returns the tool's schema without `keywords`, for a provider that refuses them. A property
    /// that happens to have a keyword's name is kept.
    pub(super) fn schema_without(&self, keywords: &[&str]) -> Value {
        let mut schema = self.parameters.clone();
        remove_keywords(&mut schema, keywords);
        schema
    }
}

fn remove_keywords(schema: &mut Value, keywords: &[&str]) {
    let Some(fields) = schema.as_object_mut() else {
        return;
    };
    // A keyword whose value is itself a schema describes the arguments, so it has to stay.
    fields.retain(|key, value| value.is_object() || !keywords.contains(&key.as_str()));

    for (key, value) in fields {
        match (key.as_str(), value) {
            // The keys of these two objects are names, not keywords.
            ("properties" | "$defs", Value::Object(schemas_by_name)) => {
                for subschema in schemas_by_name.values_mut() {
                    remove_keywords(subschema, keywords);
                }
            }
            (_, Value::Array(subschemas)) => {
                for subschema in subschemas {
                    remove_keywords(subschema, keywords);
                }
            }
            (_, subschema) => remove_keywords(subschema, keywords),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_keyword_is_removed_at_any_depth_and_a_property_of_its_name_stays() {
        let schema_around =
            |inner: Value| json!({"properties": {"strict": {"anyOf": [{"items": inner}]}}});
        let tool = ToolSpec {
            name: String::new(),
            description: String::new(),
            parameters: schema_around(json!({"type": "string", "strict": true})),
        };
        assert_eq!(
            tool.schema_without(&["strict"]),
            schema_around(json!({"type": "string"}))
        );
    }
}
