//! Keeps the durable cache in PostgreSQL.

use anyhow::Result;

use super::database::Postgres;
use crate::store::caches::Cache;

const MAX_UNUSED_DAYS: i32 = 30;

impl Cache for Postgres {
    fn get(&self, key: &str) -> Result<Option<String>> {
        let statement = "UPDATE patchproof_cache SET used = now() WHERE key = $1 RETURNING value";
        self.query_value(statement, &[&key])
    }

    fn set(&self, key: &str, value: Option<&str>) -> Result<()> {
        // Each write also removes the entries that have expired.
        let delete = "DELETE FROM patchproof_cache \
            WHERE key = $1 OR used < now() - make_interval(days => $2)";
        self.query(delete, &[&key, &MAX_UNUSED_DAYS])?;

        if let Some(value) = value {
            let insert = "INSERT INTO patchproof_cache VALUES ($1, $2, now()) \
                ON CONFLICT DO NOTHING";
            self.query(insert, &[&key, &value])?;
        }
        Ok(())
    }
}
