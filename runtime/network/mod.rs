//! The HTTP client that the model, GitHub and git share, and ways to wait that Ctrl-C can end.
//!
//! A run is ordinary blocking code. It enters the async runtime only through [`Network`].

mod client;
mod interrupt;
mod request;
mod retry;
mod urls;

#[cfg(feature = "fleet")]
pub use client::install_tls_provider;
pub use client::{Network, root_cause};
pub use interrupt::Interrupt;
pub use request::send_with_retries;
pub use retry::{Retries, Setback, backoff, retry, retry_after};
pub use urls::{parse_web_url, ssh_to_https};
