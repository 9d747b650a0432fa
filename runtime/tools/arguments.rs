//! Reads a call's arguments, and converts each that has the wrong type but only one meaning.
//!
//! Models often send a list as a string of JSON, or a number in quotes, and repeat that when the
//! call is refused. A value with no such reading is left as it is, for the tool to refuse.

use serde_json::{Map, Value};

use super::plugin_schema::type_names_of;

/// Parses the text of a call's arguments. An error tells the model what was wrong.
pub fn parse_arguments(text: &str) -> Result<Map<String, Value>, String> {
    // Some servers encode the arguments twice.
    let inner_text = serde_json::from_str::<String>(text).ok();
    let text = inner_text.as_deref().unwrap_or(text);
    if ["", "null"].contains(&text.trim()) {
        return Ok(Map::new());
    }
    serde_json::from_str(text)
        .map_err(|error| format!("The arguments are not a JSON object: {error}."))
}

/// Converts `arguments` to the types that the tool's JSON `schema` gives them.
pub fn fit_arguments(arguments: Map<String, Value>, schema: &Value) -> Value {
    let mut fitted = Map::new();
    for (name, value) in arguments {
        let property = &schema["properties"][&name];
        let value = fit(value, property);
        if !stands_for_nothing(&value, property) {
            fitted.insert(name, value);
        }
    }
    Value::Object(fitted)
}

/// Whether the model filled in an argument that it meant to leave out.
fn stands_for_nothing(value: &Value, schema: &Value) -> bool {
    let is_blank = value.is_null() || value.as_str().is_some_and(is_word_for_nothing);
    let choices = choices_of(schema);
    is_blank && !choices.is_empty() && !choices.iter().any(|choice| choice.accepts(value))
}

fn is_word_for_nothing(text: &str) -> bool {
    ["", "null", "None"].contains(&text.trim())
}

/// One type that a value may have, and the schema that says more about it.
struct Choice<'a> {
    type_name: &'a str,
    schema: &'a Value,
}

fn choices_of(schema: &Value) -> Vec<Choice<'_>> {
    let type_names = type_names_of(schema).iter().filter_map(Value::as_str);
    let mut choices: Vec<Choice> = type_names
        .map(|type_name| Choice { type_name, schema })
        .collect();

    for combinator in ["anyOf", "oneOf"] {
        for alternative in schema[combinator].as_array().into_iter().flatten() {
            let inner_choices = choices_of(alternative);
            // An alternative without a type may accept anything, so nothing can be converted.
            if inner_choices.is_empty() {
                return Vec::new();
            }
            choices.extend(inner_choices);
        }
    }
    choices
}

fn fit(value: Value, schema: &Value) -> Value {
    let choices = choices_of(schema);
    let accepting_choices: Vec<&Choice> = choices
        .iter()
        .filter(|choice| choice.accepts(&value))
        .collect();
    match accepting_choices[..] {
        [] => {}
        [choice] => return choice.fit_parts(value),
        _ => return value,
    }

    let mut readings: Vec<Value> = choices
        .iter()
        .filter_map(|choice| Some(choice.fit_parts(choice.convert(&value)?)))
        .collect();
    readings.dedup();
    match <[Value; 1]>::try_from(readings) {
        Ok([reading]) => reading,
        Err(_) => value,
    }
}

impl Choice<'_> {
    fn accepts(&self, value: &Value) -> bool {
        match self.type_name {
            "array" => value.is_array(),
            "boolean" => value.is_boolean(),
            "integer" => value.is_i64() || value.is_u64(),
            "null" => value.is_null(),
            "number" => value.is_number(),
            "object" => value.is_object(),
            _ => value.is_string(),
        }
    }

    /// Returns `value` as this type, if it has a reading as such.
    fn convert(&self, value: &Value) -> Option<Value> {
        let text = value.as_str().map(str::trim);
        if value.is_null() || text.is_some_and(is_word_for_nothing) {
            return None;
        }
        let decoded = text.and_then(|text| serde_json::from_str::<Value>(text).ok());
        if let Some(decoded) = decoded.as_ref().filter(|decoded| self.accepts(decoded)) {
            return Some(decoded.clone());
        }

        match self.type_name {
            // A number in place of a list of texts may as well be their count.
            "array" if value.is_number() && self.schema["items"]["type"] == "string" => None,
            "array" if !text.is_some_and(is_damaged_list) => Some(vec![value.clone()].into()),
            "boolean" => Some(text?.to_lowercase().parse::<bool>().ok()?.into()),
            "integer" => {
                let number = decoded.as_ref().unwrap_or(value).as_f64()?;
                let integer = number as i64;
                (integer as f64 == number).then(|| integer.into())
            }
            // The text of other values is not known, as 1.1 may have been 1.10, and true True.
            "string" if value.is_i64() || value.is_u64() => Some(value.to_string().into()),
            _ => None,
        }
    }

    /// Fits the items or the properties of a value that has this type, or its spelling.
    fn fit_parts(&self, value: Value) -> Value {
        match value {
            Value::Array(items) => {
                let items = items.into_iter();
                items.map(|item| fit(item, &self.schema["items"])).collect()
            }
            Value::Object(properties) => fit_arguments(properties, self.schema),
            Value::String(text) => self.listed_spelling(&text).unwrap_or(&text).into(),
            value => value,
        }
    }

    /// Returns the one value of the schema's `enum` that differs from `text` only in form.
    fn listed_spelling(&self, text: &str) -> Option<&str> {
        let normalise = |text: &str| text.trim().to_lowercase().replace([' ', '-'], "_");
        let listed = self.schema["enum"].as_array()?.iter();
        let mut matches = listed
            .filter_map(Value::as_str)
            .filter(|spelling| normalise(spelling) == normalise(text));
        matches.next().filter(|_| matches.next().is_none())
    }
}

