//! Runs one call into a component, stops it at its limits, and explains why it failed.

use anyhow::Result;
use wasmtime::Store;

use super::call_state::{CallState, ToolContext};
use super::limits::Limits;
use crate::network::Network;
use crate::text;

/// This limits how much of a failed plugin's standard error goes into the message.
const MAX_QUOTED_STDERR_BYTES: usize = 300;

/// The result of a call. The outer error means that the run was interrupted. The inner error says
/// why the plugin failed, in words that can follow "the plugin X failed in Y:".
pub type CallResult<T> = Result<Result<T, String>>;

/// One call into a component. Each has a new store, so a plugin remembers nothing between calls.
pub struct Call {
    store: Store<CallState>,
    limits: Limits,
    /// This supplies the async runtime that drives the call, and the run's interrupt.
    network: Network,
}

impl Call {
    pub fn new(
        engine: &wasmtime::Engine,
        state: CallState,
        limits: Limits,
        network: Network,
    ) -> Self {
        let mut store = Store::new(engine, state);
        store.limiter(|state| &mut state.memory);
        // Yielding at every epoch lets `run` check the deadline while the plugin is computing.
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        Self {
            store,
            limits,
            network,
        }
    }

    /// Lets the plugin see the run and ask for effects, as only a tool may.
    pub fn with_tool_context(mut self, context: ToolContext) -> Self {
        self.store.data_mut().tool_context = Some(context);
        self
    }

    /// Blocks until `work`, which instantiates the component and calls it, ends or is stopped.
    pub fn run<T>(
        mut self,
        work: impl AsyncFnOnce(&mut Store<CallState>) -> wasmtime::Result<T>,
    ) -> CallResult<T> {
        // A timer enforces the deadline, because epochs would miss a plugin that sleeps in WASI.
        let deadline = self.store.data().deadline.clone();
        let store = &mut self.store;
        let work_until_deadline = async {
            tokio::select! {
                biased;
                result = work(store) => Some(result),
                () = deadline.expired() => None,
            }
        };

        let result = match self.network.block_on(work_until_deadline)? {
            Some(Ok(answer)) => Ok(answer),
            Some(Err(error)) => Err(self.describe_failure(&error)),
            None => Err(format!(
                "it ran past its limit of {} s",
                self.limits.timeout.as_secs()
            )),
        };
        Ok(result)
    }

    fn describe_failure(&self, error: &wasmtime::Error) -> String {
        let state = self.store.data();
        if state.memory.is_exceeded() {
            return format!("it passed its limit of {} MiB", self.limits.memory_mib);
        }

        let stderr = String::from_utf8_lossy(&state.stderr.contents()).replace('\n', " ");
        let excerpt = text::truncate(stderr.trim(), MAX_QUOTED_STDERR_BYTES);
        let description = format!("{} {excerpt}", error.root_cause());
        description.trim_end().to_owned()
    }
}
