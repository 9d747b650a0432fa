//! The shared HTTP client, and the bridge from blocking code to the async runtime that drives it.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::runtime::Handle;

use super::interrupt::Interrupt;
use crate::failure::Hint;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// The time allowed between two bytes of a response. It is long because a model may be thinking.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// A wait up to this long may pass the limit that [`Network::with_wait_limit`] sets.
const BRIEF_WAIT: Duration = Duration::from_secs(5);

/// What blocking code needs to make HTTP requests. All clones share one connection pool.
#[derive(Clone)]
pub struct Network {
    runtime: Handle,
    client: Arc<OnceLock<reqwest::Client>>,
    /// Raising this ends the requests and sleeps that are in progress.
    pub interrupt: Interrupt,
    /// No request and no sleep lasts beyond this.
    deadline: Option<Instant>,
    /// No long wait for a retry lasts beyond this. Requests are still made after it.
    wait_deadline: Option<Instant>,
}

impl Network {
    pub fn new(runtime: Handle) -> Self {
        Self {
            runtime,
            client: Arc::default(),
            interrupt: Interrupt::default(),
            deadline: None,
            wait_deadline: None,
        }
    }

    /// Returns a network whose requests and sleeps fail once `time` has passed from now, unless an
    /// earlier limit comes first.
    pub fn with_time_limit(&self, time: Duration) -> Self {
        let deadlines = [self.deadline, Instant::now().checked_add(time)];
        Self {
            deadline: deadlines.into_iter().flatten().min(),
            ..self.clone()
        }
    }

    /// Returns a network that begins no long wait for a retry that would end after `time` from now.
    pub fn with_wait_limit(&self, time: Duration) -> Self {
        Self {
            wait_deadline: Instant::now().checked_add(time),
            ..self.clone()
        }
    }

    /// Returns a network whose requests go on for `grace` after this one has been interrupted.
    pub fn with_delayed_interrupt(&self, grace: Duration) -> Self {
        let network = Self {
            interrupt: Interrupt::default(),
            ..self.clone()
        };
        let interrupt = self.interrupt.clone();
        let delayed_interrupt = network.interrupt.clone();
        self.runtime.spawn(async move {
            interrupt.raised().await;
            tokio::time::sleep(grace).await;
            delayed_interrupt.raise();
        });
        network
    }

    /// Whether a wait that begins now would end within the limits.
    pub fn has_time_to_wait(&self, wait: Duration) -> bool {
        let ends_before = |deadline: Option<Instant>| {
            deadline.is_none_or(|end| wait < end.saturating_duration_since(Instant::now()))
        };
        ends_before(self.deadline) && (wait <= BRIEF_WAIT || ends_before(self.wait_deadline))
    }

    /// Whether the time that [`Self::with_time_limit`] allowed has passed.
    pub fn is_out_of_time(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Returns the HTTP client. It is built on first use, so that an offline run never loads the
    /// system's certificates.
    pub fn client(&self) -> Result<reqwest::Client> {
        if let Some(client) = self.client.get() {
            return Ok(client.clone());
        }

        install_tls_provider();
        let client = reqwest::Client::builder()
            .user_agent(concat!("patchproof/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(IDLE_TIMEOUT)
            .build()
            .context("cannot set up HTTPS")
            .hint("Install your system's CA certificates, or point SSL_CERT_FILE at them.")?;
        Ok(self.client.get_or_init(|| client).clone())
    }

    /// Blocks until `future` completes. It fails only if the run is interrupted or out of time
    /// first.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        let future = self.interrupt.run_until_raised(future);
        self.runtime.block_on(async {
            match self.deadline {
                Some(deadline) => tokio::time::timeout_at(deadline.into(), future).await?,
                None => future.await,
            }
        })
    }

    /// Blocks until `future` completes, even after an interrupt. An interrupted run needs this to
    /// store its state.
    #[cfg(feature = "fleet")]
    pub fn block_on_uninterruptible<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    /// Sleeps for `duration`. It fails only if the run is interrupted or out of time first.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        // The `async` block delays creating the timer until we are inside the runtime.
        self.block_on(async { tokio::time::sleep(duration).await })
    }
}

/// Chooses the cryptography that rustls uses in this process. Call it before setting up TLS.
pub fn install_tls_provider() {
    // This fails only if a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds minutes faster than aws-lc"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Returns the innermost cause of `error`, such as "Connection refused", without the layers that
/// HTTP libraries wrap around it.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
