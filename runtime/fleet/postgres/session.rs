//! Runs statements on an open connection from blocking code, each with a time limit.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use tokio::time::timeout;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Row};

use super::json::{row_to_object, to_parameter};
use crate::network::{Network, root_cause};
use crate::store::sql::Transaction;

/// The longest wait for any answer from the server.
pub const TIMEOUT: Duration = Duration::from_secs(30);

/// One caller's exclusive use of a connection.
pub struct Session<'a> {
    client: &'a Client,
    network: &'a Network,
    has_timed_out: bool,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, network: &'a Network) -> Self {
        Self {
            client,
            network,
            has_timed_out: false,
        }
    }

    /// Whether a statement got no answer. If so, the connection must not be used again.
    pub fn has_timed_out(&self) -> bool {
        self.has_timed_out
    }

    pub fn query(
        &mut self,
        statement: &str,
        parameters: &[&(dyn ToSql + Sync)],
    ) -> Result<Vec<Row>> {
        self.block_on(self.client.query(statement, parameters))
    }

    /// Ctrl-C does not end this wait, because an interrupted run must still store its state.
    fn block_on<T>(
        &mut self,
        request: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let timed_answer = self
            .network
            .block_on_uninterruptible(async { timeout(TIMEOUT, request).await });
        if timed_answer.is_err() {
            self.has_timed_out = true;
        }
        let answer = timed_answer.context("PostgreSQL does not answer")?;
        answer.map_err(|error| anyhow!("PostgreSQL: {}", root_cause(&error)))
    }
}

impl Transaction for Session<'_> {
    fn rows(&mut self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        // Preparing the statement tells us which type each parameter must have.
        let prepared = self.block_on(self.client.prepare(statement))?;
        let typed_parameters: Vec<_> = parameters
            .iter()
            .zip(prepared.params())
            .map(|(value, sql_type)| to_parameter(value, sql_type))
            .collect();
        let parameter_refs: Vec<_> = typed_parameters.iter().map(Box::as_ref).collect();

        let rows = self.block_on(self.client.query(&prepared, &parameter_refs))?;
        rows.iter().map(row_to_object).collect()
    }

    fn script(&mut self, statements: &str) -> Result<()> {
        self.block_on(self.client.batch_execute(statements))
    }
}
