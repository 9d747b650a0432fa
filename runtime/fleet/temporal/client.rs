//! Connects to Temporal, as its standard `TEMPORAL_` variables say.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use temporalio_client::envconfig::{ConfigError, LoadClientConfigProfileOptions};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions, NamespacedClient};
use temporalio_common::envconfig::load_client_config_profile;
use tokio::time::timeout;

use crate::config::Settings;
use crate::failure::{FailureKind, Hint};
use crate::network::{Network, install_tls_provider, root_cause};
use crate::secret::Secret;

/// Without this limit, the SDK would keep retrying a call for longer.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const HINT: &str = "Check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE, and that the server is up.";

/// Blocks until Temporal answers `call`. It fails on a timeout or an interrupt. An error that
/// Temporal answers with is part of `T`.
pub fn wait_for_answer<T>(network: &Network, call: impl Future<Output = T>) -> Result<T> {
    let timed_answer = network.block_on(async { timeout(CALL_TIMEOUT, call).await })?;
    timed_answer.map_err(|_| anyhow!("Temporal does not answer"))
}

/// Connects to the configured server, and adds its API key, if any, to the settings' redactor.
pub fn connect(settings: &Settings, network: &Network) -> Result<Client> {
    let Some(address) = &settings.fleet.temporal_address else {
        return Err(FailureKind::Usage.error(
            "no Temporal server is named",
            "Set TEMPORAL_ADDRESS, as host:7233.",
        ));
    };
    open_client(settings, network)
        .with_context(|| format!("cannot connect to Temporal at {address}"))
        .hint(HINT)
}

fn open_client(settings: &Settings, network: &Network) -> Result<Client> {
    let variables: HashMap<_, _> = settings.host.0.clone().into_iter().collect();
    let load_options = LoadClientConfigProfileOptions::builder()
        .disable_file(true)
        .build();
    let profile =
        load_client_config_profile(load_options, Some(&variables)).map_err(to_usage_error)?;
    if let Some(api_key) = &profile.api_key {
        settings.redactor.add(&Secret::new(api_key));
    }
    let namespace = profile.namespace.clone().unwrap_or("default".into());

    install_tls_provider();
    let connection_options = ConnectionOptions::try_from(profile).map_err(to_usage_error)?;
    let answer = wait_for_answer(network, Connection::connect(connection_options))?;
    let connection = answer.map_err(|error| anyhow!(root_cause(&error)))?;

    let client_options = ClientOptions::new(namespace).build();
    Ok(Client::new(connection, client_options)?)
}

fn to_usage_error(error: ConfigError) -> anyhow::Error {
    FailureKind::Usage.error(error.to_string(), "Mend the TEMPORAL_ variables.")
}

/// Checks that the namespace can be read, and returns the line that `doctor` shows.
pub fn check_connection(settings: &Settings, network: &Network) -> Result<String> {
    let client = connect(settings, network)?;
    let call = client.count_workflows("ExecutionStatus = 'Running'", Default::default());
    let answer = wait_for_answer(network, call).hint(HINT)?;
    let open_workflows = answer
        .map_err(|error| anyhow!(root_cause(&error)))
        .hint(HINT)?;

    let namespace = client.namespace();
    let count = open_workflows.count();
    Ok(format!(
        "the namespace {namespace} has {count} open workflows"
    ))
}
