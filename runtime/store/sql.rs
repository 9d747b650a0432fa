//! The little that the ledger needs of a database. Parameters are `$1`, `$2` and so on.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub trait Sql {
    /// Each row as an object, by column name.
    fn rows(&mut self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>>;

    /// Several statements, without parameters.
    fn script(&mut self, statements: &str) -> Result<()>;
}

pub trait Database: Send + Sync {
    fn rows(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>>;

    /// Runs `work` as one transaction, while no other such runs. It is on disk when this returns.
    fn exclusively(&self, work: &mut dyn FnMut(&mut dyn Sql) -> Result<()>) -> Result<()>;

    /// Of all processes that ask, one gets `true`, for as long as it lives.
    fn leads(&self) -> Result<bool>;
}

pub fn parsed<T: DeserializeOwned>(rows: Vec<Value>) -> Result<Vec<T>> {
    Ok(serde_json::from_value(rows.into())?)
}

/// Applies those of `steps` that the part of the schema called `name` has not had. Its version is their count.
pub fn migrate(database: &dyn Database, name: &str, steps: &[&str]) -> Result<()> {
    database.exclusively(&mut |sql| {
        sql.script("CREATE TABLE IF NOT EXISTS patchproof_versions (name TEXT PRIMARY KEY, version BIGINT NOT NULL)")?;
        let stored = sql.rows("SELECT version FROM patchproof_versions WHERE name = $1", &[name.into()])?;
        let (version, own) =
            (stored.first().and_then(|row| row["version"].as_u64()).unwrap_or(0) as usize, steps.len());
        let newer = format!("the database has version {version}, and this Patchproof reads {own}");
        let missing =
            steps.get(version..).ok_or_else(|| crate::failure::Kind::Usage.error(newer, "Upgrade Patchproof."))?;
        missing.iter().try_for_each(|step| sql.script(step))?;
        let record = "INSERT INTO patchproof_versions VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = $2";
        sql.rows(record, &[name.into(), own.into()]).map(drop)
    })
}
