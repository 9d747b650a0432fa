//! One call into a component of any world: a new store, the limits, and an error that names both.

use anyhow::Result;
use wasmtime::Store;
use wasmtime::component::InstancePre;

use super::Engine;
use super::engine::CONTRACT_VERSION;
use super::imports::Call;
use crate::failure::{Failure, Kind};
use crate::text;
use crate::workspace::Tree;

impl Engine {
    /// `check` makes sure that the component has the exports of `world`.
    pub(super) fn load<T>(
        &self,
        plugin: &str,
        wasm: &[u8],
        world: &str,
        check: impl FnOnce(InstancePre<Call>) -> wasmtime::Result<T>,
    ) -> Result<T> {
        self.link(wasm).and_then(|linked| Ok(check(linked)?)).map_err(|error| {
            let Failure { message, hint, .. } = Failure::of(&error);
            let rebuild = format!("Build it as a component of the world `{world}` in patchproof:skill@{CONTRACT_VERSION}, or remove the skill.");
            Kind::Outside.error(format!("the plugin {plugin} does not load: {}", text::headline(&message, 300)), hint.unwrap_or(rebuild))
        })
    }

    /// The inner error is why the plugin failed; the outer, that the run was interrupted.
    pub(super) fn call<T>(
        &self,
        plugin: &str,
        tree: Option<&Tree>,
        work: impl AsyncFnOnce(&mut Store<Call>) -> wasmtime::Result<T>,
    ) -> Result<Result<T, String>> {
        let (limits, mut store) = (self.limits, self.store(plugin, tree));
        // The deadline also ends a plugin that sleeps in WASI, where no epoch passes for it.
        let deadline = store.data().deadline.clone();
        let in_time = async {
            tokio::select! { biased; answer = work(&mut store) => Ok(answer), () = deadline.passed() => Err(()) }
        };
        Ok(match self.network.wait(in_time)? {
            Ok(Ok(answer)) => Ok(answer),
            Err(()) => Err(format!(
                "it ran past its limit of {} s",
                limits.time.as_secs()
            )),
            Ok(Err(_)) if store.data().memory.exceeded => {
                Err(format!("it passed its limit of {} MiB", limits.memory_mib))
            }
            Ok(Err(error)) => {
                let said =
                    String::from_utf8_lossy(&store.data().stderr.contents()).replace('\n', " ");
                Err(
                    format!("{} {}", error.root_cause(), text::start(said.trim(), 300))
                        .trim_end()
                        .to_owned(),
                )
            }
        })
    }
}
