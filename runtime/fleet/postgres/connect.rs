//! Opens a connection to PostgreSQL.

use std::time::Duration;

use anyhow::{Result, anyhow};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::failure::FailureKind;
use crate::network::{install_tls_provider, root_cause};
use crate::secret::Secret;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Turns the value of `DATABASE_URL` into the settings of a connection.
pub fn parse_url(url: &Secret) -> Result<Config> {
    // The driver lacks libpq's two `verify` modes, but here `require` checks the certificate too.
    let url = url
        .expose()
        .replace("sslmode=verify-full", "sslmode=require")
        .replace("sslmode=verify-ca", "sslmode=require");
    let Ok(mut config) = url.parse::<Config>() else {
        return Err(FailureKind::Usage.error(
            "the address of PostgreSQL is no usable URL",
            "Write DATABASE_URL like postgres://user:password@host/name.",
        ));
    };
    config
        .application_name("patchproof")
        .connect_timeout(CONNECT_TIMEOUT);
    Ok(config)
}

/// Connects, and spawns the task that drives the connection until the client is dropped.
pub async fn open_client(config: &Config) -> Result<Client> {
    install_tls_provider();
    let tls = MakeRustlsConnect::new(rustls::ClientConfig::with_platform_verifier()?);
    let mut connected = config.connect(tls.clone()).await;

    // Many servers have a self-signed certificate, so `prefer` tries again without TLS, as libpq
    // does. An error with a code is the server's refusal, which another try would not change.
    let may_be_tls_error = matches!(&connected, Err(error) if error.code().is_none());
    if may_be_tls_error && config.get_ssl_mode() == SslMode::Prefer {
        connected = config.clone().ssl_mode(SslMode::Disable).connect(tls).await;
    }
    let (client, connection) = connected.map_err(|error| anyhow!(root_cause(&error)))?;
    tokio::spawn(connection);

    // A process that is paused inside a transaction must not block all the others.
    client
        .batch_execute("SET idle_in_transaction_session_timeout = '5s'")
        .await?;
    Ok(client)
}
