//! The time and memory that one plugin call may use, and the types that keep track of them.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use wasmtime::ResourceLimiter;

const MIB: usize = 1 << 20;

/// The most time and memory that one call may use.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub timeout: Duration,
    pub memory_mib: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            memory_mib: 512,
        }
    }
}

/// The moment at which a call is stopped. Clones share it, so the timer that waits for a deadline
/// sees when it is extended.
#[derive(Clone)]
pub struct Deadline(Arc<Mutex<Instant>>);

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self(Arc::new(Mutex::new(Instant::now() + timeout)))
    }

    pub fn instant(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn extend(&self, extra_time: Duration) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) += extra_time;
    }

    /// Waits until the deadline has passed, however often it is extended in the meantime.
    pub async fn expired(self) {
        while Instant::now() < self.instant() {
            tokio::time::sleep_until(self.instant().into()).await;
        }
    }
}

/// One budget that all of a component's memories and tables share. A limit for each would not do,
/// because a component may have many.
pub struct MemoryBudget {
    remaining_bytes: usize,
    is_exceeded: bool,
}

impl MemoryBudget {
    pub fn new(memory_mib: usize) -> Self {
        Self {
            remaining_bytes: memory_mib.saturating_mul(MIB),
            is_exceeded: false,
        }
    }

    /// Returns whether the component ever asked for more than was left.
    pub fn is_exceeded(&self) -> bool {
        self.is_exceeded
    }

    /// Takes `bytes` from the budget. The error traps the component.
    fn reserve(&mut self, bytes: usize) -> wasmtime::Result<()> {
        if bytes > self.remaining_bytes {
            self.is_exceeded = true;
            return Err(wasmtime::format_err!("out of memory"));
        }
        self.remaining_bytes -= bytes;
        Ok(())
    }
}

impl ResourceLimiter for MemoryBudget {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.reserve(desired.saturating_sub(current))?;
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        // Each element of a table takes one pointer.
        let new_elements = desired.saturating_sub(current);
        self.reserve(new_elements.saturating_mul(size_of::<usize>()))?;
        Ok(true)
    }
}
