//! Reading the end of the log of a job of GitHub Actions.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::client::GitHub;
use super::response::Response;
use super::transport::REQUEST_TIMEOUT;
use crate::github::repo_name::RepoName;
use crate::github::visible::without_invisible_characters;
use crate::network::{Setback, retry};
use crate::text::pattern;

const MAX_LOG_EXCERPT_BYTES: usize = 12_000;
/// At least this much of a log's end is searched for its last error.
const MIN_LOG_TAIL_BYTES: usize = 1 << 20;

/// What one attempt to download a log has brought.
#[derive(Default)]
struct Download {
    tail: Vec<u8>,
    setback: Option<Setback>,
}

impl GitHub {
    /// Returns the part of a job's log that ends with its last error. It is empty if the log has
    /// expired or cannot be downloaded.
    pub(super) fn job_log_excerpt(&self, repo: &RepoName, job_id: u64) -> Result<String> {
        // A log may be huge, so it is streamed with the plain HTTP client. GitHub redirects to
        // another server, to which that client does not pass the token on.
        let network = &self.transport.network;
        let api_url = &self.access.api_url;
        let attempt = || {
            let mut request = network
                .client()?
                .get(format!("{api_url}/repos/{repo}/actions/jobs/{job_id}/logs"))
                .header("x-github-api-version", "2022-11-28")
                .timeout(REQUEST_TIMEOUT);
            if let Some(token) = self.token()? {
                request = request.bearer_auth(token.expose());
            }
            network.block_on(download_tail(request))
        };

        // If even the last download breaks off, what has arrived is used.
        let download = retry(
            network,
            attempt,
            |download| download.setback,
            |_, delay| tracing::info!("Trying the job's log again in {delay:.1?}."),
        )?;
        let log = String::from_utf8_lossy(&download.tail);
        Ok(excerpt_up_to_last_error(&log))
    }
}

async fn download_tail(request: reqwest::RequestBuilder) -> Download {
    let mut download = Download::default();
    if let Err(error) = download.receive(request).await
        && !error.is_redirect()
    {
        download.setback = Some(Setback::OUTAGE);
    }
    download
}

impl Download {
    async fn receive(&mut self, request: reqwest::RequestBuilder) -> reqwest::Result<()> {
        let mut response = request.send().await?;
        if !response.status().is_success() {
            let failure = Response {
                status: response.status(),
                headers: response.headers().clone(),
                body: serde_json::from_slice::<Value>(&response.bytes().await?).unwrap_or_default(),
            };
            self.setback = failure.rate_limit().or(failure.outage());
            return Ok(());
        }

        while let Some(chunk) = response.chunk().await? {
            self.tail.extend(chunk);
            // Letting the buffer double before it is cut avoids moving it for every chunk.
            if self.tail.len() > 2 * MIN_LOG_TAIL_BYTES {
                self.tail.drain(..self.tail.len() - MIN_LOG_TAIL_BYTES);
            }
        }
        Ok(())
    }
}

/// Returns the end of `log`, without what follows its last error, which is only the job's cleanup.
fn excerpt_up_to_last_error(log: &str) -> String {
    static TIMESTAMP_OR_COLOUR: LazyLock<Regex> =
        pattern!(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[0-9;]*m");
    let log = without_invisible_characters(&TIMESTAMP_OR_COLOUR.replace_all(log, ""));

    let end = end_of_last_error_line(&log).unwrap_or(log.len());
    let start = log.ceil_char_boundary(end.saturating_sub(MAX_LOG_EXCERPT_BYTES));
    log[start..end].to_owned()
}

fn end_of_last_error_line(log: &str) -> Option<usize> {
    let error_start = log.rfind("##[error]")?;
    let error_length = log[error_start..].find('\n')?;
    Some(error_start + error_length)
}