/// Text such as `["a", "b"` was meant as a list, whereas `[id].html` is a file's name.
fn is_damaged_list(text: &str) -> bool {
    let first_item = text.strip_prefix('[').unwrap_or_default().trim_start();
    first_item.starts_with(['"', '\'', '{'])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Fits one argument. The result is `None` if the argument is dropped.
    fn fit_one(value: &Value, schema: &Value) -> Option<Value> {
        let arguments = Map::from_iter([("a".to_owned(), value.clone())]);
        let fitted = fit_arguments(arguments, &json!({"properties": {"a": schema}}));
        fitted.get("a").cloned()
    }

    fn list_of(type_name: &str) -> Value {
        json!({"type": "array", "items": {"type": type_name}})
    }

    #[test]
    fn a_value_with_one_reading_is_converted() {
        let object = json!({"type": "object", "properties": {"n": {"type": "number"}}});
        let optional_integer = json!({"anyOf": [{"type": "integer"}, {"type": "null"}]});
        let verdict = json!({"type": "string", "enum": ["NEEDS_WORK"]});
        // The columns are the value that was sent, its schema, and the value that was meant.
        let cases = [
            (json!(r#"["a", "b"]"#), list_of("string"), json!(["a", "b"])),
            (json!("[id].html"), list_of("string"), json!(["[id].html"])),
            (json!("7"), list_of("integer"), json!([7])),
            (json!(r#"{"n": "1.5"}"#), object, json!({"n": 1.5})),
            (json!(" 12 "), optional_integer, json!(12)),
            (json!(3.0), json!({"type": "integer"}), json!(3)),
            (json!("False"), json!({"type": "boolean"}), json!(false)),
            (json!(404), json!({"type": "string"}), json!("404")),
            (json!("needs work"), verdict, json!("NEEDS_WORK")),
        ];
        for (sent, schema, meant) in cases {
            assert_eq!(fit_one(&sent, &schema), Some(meant), "{sent}");
        }
    }

    #[test]
    fn a_value_that_fits_or_is_in_doubt_is_left_alone() {
        let integer_or_list = json!({"anyOf": [{"type": "integer"}, list_of("string")]});
        let cases = [
            (json!("[1]"), json!({"type": "string"})),
            (json!(""), json!({"type": "string"})),
            (json!("null"), json!({"type": "string"})),
            (json!({"a": 1}), json!({"type": "string"})),
            (json!(1.1), json!({"type": "string"})),
            (json!(true), json!({"type": "string"})),
            (json!(3), list_of("string")),
            (json!("1.5"), json!({"type": "integer"})),
            (json!("yes"), json!({"type": "boolean"})),
            (json!("['a', 'b']"), list_of("string")),
            (json!("1"), integer_or_list),
            (json!(null), json!({"type": ["string", "null"]})),
            (json!("1"), json!({})),
        ];
        for (sent, schema) in cases {
            assert_eq!(fit_one(&sent, &schema), Some(sent));
        }
    }

    #[test]
    fn a_blank_that_the_type_does_not_allow_is_dropped() {
        for blank in [json!(null), json!(""), json!("null")] {
            assert_eq!(fit_one(&blank, &list_of("string")), None, "{blank}");
        }
    }

    #[test]
    fn arguments_may_be_encoded_twice() {
        let text = json!(r#"{"path": "a"}"#).to_string();
        assert_eq!(parse_arguments(&text).unwrap()["path"], "a");
    }
}
