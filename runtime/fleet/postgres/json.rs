//! Converts between PostgreSQL's types and the JSON values that the ledger's SQL interface uses.

use anyhow::Result;
use serde_json::{Map, Value};
use tokio_postgres::Row;
use tokio_postgres::types::{ToSql, Type};

/// Converts `value` to the type that a statement expects. A value of another type becomes `NULL`.
pub fn to_parameter(value: &Value, sql_type: &Type) -> Box<dyn ToSql + Sync> {
    match *sql_type {
        Type::INT4 => Box::new(value.as_i64().and_then(|number| i32::try_from(number).ok())),
        Type::INT8 => Box::new(value.as_i64()),
        Type::FLOAT8 => Box::new(value.as_f64()),
        // PostgreSQL's text cannot hold a NUL character, but an issue's title can.
        _ => Box::new(value.as_str().map(|text| text.replace('\0', "\u{fffd}"))),
    }
}

/// Converts a row to an object whose keys are the column names.
pub fn row_to_object(row: &Row) -> Result<Value> {
    let mut object = Map::new();
    for (index, column) in row.columns().iter().enumerate() {
        let value: Value = match *column.type_() {
            Type::BOOL => row.try_get::<_, Option<bool>>(index)?.into(),
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.into(),
            Type::FLOAT8 => row.try_get::<_, Option<f64>>(index)?.into(),
            _ => row.try_get::<_, Option<String>>(index)?.into(),
        };
        object.insert(column.name().to_owned(), value);
    }
    Ok(Value::Object(object))
}
