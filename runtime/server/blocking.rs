//! Lets an async handler use the ledger, the journals and GitHub's client, all of which block.

use super::reply::Refusal;

/// Runs `work` on a thread where it holds up no other request.
pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(anyhow::Error::from)?
}
