//! Plain requests that are safe to repeat, sent under the retry policy.

use anyhow::{Result, anyhow};
use reqwest::{RequestBuilder, StatusCode};

use super::client::{Network, root_cause};
use super::retry::{Setback, retry};

/// A response that has been read to its end.
pub struct WholeResponse {
    pub status: StatusCode,
    pub body: Vec<u8>,
    setback: Option<Setback>,
}

enum RequestFailure {
    Http(reqwest::Error),
    TooLarge,
}

/// Sends the request that `build` makes, and retries it after a setback. Returns the last response,
/// whatever its status.
pub fn send_with_retries(
    network: &Network,
    max_bytes: usize,
    build: impl Fn(&reqwest::Client) -> RequestBuilder,
) -> Result<WholeResponse> {
    let client = network.client()?;
    let outcome = retry(
        network,
        || network.block_on(read_whole(build(&client), max_bytes)),
        setback_of,
        |_, delay| tracing::info!("Trying a request again in {delay:.1?}."),
    )?;
    outcome.map_err(|failure| match failure {
        RequestFailure::Http(error) => anyhow!(root_cause(&error.without_url())),
        RequestFailure::TooLarge => anyhow!("the download is over {} MiB", max_bytes >> 20),
    })
}

fn setback_of(outcome: &Result<WholeResponse, RequestFailure>) -> Option<Setback> {
    match outcome {
        Ok(response) => response.setback,
        // A server that cannot be reached at all is not tried again, so working offline stays quick.
        Err(RequestFailure::Http(error)) => {
            let is_final = error.is_connect() || error.is_builder() || error.is_timeout();
            (!is_final).then_some(Setback::OUTAGE)
        }
        Err(RequestFailure::TooLarge) => None,
    }
}

async fn read_whole(
    request: RequestBuilder,
    max_bytes: usize,
) -> Result<WholeResponse, RequestFailure> {
    let mut response = request.send().await.map_err(RequestFailure::Http)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(RequestFailure::Http)? {
        body.extend(chunk);
        if body.len() > max_bytes {
            return Err(RequestFailure::TooLarge);
        }
    }
    Ok(WholeResponse {
        status: response.status(),
        setback: Setback::of_response(response.status(), response.headers()),
        body,
    })
}
