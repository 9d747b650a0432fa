//! Keeps the short-lived cache in Redis.

use std::time::Duration;

use anyhow::{Result, anyhow};
use redis::{Client, Cmd, FromRedisValue, RedisResult, cmd};

use crate::failure::Hint;
use crate::network::install_tls_provider;
use crate::secret::Secret;
use crate::store::caches::Cache;

const TIMEOUT: Duration = Duration::from_secs(1);
const EXPIRY_SECONDS: u32 = 3600;

/// A cache whose entries expire after an hour.
///
/// A run sends only a few commands, so each opens a new connection. That way a restart of Redis
/// leaves no broken connection behind.
pub struct RedisCache {
    url: Secret,
}

impl RedisCache {
    pub fn new(url: Secret) -> Self {
        Self { url }
    }

    /// Checks that the server answers, and returns the line that `doctor` shows.
    pub fn ping(&self) -> Result<String> {
        self.query::<()>(&cmd("PING"))?;
        Ok("Redis answers".into())
    }

    fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.connect()
            .and_then(|mut connection| command.query(&mut connection))
            .map_err(|error| anyhow!("cannot use Redis: {error}"))
            .hint("Check REDIS_URL, and that the server is up.")
    }

    fn connect(&self) -> RedisResult<redis::Connection> {
        install_tls_provider();
        let client = Client::open(self.url.expose())?;
        let connection = client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }
}

impl Cache for RedisCache {
    fn get(&self, key: &str) -> Result<Option<String>> {
        self.query(cmd("GET").arg(key))
    }

    fn set(&self, key: &str, value: Option<&str>) -> Result<()> {
        match value {
            Some(value) => self.query(cmd("SET").arg(key).arg(value).arg("EX").arg(EXPIRY_SECONDS)),
            None => self.query(cmd("DEL").arg(key)),
        }
    }
}
