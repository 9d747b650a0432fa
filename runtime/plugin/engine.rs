//! Compiles components, caches the result, and makes the store for each call.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Store};

use super::bindings;
use super::imports::Call;
use crate::network::Network;
use crate::workspace::Tree;
use crate::{digest, store};

/// How often running code stops to let the host check its deadline.
const EPOCH: Duration = Duration::from_millis(50);

/// What one call may use.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    pub memory_mib: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(30), memory_mib: 512 }
    }
}

#[derive(Clone)]
pub struct Engine {
    wasmtime: wasmtime::Engine,
    cache: PathBuf,
    pub(super) limits: Limits,
    pub(super) network: Network,
}

impl Engine {
    /// `cache` holds machine code, so it must be where no sandboxed command can write.
    pub fn new(cache: &Path, limits: Limits, network: &Network) -> Result<Self> {
        let wasmtime = wasmtime::Engine::new(Config::new().epoch_interruption(true))?;
        let weak = wasmtime.weak();
        std::thread::spawn(move || {
            while weak.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                std::thread::sleep(EPOCH);
            }
        });
        Ok(Self { wasmtime, cache: store::private_folder(cache)?, limits, network: network.clone() })
    }

    pub(super) fn link(&self, wasm: &[u8]) -> Result<InstancePre<Call>> {
        let mut compiler = DefaultHasher::new();
        self.wasmtime.precompile_compatibility_hash().hash(&mut compiler);
        let path = self.cache.join(digest::of([wasm, &compiler.finish().to_le_bytes()])).with_extension("cwasm");
        let code = store::cached(&path, || Ok(self.wasmtime.precompile_component(wasm)?))?;
        // SAFETY: these are the bytes that `precompile_component` gave: they passed their checksum,
        // and only the user can write to the cache.
        let component = unsafe { Component::deserialize(&self.wasmtime, code) }?;

        let mut linker = Linker::new(&self.wasmtime);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        bindings::Runner::add_to_linker::<_, HasSelf<_>>(&mut linker, |call| call)?;
        Ok(linker.instantiate_pre(&component)?)
    }

    pub(super) fn store(&self, plugin: &str, tree: Option<&Tree>) -> Store<Call> {
        let mut store = Store::new(&self.wasmtime, Call::new(plugin, tree, self.limits));
        store.limiter(|call| &mut call.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        store
    }
}
