//! Implements the SQL interface with SQLite, for a server that has no PostgreSQL.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::{Value as SqliteValue, ValueRef};
use rusqlite::{Connection, Row, TransactionBehavior};
use serde_json::{Map, Value};

use super::sql::{Database, Transaction};

/// One connection to a SQLite file, which threads use in turn.
pub struct Sqlite(Mutex<Connection>);

impl Sqlite {
    /// Opens the database at `path`, and creates it if it is missing.
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        // `Database::exclusively` promises that a commit is on disk, which needs `FULL`.
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
        // SQLite's own `lower` knows only ASCII, and a search must find a title in any language.
        let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
        connection.create_scalar_function("lower", 1, flags, |call| {
            Ok(call.get_raw(0).as_str().ok().map(str::to_lowercase))
        })?;
        Ok(Self(Mutex::new(connection)))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Database for Sqlite {
    fn rows(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        query(&self.connection(), statement, parameters)
    }

    fn exclusively(&self, work: &mut dyn FnMut(&mut dyn Transaction) -> Result<()>) -> Result<()> {
        let mut connection = self.connection();
        let mut transaction =
            connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        work(&mut transaction)?;
        transaction.commit()?;
        Ok(())
    }

    /// A server locks the folder that holds its database, so no other process can be asking.
    fn is_leader(&self) -> Result<bool> {
        Ok(true)
    }
}

impl Transaction for rusqlite::Transaction<'_> {
    fn rows(&mut self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        query(self, statement, parameters)
    }

    fn script(&mut self, statements: &str) -> Result<()> {
        self.execute_batch(statements)?;
        Ok(())
    }
}

fn query(connection: &Connection, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
    // SQLite spells a numbered parameter `?1`.
    let mut statement = connection.prepare(&statement.replace('$', "?"))?;
    let column_names: Vec<String> = statement.column_names().map(String::from).collect();

    let parameters = rusqlite::params_from_iter(parameters.iter().map(to_sqlite_value));
    let rows = statement.query_map(parameters, |row| to_json_object(row, &column_names))?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Converts a parameter. Anything but a number or a string becomes `NULL`.
fn to_sqlite_value(value: &Value) -> SqliteValue {
    match value {
        Value::Number(number) => match number.as_i64() {
            Some(integer) => SqliteValue::Integer(integer),
            None => SqliteValue::Real(number.as_f64().unwrap_or(0.0)),
        },
        Value::String(text) => SqliteValue::Text(text.clone()),
        _ => SqliteValue::Null,
    }
}

fn to_json_object(row: &Row, column_names: &[String]) -> rusqlite::Result<Value> {
    let mut object = Map::new();
    for (index, name) in column_names.iter().enumerate() {
        let value = match row.get_ref(index)? {
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
            ValueRef::Null | ValueRef::Blob(_) => Value::Null,
        };
        object.insert(name.clone(), value);
    }
    Ok(Value::Object(object))
}
