//! The short-lived cache in Redis, and the lasting one in PostgreSQL.

use std::time::Duration;

use anyhow::{Result, anyhow};
use redis::{Cmd, FromRedisValue, cmd};

use super::postgres::Postgres;
use crate::failure::Hint;
use crate::network::install_tls_provider;
use crate::secret::Secret;
use crate::store::caches::Cache;

const PATIENCE: Duration = Duration::from_secs(1);
const SHORT_LIFE_SECONDS: u32 = 3600;
const DAYS_KEPT_UNUSED: i32 = 30;

/// By its URL. A run asks it a few times, so each command has its own connection, and a restart goes unnoticed.
pub struct Redis(pub Secret);

impl Redis {
    fn ask<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        install_tls_provider();
        let ask = || {
            let mut connection =
                redis::Client::open(self.0.expose())?.get_connection_with_timeout(PATIENCE)?;
            connection.set_read_timeout(Some(PATIENCE))?;
            connection.set_write_timeout(Some(PATIENCE))?;
            command.query(&mut connection)
        };
        ask()
            .map_err(|error| anyhow!("cannot use Redis: {error}"))
            .hint("Check REDIS_URL, and that the server is up.")
    }

    pub fn check(&self) -> Result<String> {
        self.ask::<()>(&cmd("PING"))
            .map(|()| "Redis answers".into())
    }
}

impl Cache for Redis {
    fn get(&self, key: &str) -> Result<Option<String>> {
        self.ask(cmd("GET").arg(key))
    }

    fn set(&self, key: &str, value: Option<&str>) -> Result<()> {
        match value {
            Some(value) => self.ask(
                cmd("SET")
                    .arg(key)
                    .arg(value)
                    .arg("EX")
                    .arg(SHORT_LIFE_SECONDS),
            ),
            None => self.ask(cmd("DEL").arg(key)),
        }
    }
}

impl Cache for Postgres {
    fn get(&self, key: &str) -> Result<Option<String>> {
        let rows = self.query(
            "UPDATE patchproof_cache SET used = now() WHERE key = $1 RETURNING value",
            &[&key],
        )?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }

    fn set(&self, key: &str, value: Option<&str>) -> Result<()> {
        let clear = "DELETE FROM patchproof_cache WHERE key = $1 OR used < now() - make_interval(days => $2)";
        self.query(clear, &[&key, &DAYS_KEPT_UNUSED])?;
        let insert = "INSERT INTO patchproof_cache VALUES ($1, $2, now()) ON CONFLICT DO NOTHING";
        value.map_or(Ok(()), |value| {
            self.query(insert, &[&key, &value]).map(drop)
        })
    }
}
