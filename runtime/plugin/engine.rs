//! Compiles components, caches the result, and makes the store for each call.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Store};

use super::imports::Call;
use super::tool_bindings;
use crate::failure::Kind;
use crate::network::Network;
use crate::workspace::Tree;
use crate::{digest, store};

/// Of the package in `wit/`.
pub(super) const CONTRACT_VERSION: &str = "0.1.0";
const COMPONENT_MARK: &[u8] = b"\0asm\x0d\0\x01\0";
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
        Self {
            time: Duration::from_secs(30),
            memory_mib: 512,
        }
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
            while weak
                .upgrade()
                .map(|engine| engine.increment_epoch())
                .is_some()
            {
                std::thread::sleep(EPOCH);
            }
        });
        Ok(Self {
            wasmtime,
            cache: store::private_folder(cache)?,
            limits,
            network: network.clone(),
        })
    }

    fn compile(&self, wasm: &[u8]) -> Result<Component> {
        ensure!(
            wasm.starts_with(COMPONENT_MARK),
            "plugin.wasm is no WebAssembly component"
        );
        let mut compiler = DefaultHasher::new();
        self.wasmtime
            .precompile_compatibility_hash()
            .hash(&mut compiler);
        let path = self
            .cache
            .join(digest::of([wasm, &compiler.finish().to_le_bytes()]))
            .with_extension("cwasm");
        let code = store::cached(&path, || Ok(self.wasmtime.precompile_component(wasm)?))?;
        // SAFETY: these are the bytes that `precompile_component` gave: they passed their checksum,
        // and only the user can write to the cache.
        Ok(unsafe { Component::deserialize(&self.wasmtime, code) }?)
    }

    /// The interfaces of our package that a component imports.
    pub fn own_imports(&self, wasm: &[u8]) -> Result<Vec<String>> {
        let kind = self.compile(wasm)?.component_type();
        let own = |name: &str| {
            Some(
                name.strip_prefix("patchproof:skill/")?
                    .split('@')
                    .next()?
                    .to_owned(),
            )
        };
        Ok(kind
            .imports(&self.wasmtime)
            .filter_map(|(name, _)| own(name))
            .collect())
    }

    pub(super) fn link(&self, wasm: &[u8]) -> Result<InstancePre<Call>> {
        let component = self.compile(wasm)?;
        self.check_version(&component)?;

        let mut linker = Linker::new(&self.wasmtime);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        // The tool world has every import. Those that a call has no right to refuse it.
        tool_bindings::Tool::add_to_linker::<_, HasSelf<_>>(&mut linker, |call| call)?;
        Ok(linker.instantiate_pre(&component)?)
    }

    fn check_version(&self, component: &Component) -> Result<()> {
        let kind = component.component_type();
        let names = kind
            .imports(&self.wasmtime)
            .map(|(name, _)| name)
            .chain(kind.exports(&self.wasmtime).map(|(name, _)| name));
        let versions =
            names.filter_map(|name| name.strip_prefix("patchproof:skill/")?.split_once('@'));
        let numbers = |version: &str| {
            version
                .split('.')
                .map(|part| part.parse().unwrap_or(0))
                .collect::<Vec<u64>>()
        };
        let Some((_, version)) = versions
            .into_iter()
            .find(|(_, version)| *version != CONTRACT_VERSION)
        else {
            return Ok(());
        };
        let hint = match numbers(version) > numbers(CONTRACT_VERSION) {
            true => "Upgrade Patchproof, or install an older release of the skill.",
            false => {
                "Upgrade the skill with `patchproof skills update`, or ask its author to rebuild it."
            }
        };
        Err(Kind::Outside.error(
            format!(
                "it is for patchproof:skill@{version}, and this Patchproof has {CONTRACT_VERSION}"
            ),
            hint,
        ))
    }

    pub(super) fn store(&self, plugin: &str, tree: Option<&Tree>) -> Store<Call> {
        let mut store = Store::new(&self.wasmtime, Call::new(plugin, tree, self.limits));
        store.limiter(|call| &mut call.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        store
    }
}
