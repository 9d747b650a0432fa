//! The signal that stops a run, for example after Ctrl-C.

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use crate::failure::FailureKind;

/// A flag that tells every wait and every command of a run to stop. All clones share it.
#[derive(Clone, Default)]
pub struct Interrupt(CancellationToken);

impl Interrupt {
    /// Sets the flag, which cannot be cleared again.
    pub fn raise(&self) {
        self.0.cancel();
    }

    /// Makes an interrupt that is raised with this one, and can also be raised by itself.
    pub fn child(&self) -> Self {
        Self(self.0.child_token())
    }

    pub fn is_raised(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Completes when the interrupt is raised.
    pub async fn raised(&self) {
        self.0.cancelled().await;
    }

    /// Fails with [`Interrupt::error`] if the interrupt has been raised.
    pub fn check(&self) -> Result<()> {
        if self.is_raised() {
            return Err(Self::error());
        }
        Ok(())
    }

    /// Builds the error with which interrupted work ends.
    pub fn error() -> anyhow::Error {
        FailureKind::External.error("interrupted", "Run the command again.")
    }

    /// Awaits `future`, but drops it and fails as soon as the interrupt is raised.
    pub(super) async fn run_until_raised<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        let output = self.0.run_until_cancelled(future).await;
        output.ok_or_else(Self::error)
    }
}
