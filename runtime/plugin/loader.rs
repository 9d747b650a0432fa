//! Turns a plugin's bytes into an adapter for its world and its WIT version.

use anyhow::Result;
use wasmtime::component::Linker;

use super::adapter::{Bindings, LinkedComponent};
use super::engine::Engine;
use super::versions;
use crate::failure::{Failure, FailureKind};
use crate::text;

/// This limits how much of the compiler's or the linker's error goes into the message.
const MAX_CAUSE_BYTES: usize = 300;

/// Compiles and links a component, and passes it to `adapt` with the bindings for its version.
/// `plugin_name` and `world` are only for the error.
pub fn load<Adapter>(
    engine: &Engine,
    plugin_name: &str,
    wasm: &[u8],
    world: &str,
    adapt: impl FnOnce(&dyn Bindings, LinkedComponent) -> Result<Adapter>,
) -> Result<Adapter> {
    link(engine, wasm)
        .and_then(|(bindings, component)| adapt(bindings, component))
        .map_err(|error| load_error(plugin_name, world, &error))
}

fn link(engine: &Engine, wasm: &[u8]) -> Result<(&'static dyn Bindings, LinkedComponent)> {
    let component = engine.compile(wasm)?;
    let bindings = versions::choose_for(&component)?.bindings;

    let mut linker = Linker::new(component.engine());
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    bindings.add_imports(&mut linker)?;
    Ok((bindings, linker.instantiate_pre(&component)?))
}

fn load_error(plugin_name: &str, world: &str, error: &anyhow::Error) -> anyhow::Error {
    let failure = Failure::from_error(error);
    let cause = text::first_line(&failure.message, MAX_CAUSE_BYTES);
    let hint = failure.hint.unwrap_or_else(|| {
        let version = &versions::defining(world).version;
        format!(
            "Build it as a component of the world `{world}` in patchproof:skill@{version}, \
             or remove the skill."
        )
    });
    FailureKind::External.error(
        format!("the plugin {plugin_name} does not load: {cause}"),
        hint,
    )
}
