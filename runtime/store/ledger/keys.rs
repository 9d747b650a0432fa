//! Stores the named values that all servers and workers on one ledger must agree on.

use anyhow::{Context, Result};
use serde_json::json;

use crate::store::sql::Database;

/// A ledger that has this key belongs to a fleet. Its value is the fleet's spending limits.
pub const FLEET_KEY: &str = "fleet";

pub fn get(database: &dyn Database, name: &str) -> Result<Option<String>> {
    let statement = "SELECT value FROM patchproof_keys WHERE name = $1";
    let rows = database.rows(statement, &[json!(name)])?;
    let value = rows.first().and_then(|row| row["value"].as_str());
    Ok(value.map(String::from))
}

/// Returns the value of the key `name`, which becomes `new_value` if it has none yet.
pub fn get_or_insert(database: &dyn Database, name: &str, new_value: &str) -> Result<String> {
    let statement = "INSERT INTO patchproof_keys VALUES ($1, $2) ON CONFLICT DO NOTHING";
    database.rows(statement, &[json!(name), json!(new_value)])?;
    get(database, name)?.context("the key was not stored")
}

pub fn is_fleet_ledger(database: &dyn Database) -> Result<bool> {
    let statement = "SELECT name FROM patchproof_keys WHERE name = $1";
    let rows = database.rows(statement, &[json!(FLEET_KEY)])?;
    Ok(!rows.is_empty())
}
