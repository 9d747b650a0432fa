//! The HTTP client that the model, GitHub and git share, and waiting that Ctrl-C can end.
//!
//! A run is ordinary blocking code. It enters the async runtime only through [`Network::wait`].

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::failure::{Hint, Kind};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A model may think for this long between two bytes.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// Tells every wait and every command of a run to stop.
#[derive(Clone, Default)]
pub struct Interrupt(CancellationToken);

impl Interrupt {
    pub fn raise(&self) {
        self.0.cancel();
    }

    /// One that this raises too, and that can be raised alone.
    pub fn child(&self) -> Self {
        Self(self.0.child_token())
    }

    pub fn is_raised(&self) -> bool {
        self.0.is_cancelled()
    }

    #[cfg(feature = "fleet")]
    pub async fn raised(&self) {
        self.0.cancelled().await;
    }

    pub fn check(&self) -> Result<()> {
        if self.is_raised() {
            Err(Self::error())
        } else {
            Ok(())
        }
    }

    pub fn error() -> anyhow::Error {
        Kind::Outside.error("interrupted", "Run the command again.")
    }
}

#[derive(Clone)]
pub struct Network {
    runtime: Handle,
    client: Arc<OnceLock<reqwest::Client>>,
    pub interrupt: Interrupt,
}

impl Network {
    pub fn new(runtime: Handle) -> Self {
        Self {
            runtime,
            client: Arc::default(),
            interrupt: Interrupt::default(),
        }
    }

    /// Built on first use, so that an offline run never loads the system's certificates.
    pub fn client(&self) -> Result<reqwest::Client> {
        if let Some(client) = self.client.get() {
            return Ok(client.clone());
        }
        prepare_tls();
        let client = reqwest::Client::builder()
            .user_agent(concat!("patchproof/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(IDLE_TIMEOUT)
            .build()
            .context("cannot set up HTTPS")
            .hint("Install your system's CA certificates, or point SSL_CERT_FILE at them.")?;
        Ok(self.client.get_or_init(|| client).clone())
    }

    /// Blocks until `work` is done or the run is interrupted.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.runtime
            .block_on(self.interrupt.0.run_until_cancelled(work))
            .ok_or_else(Interrupt::error)
    }

    /// Blocks until `work` is done, for what an interrupted run must still store.
    #[cfg(feature = "fleet")]
    pub fn finish<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        self.wait(async { tokio::time::sleep(duration).await })
    }
}

pub fn prepare_tls() {
    // Fails only if a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds minutes faster than aws-lc"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// An HTTP or HTTPS URL. It may hold no password, as URLs appear in messages.
pub fn web_url(text: &str) -> Option<Url> {
    let is_plain = |url: &Url| url.username().is_empty() && url.password().is_none();
    Url::parse(text)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()) && is_plain(url))
}

/// The HTTPS spelling of a git address for SSH, which Patchproof does not speak.
pub fn https_for_ssh(address: &str) -> Option<String> {
    let short = || Some(address.strip_prefix("git@")?.replacen(':', "/", 1));
    address
        .strip_prefix("ssh://git@")
        .map(String::from)
        .or_else(short)
        .map(|rest| format!("https://{rest}"))
}

/// Half a second, doubling with each `attempt` up to 16, less some jitter.
pub fn backoff(attempt: u32) -> Duration {
    Duration::from_millis(500 << attempt.min(5)).mul_f64(1.0 - fastrand::f64() / 4.0)
}

/// The wait that a `retry-after` header asks for.
pub fn retry_after(headers: &http::HeaderMap) -> Option<Duration> {
    let seconds = headers
        .get("retry-after")?
        .to_str()
        .ok()?
        .trim()
        .parse()
        .ok()?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// The innermost cause, such as "Connection refused", without the layers that wrap it.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
