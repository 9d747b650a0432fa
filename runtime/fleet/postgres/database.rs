//! Shares one connection to PostgreSQL between threads, and reconnects when it breaks.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::time::timeout;
use tokio_postgres::types::{FromSqlOwned, ToSql};
use tokio_postgres::{Client, Config, Row};

use super::connect::{open_client, parse_url};
use super::session::{Session, TIMEOUT};
use crate::failure::{FailureKind, Hint};
use crate::network::Network;
use crate::secret::Secret;
use crate::store::sql::{Database, Transaction};

// An advisory lock is a number, and every application in a database shares those numbers. To avoid
// a clash, the bytes of ours spell `ptchprf0` and `ptchprf1`.
const LEDGER_LOCK: i64 = 0x7074_6368_7072_6630;
const LEADER_LOCK: i64 = LEDGER_LOCK + 1;

/// A blocking PostgreSQL client. Its clones share one connection, and take turns to use it.
#[derive(Clone)]
pub struct Postgres {
    config: Config,
    network: Network,
    /// This is `None` when the next use has to connect first.
    client: Arc<Mutex<Option<Client>>>,
}

impl Postgres {
    pub fn connect(url: &Secret, network: &Network) -> Result<Self> {
        let database = Self {
            config: parse_url(url)?,
            network: network.clone(),
            client: Arc::default(),
        };
        // An empty session connects, so that a wrong address is reported now.
        database.with_session(|_| Ok(()))?;
        Ok(database)
    }

    /// Runs one statement with typed parameters, and returns its rows.
    pub fn query(&self, statement: &str, parameters: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>> {
        self.with_session(|session| session.query(statement, parameters))
    }

    /// Runs one statement, and returns the first column of its first row, if it has a row.
    pub fn query_value<T: FromSqlOwned>(
        &self,
        statement: &str,
        parameters: &[&(dyn ToSql + Sync)],
    ) -> Result<Option<T>> {
        match self.query(statement, parameters)?.first() {
            Some(row) => Ok(Some(row.try_get(0)?)),
            None => Ok(None),
        }
    }

    /// Checks that the user may create our tables, and returns the line that `doctor` shows.
    pub fn check_privileges(&self) -> Result<String> {
        let statement = "SELECT current_setting('server_version') AS version, \
            has_schema_privilege(current_schema(), 'CREATE') AS may";
        let row = self.rows(statement, &[])?.pop().unwrap_or_default();
        let may_create_tables = row["may"] == true;
        ensure!(
            may_create_tables,
            FailureKind::External.error(
                "this user cannot create tables",
                "Grant it CREATE on its schema."
            )
        );
        let version = row["version"].as_str().unwrap_or_default();
        Ok(format!("PostgreSQL {version} lets us keep runs"))
    }

    /// Gives `work` the connection to itself, after connecting if that is needed.
    fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let mut shared_client = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        let usable_client = shared_client.take().filter(|client| !client.is_closed());
        let client = match usable_client {
            Some(client) => client,
            None => self.new_client()?,
        };

        let mut session = Session::new(&client, &self.network);
        let result = work(&mut session);
        if !session.has_timed_out() {
            *shared_client = Some(client);
        }
        result
    }

    fn new_client(&self) -> Result<Client> {
        let connecting = async { timeout(TIMEOUT, open_client(&self.config)).await? };
        self.network
            .block_on_uninterruptible(connecting)
            .context("cannot connect to PostgreSQL")
            .hint("Check DATABASE_URL, and that the server is up.")
    }
}

impl Database for Postgres {
    fn rows(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        self.with_session(|session| session.rows(statement, parameters))
    }

    fn exclusively(&self, work: &mut dyn FnMut(&mut dyn Transaction) -> Result<()>) -> Result<()> {
        self.with_session(|session| {
            let begin = format!("BEGIN; SELECT pg_advisory_xact_lock({LEDGER_LOCK})");
            match session.script(&begin).and_then(|()| work(session)) {
                Ok(()) => session.script("COMMIT"),
                Err(error) => {
                    // If the rollback fails too, the first error is the one to report.
                    let _ = session.script("ROLLBACK");
                    Err(error)
                }
            }
        })
    }

    fn is_leader(&self) -> Result<bool> {
        // The lock is never released, so it lasts for as long as the connection does.
        let statement = "SELECT pg_try_advisory_lock($1) AS leads";
        let rows = self.rows(statement, &[LEADER_LOCK.into()])?;
        Ok(rows.iter().any(|row| row["leads"] == true))
    }
}
