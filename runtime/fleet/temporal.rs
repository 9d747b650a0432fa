//! Reaching Temporal, by its own standard variables.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use temporalio_client::envconfig::{ConfigError, LoadClientConfigProfileOptions};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions, NamespacedClient};
use temporalio_common::envconfig::load_client_config_profile;

use crate::config::Settings;
use crate::failure::{FailureKind, Hint};
use crate::network::{Network, install_tls_provider, root_cause};
use crate::secret::Secret;

const PATIENCE: Duration = Duration::from_secs(10);
const HINT: &str = "Check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE, and that the server is up.";

/// The SDK would go on trying for longer.
pub fn wait<T>(network: &Network, call: impl Future<Output = T>) -> Result<T> {
    network
        .block_on(async { tokio::time::timeout(PATIENCE, call).await })?
        .map_err(|_| anyhow!("Temporal does not answer"))
}

pub fn connect(settings: &Settings, network: &Network) -> Result<Client> {
    let unnamed = || {
        FailureKind::Usage.error(
            "no Temporal server is named",
            "Set TEMPORAL_ADDRESS, as host:7233.",
        )
    };
    let address = settings.fleet.temporal.as_ref().ok_or_else(unnamed)?;
    let wrong = |error: ConfigError| {
        FailureKind::Usage.error(error.to_string(), "Mend the TEMPORAL_ variables.")
    };
    let open = || {
        let variables: HashMap<_, _> = settings.host.0.clone().into_iter().collect();
        let options = LoadClientConfigProfileOptions::builder()
            .disable_file(true)
            .build();
        let profile = load_client_config_profile(options, Some(&variables)).map_err(wrong)?;
        profile
            .api_key
            .iter()
            .for_each(|key| settings.redactor.add(&Secret::new(key)));
        let namespace = profile.namespace.clone().unwrap_or("default".into());
        install_tls_provider();
        let connection = wait(
            network,
            Connection::connect(ConnectionOptions::try_from(profile).map_err(wrong)?),
        )?;
        let connection = connection.map_err(|error| anyhow!(root_cause(&error)))?;
        anyhow::Ok(Client::new(
            connection,
            ClientOptions::new(namespace).build(),
        )?)
    };
    open()
        .with_context(|| format!("cannot connect to Temporal at {address}"))
        .hint(HINT)
}

pub fn check(settings: &Settings, network: &Network) -> Result<String> {
    let client = connect(settings, network)?;
    let counted = wait(
        network,
        client.count_workflows("ExecutionStatus = 'Running'", Default::default()),
    );
    let count = counted
        .and_then(|count| count.map_err(|error| anyhow!(root_cause(&error))))
        .hint(HINT)?
        .count();
    Ok(format!(
        "the namespace {} has {count} open workflows",
        client.namespace()
    ))
}
