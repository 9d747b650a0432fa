//! Compiles components, caches their machine code, and starts calls into them.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, ensure};
use wasmtime::Config;
use wasmtime::component::Component;

use super::call::Call;
use super::call_state::CallState;
use super::limits::Limits;
use super::versions::PACKAGE_PREFIX;
use crate::network::Network;
use crate::workspace::Tree;
use crate::{digest, sandbox, store};

/// Every component starts with these bytes. A core WebAssembly module differs in the last four.
const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";
/// Running code pauses this often, so that the host can check its deadline.
const EPOCH_INTERVAL: Duration = Duration::from_millis(50);
/// Under a limit on address space, a plugin's memory reserves this much at a time.
const SMALL_RESERVATION_BYTES: u64 = 16 << 20;

/// The compiler and the limits that all plugins share. It is cheap to clone.
#[derive(Clone)]
pub struct Engine {
    wasmtime: wasmtime::Engine,
    cache_folder: PathBuf,
    /// A run asks for the same plugins for each tree. The keys are their paths in the cache.
    loaded_components: Arc<Mutex<HashMap<PathBuf, Component>>>,
    limits: Limits,
    network: Network,
}

impl Engine {
    /// Creates an engine. `cache_folder` will hold machine code that the host runs, so it must be
    /// somewhere that no sandboxed command can write.
    pub fn new(cache_folder: &Path, limits: Limits, network: &Network) -> Result<Self> {
        let mut config = Config::new();
        config.epoch_interruption(true);
        if sandbox::address_space_limit().is_some() {
            // Each memory would otherwise reserve over 4 GiB, which saves checking its bounds.
            config
                .memory_reservation(SMALL_RESERVATION_BYTES)
                .memory_reservation_for_growth(SMALL_RESERVATION_BYTES)
                .memory_guard_size(0);
        }
        let wasmtime = wasmtime::Engine::new(&config)?;
        spawn_epoch_ticker(&wasmtime);
        Ok(Self {
            wasmtime,
            cache_folder: store::create_private_folder(cache_folder)?,
            loaded_components: Arc::default(),
            limits,
            network: network.clone(),
        })
    }

    /// Returns the names of the `patchproof:skill` interfaces that a component imports, such as
    /// `repo` and `edit`.
    pub fn imported_interfaces(&self, wasm: &[u8]) -> Result<Vec<String>> {
        let component_type = self.compile(wasm)?.component_type();
        let mut interfaces = Vec::new();
        for (import, _) in component_type.imports(&self.wasmtime) {
            if let Some(versioned_name) = import.strip_prefix(PACKAGE_PREFIX) {
                let name = versioned_name.split('@').next().unwrap_or_default();
                interfaces.push(name.to_owned());
            }
        }
        Ok(interfaces)
    }

    /// Compiles a component, or loads its machine code from the cache. None of its code runs.
    pub(super) fn compile(&self, wasm: &[u8]) -> Result<Component> {
        ensure!(
            wasm.starts_with(COMPONENT_HEADER),
            "plugin.wasm is no WebAssembly component"
        );
        let cache_path = self.cache_path(wasm);
        if let Some(component) = self.lock_loaded_components().get(&cache_path) {
            return Ok(component.clone());
        }

        let precompile = || Ok(self.wasmtime.precompile_component(wasm)?);
        let machine_code = store::read_or_build(&cache_path, precompile)?;
        // SAFETY: These are the bytes that `precompile_component` returned. They passed their
        // checksum, and only the user can write to the cache.
        let component = unsafe { Component::deserialize(&self.wasmtime, machine_code) }?;
        self.lock_loaded_components()
            .insert(cache_path, component.clone());
        Ok(component)
    }

    fn lock_loaded_components(&self) -> MutexGuard<'_, HashMap<PathBuf, Component>> {
        self.loaded_components
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Prepares a call and starts its clock. The plugin can read `tree` and no other files.
    pub(super) fn new_call(&self, plugin_name: &str, tree: Option<&Tree>) -> Call {
        let state = CallState::new(plugin_name, tree, self.limits);
        Call::new(&self.wasmtime, state, self.limits, self.network.clone())
    }

    /// Machine code fits only the compiler version and settings that made it, so the file's name
    /// depends on those as well as on the component.
    fn cache_path(&self, wasm: &[u8]) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.wasmtime
            .precompile_compatibility_hash()
            .hash(&mut hasher);
        let compiler_id = hasher.finish().to_le_bytes();

        let key = digest::sha256_hex([wasm, &compiler_id]);
        self.cache_folder.join(key).with_extension("cwasm")
    }
}

/// Starts a thread that advances the engine's epoch until the engine is dropped.
fn spawn_epoch_ticker(engine: &wasmtime::Engine) {
    let weak_engine = engine.weak();
    std::thread::spawn(move || {
        while let Some(engine) = weak_engine.upgrade() {
            engine.increment_epoch();
            // The thread must not keep the engine alive while it sleeps.
            drop(engine);
            std::thread::sleep(EPOCH_INTERVAL);
        }
    });
}
