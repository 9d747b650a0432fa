//! One connection to PostgreSQL for blocking code, made again when it breaks.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rustls_platform_verifier::ConfigVerifierExt;
use serde_json::Value;
use tokio_postgres::config::SslMode;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::failure::{FailureKind, Hint};
use crate::network::{Network, install_tls_provider, root_cause};
use crate::secret::Secret;
use crate::store::sql::{Database, Transaction};

const PATIENCE: Duration = Duration::from_secs(30);
/// Advisory locks are numbers that all of a database's users share. These spell `ptchprf` and a digit.
const LEDGER_LOCK: i64 = 0x7074_6368_7072_6630;
const LEADER_LOCK: i64 = LEDGER_LOCK + 1;

#[derive(Clone)]
pub struct Postgres {
    config: Config,
    network: Network,
    client: Arc<Mutex<Option<Client>>>,
}

struct Session<'a> {
    client: &'a Client,
    network: &'a Network,
    is_stuck: bool,
}

impl Postgres {
    pub fn connect(url: &Secret, network: &Network) -> Result<Self> {
        // `require` checks the certificate here, which libpq has other words for.
        let url = url
            .expose()
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        let wrong = || {
            FailureKind::Usage.error(
                "DATABASE_URL is no usable URL",
                "Write it like postgres://user:password@host/name.",
            )
        };
        let mut config: Config = url.parse().map_err(|_| wrong())?;
        config
            .application_name("patchproof")
            .connect_timeout(Duration::from_secs(10));
        let database = Self {
            config,
            network: network.clone(),
            client: Arc::default(),
        };
        database.with(|_| Ok(())).map(|()| database)
    }

    async fn open(config: &Config) -> Result<Client> {
        install_tls_provider();
        let tls = MakeRustlsConnect::new(rustls::ClientConfig::with_platform_verifier()?);
        let mut opened = config.connect(tls.clone()).await;
        // As libpq does. Many servers offer a certificate that they have signed themselves.
        if config.get_ssl_mode() == SslMode::Prefer
            && opened.as_ref().is_err_and(|error| error.code().is_none())
        {
            opened = config.clone().ssl_mode(SslMode::Disable).connect(tls).await;
        }
        let (client, connection) = opened.map_err(|error| anyhow!(root_cause(&error)))?;
        tokio::spawn(connection);
        // A process that is paused in a transaction must not hold all the others up.
        client
            .batch_execute("SET idle_in_transaction_session_timeout = '5s'")
            .await?;
        Ok(client)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let mut kept = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        let client = match kept.take().filter(|client| !client.is_closed()) {
            Some(client) => client,
            None => self
                .network
                .block_on_uninterruptible(async {
                    tokio::time::timeout(PATIENCE, Self::open(&self.config)).await?
                })
                .context("cannot connect to PostgreSQL")
                .hint("Check DATABASE_URL, and that the server is up.")?,
        };
        let mut session = Session {
            client: &client,
            network: &self.network,
            is_stuck: false,
        };
        let result = work(&mut session);
        *kept = (!session.is_stuck).then_some(client);
        result
    }

    pub fn query(&self, statement: &str, parameters: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>> {
        self.with(|session| session.wait(session.client.query(statement, parameters)))
    }

    pub fn check(&self) -> Result<String> {
        let statement = "SELECT current_setting('server_version') AS version, has_schema_privilege(current_schema(), 'CREATE') AS may";
        let row = self.rows(statement, &[])?.pop().unwrap_or_default();
        ensure!(
            row["may"] == true,
            FailureKind::External.error(
                "this user cannot create tables",
                "Grant it CREATE on its schema."
            )
        );
        Ok(format!(
            "PostgreSQL {} lets us keep runs",
            row["version"].as_str().unwrap_or_default()
        ))
    }
}

impl Session<'_> {
    fn wait<T>(
        &mut self,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let answer = self
            .network
            .block_on_uninterruptible(async { tokio::time::timeout(PATIENCE, work).await });
        self.is_stuck |= answer.is_err();
        answer
            .context("PostgreSQL does not answer")?
            .map_err(|error| anyhow!("PostgreSQL: {}", root_cause(&error)))
    }
}

fn parameter(value: &Value, kind: &Type) -> Box<dyn ToSql + Sync> {
    match *kind {
        Type::INT4 => Box::new(value.as_i64().and_then(|number| i32::try_from(number).ok())),
        Type::INT8 => Box::new(value.as_i64()),
        Type::FLOAT8 => Box::new(value.as_f64()),
        // Its text cannot hold a NUL, and an issue's title may.
        _ => Box::new(value.as_str().map(|text| text.replace('\0', "\u{fffd}"))),
    }
}

fn object(row: &Row) -> Result<Value> {
    let fields = row.columns().iter().enumerate().map(|(at, column)| {
        let value = match *column.type_() {
            Type::BOOL => row.try_get::<_, Option<bool>>(at)?.into(),
            Type::INT8 => row.try_get::<_, Option<i64>>(at)?.into(),
            Type::FLOAT8 => row.try_get::<_, Option<f64>>(at)?.into(),
            _ => row.try_get::<_, Option<String>>(at)?.into(),
        };
        Ok((column.name().to_owned(), value))
    });
    fields.collect::<Result<_>>().map(Value::Object)
}

impl Transaction for Session<'_> {
    fn rows(&mut self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        let statement = self.wait(self.client.prepare(statement))?;
        let typed: Vec<_> = parameters
            .iter()
            .zip(statement.params())
            .map(|(own, kind)| parameter(own, kind))
            .collect();
        let typed: Vec<_> = typed.iter().map(Box::as_ref).collect();
        self.wait(self.client.query(&statement, &typed))?
            .iter()
            .map(object)
            .collect()
    }

    fn script(&mut self, statements: &str) -> Result<()> {
        self.wait(self.client.batch_execute(statements))
    }
}

impl Database for Postgres {
    fn rows(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        self.with(|session| session.rows(statement, parameters))
    }

    fn exclusively(&self, work: &mut dyn FnMut(&mut dyn Transaction) -> Result<()>) -> Result<()> {
        self.with(|session| {
            let begun = session.script(&format!(
                "BEGIN; SELECT pg_advisory_xact_lock({LEDGER_LOCK})"
            ));
            let result = begun.and_then(|()| work(session));
            let ended = session.script(if result.is_ok() { "COMMIT" } else { "ROLLBACK" });
            result.and(ended)
        })
    }

    fn leads(&self) -> Result<bool> {
        let rows = self.rows(
            "SELECT pg_try_advisory_lock($1) AS leads",
            &[LEADER_LOCK.into()],
        )?;
        Ok(rows.iter().any(|row| row["leads"] == true))
    }
}
