//! Defines the small SQL interface that both SQLite and PostgreSQL provide to the ledger.
//!
//! Parameters and rows are JSON values. A statement refers to its parameters as `$1`, `$2` and so
//! on, and each row is an object whose keys are the column names.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::failure::FailureKind;

/// Runs statements inside one open transaction.
pub trait Transaction {
    /// Runs one statement and returns its rows.
    fn rows(&mut self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>>;

    /// Runs several statements, which have no parameters.
    fn script(&mut self, statements: &str) -> Result<()>;
}

/// A database that threads can share.
pub trait Database: Send + Sync {
    /// Runs one statement outside any transaction, and returns its rows.
    fn rows(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>>;

    /// Runs `work` in a transaction, while no other call of this method runs in any process. The
    /// changes are on disk when this returns.
    fn exclusively(&self, work: &mut dyn FnMut(&mut dyn Transaction) -> Result<()>) -> Result<()>;

    /// Elects a leader. Of all the processes that ask, one gets `true` for as long as it lives.
    fn is_leader(&self) -> Result<bool>;
}

/// Converts each row to a `T`, whose fields are named after the columns.
pub(super) fn parse_rows<T: DeserializeOwned>(rows: Vec<Value>) -> Result<Vec<T>> {
    Ok(serde_json::from_value(rows.into())?)
}

/// Brings the part of the schema called `name` up to date, by running the `migrations` that it has
/// not had yet. A part's version is the number of migrations that it has had.
pub fn migrate(database: &dyn Database, name: &str, migrations: &[&str]) -> Result<()> {
    database.exclusively(&mut |transaction| {
        let version = stored_version(transaction, name)?;
        let latest_version = migrations.len();
        if version > latest_version {
            return Err(FailureKind::Usage.error(
                format!(
                    "the database has version {version}, and this Patchproof reads {latest_version}"
                ),
                "Upgrade Patchproof.",
            ));
        }

        for migration in &migrations[version..] {
            transaction.script(migration)?;
        }

        let statement = "INSERT INTO patchproof_versions VALUES ($1, $2) \
            ON CONFLICT (name) DO UPDATE SET version = $2";
        transaction.rows(statement, &[name.into(), latest_version.into()])?;
        Ok(())
    })
}

/// Returns the version of the part of the schema called `name`, which is 0 in a new database.
fn stored_version(transaction: &mut dyn Transaction, name: &str) -> Result<usize> {
    transaction.script(
        "CREATE TABLE IF NOT EXISTS patchproof_versions \
         (name TEXT PRIMARY KEY, version BIGINT NOT NULL)",
    )?;

    let statement = "SELECT version FROM patchproof_versions WHERE name = $1";
    let rows = transaction.rows(statement, &[name.into()])?;
    let version = rows.first().and_then(|row| row["version"].as_u64());
    Ok(version.unwrap_or(0) as usize)
}
