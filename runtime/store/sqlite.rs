//! The embedded database.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rusqlite::types::{Value as Stored, ValueRef};
use rusqlite::{Connection, TransactionBehavior};
use serde_json::Value;

use super::sql::{Database, Sql};

pub struct Sqlite(Mutex<Connection>);

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
        Ok(Self(Mutex::new(connection)))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sql for &Connection {
    fn rows(&mut self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        let mut statement = self.prepare(&statement.replace('$', "?"))?;
        let names: Vec<String> = statement.column_names().map(String::from).collect();
        let parameters = parameters.iter().map(|value| match value {
            Value::Number(number) => number.as_i64().map_or(
                Stored::Real(number.as_f64().unwrap_or(0.0)),
                Stored::Integer,
            ),
            Value::String(text) => Stored::Text(text.clone()),
            _ => Stored::Null,
        });
        let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
            let field = |(at, name): (usize, &String)| {
                let value = match row.get_ref(at)? {
                    ValueRef::Integer(number) => number.into(),
                    ValueRef::Real(number) => number.into(),
                    ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
                    ValueRef::Null | ValueRef::Blob(_) => Value::Null,
                };
                Ok((name.clone(), value))
            };
            names
                .iter()
                .enumerate()
                .map(field)
                .collect::<Result<_, _>>()
                .map(Value::Object)
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn script(&mut self, statements: &str) -> Result<()> {
        Ok(self.execute_batch(statements)?)
    }
}

impl Database for Sqlite {
    fn rows(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        Sql::rows(&mut &*self.connection(), statement, parameters)
    }

    fn exclusively(&self, work: &mut dyn FnMut(&mut dyn Sql) -> Result<()>) -> Result<()> {
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        work(&mut &*transaction)?;
        Ok(transaction.commit()?)
    }

    /// Its server has locked the folder.
    fn leads(&self) -> Result<bool> {
        Ok(true)
    }
}
