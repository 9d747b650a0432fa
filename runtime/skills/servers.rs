//! The servers that skills come from, and plain downloads from them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use url::Url;

use crate::network::{Network, root_cause};
use crate::secret::Secret;

const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Servers {
    pub registry_url: String,
    pub github_url: String,
    /// For `github_url` alone.
    pub github_token: Option<Secret>,
    pub network: Network,
    /// For fetched repositories and restored skills.
    pub cache: PathBuf,
}

impl Servers {
    /// `None` if the server has nothing there. No credential is sent.
    pub(super) fn download(&self, url: &Url, limit: usize) -> Result<Option<Vec<u8>>> {
        let request = self.network.client()?.get(url.clone()).timeout(PATIENCE);
        let cause = |error: reqwest::Error| anyhow!(root_cause(&error));
        self.network.wait(async {
            let mut response = request.send().await.map_err(cause)?;
            if response.status() == 404 {
                return Ok(None);
            }
            ensure!(
                response.status().is_success(),
                "the server answered {}",
                response.status()
            );
            let mut bytes = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(cause)? {
                bytes.extend(chunk);
                ensure!(
                    bytes.len() <= limit,
                    "the download is over {} MiB",
                    limit >> 20
                );
            }
            Ok(Some(bytes))
        })?
    }
}

pub(super) fn same_server(one: &str, other: &str) -> bool {
    Url::parse(one)
        .ok()
        .zip(Url::parse(other).ok())
        .is_some_and(|(one, other)| one.origin() == other.origin())
}
