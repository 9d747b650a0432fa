//! The servers that skills come from, and anonymous downloads from them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::StatusCode;
use url::Url;

use crate::network::{Network, send_with_retries};
use crate::secret::Secret;

const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(120);

/// Everything that is needed to search for skills and to fetch them.
#[derive(Clone)]
pub struct SkillServers {
    pub registry_url: String,
    /// A source of the form `owner/repo` is on this server.
    pub github_url: String,
    /// This token is sent to `github_url` and nowhere else.
    pub github_token: Option<Secret>,
    pub network: Network,
    /// This folder holds fetched git repositories, and restored and discovered skills.
    pub cache_folder: PathBuf,
}

impl SkillServers {
    /// Downloads `url` without sending any credential. Returns `None` if the server answers 404.
    pub(super) fn download(&self, url: &Url, max_bytes: usize) -> Result<Option<Vec<u8>>> {
        let response = send_with_retries(&self.network, max_bytes, |client| {
            client.get(url.clone()).timeout(DOWNLOAD_TIMEOUT)
        })?;
        let status = response.status;
        if status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        ensure!(status.is_success(), "the server answered {status}");
        Ok(Some(response.body))
    }

    /// Returns whether `url` has the same scheme, host and port as the configured GitHub server.
    pub(super) fn is_on_github(&self, url: &str) -> bool {
        match (Url::parse(url), Url::parse(&self.github_url)) {
            (Ok(url), Ok(github_url)) => url.origin() == github_url.origin(),
            _ => false,
        }
    }
}
