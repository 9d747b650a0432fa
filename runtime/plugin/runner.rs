//! A component of the `runner` world. Every error names the plugin and the call.

use anyhow::Result;
use wasmtime::Store;

use super::Engine;
use super::bindings::RunnerPre;
use super::contract::{Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split};
use super::imports::Call;
use crate::failure::Kind;
use crate::workspace::Tree;
use crate::{digest, text};

#[derive(Clone)]
pub struct Runner {
    pub name: String,
    /// Of the component, for caches of what it did.
    pub digest: String,
    engine: Engine,
    component: RunnerPre<Call>,
}

impl Runner {
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        let component = engine.link(wasm).and_then(|linked| Ok(RunnerPre::new(linked)?)).map_err(|error| {
            Kind::Outside.error(
                format!("the plugin {name} does not load: {}", text::headline(&format!("{error:#}"), 300)),
                "Build it as a component of the world `runner` in patchproof:skill@0.1.0, or remove the skill.",
            )
        })?;
        Ok(Self { name: name.to_owned(), digest: digest::of([wasm]), engine: engine.clone(), component })
    }

    pub fn detect(&self, tree: &Tree) -> Result<Vec<Project>> {
        self.call("detect", tree, async |guest, store| guest.call_detect(store).await)
    }

    pub fn prepare(&self, tree: &Tree, project: &Project, settings: &Settings, places: &Places) -> Result<Setup> {
        self.call("prepare", tree, async |guest, store| guest.call_prepare(store, project, settings, places).await)
    }

    pub fn classify(&self, tree: &Tree, project: &Project, changes: &[Change]) -> Result<Vec<Split>> {
        let splits =
            self.call("classify", tree, async |guest, store| guest.call_classify(store, project, changes).await)?;
        if splits.len() != changes.len() {
            return Err(
                self.fault("classify", &format!("it gave {} answers for {} files", splits.len(), changes.len()))
            );
        }
        Ok(splits)
    }

    pub fn invoke(
        &self,
        tree: &Tree,
        project: &Project,
        settings: &Settings,
        places: &Places,
        selection: &Selection,
    ) -> Result<Invocation> {
        self.call("invoke", tree, async |guest, store| {
            guest.call_invoke(store, project, settings, places, selection).await
        })
    }

    pub fn parse(
        &self,
        tree: &Tree,
        project: &Project,
        places: &Places,
        selection: &Selection,
        output: &Output,
    ) -> Result<Report> {
        self.call("parse", tree, async |guest, store| guest.call_parse(store, project, places, selection, output).await)
    }

    /// The error for a call that failed or gave an answer that cannot be used.
    pub fn fault(&self, call: &str, cause: &str) -> anyhow::Error {
        Kind::Outside.error(
            format!("the plugin {} failed in {call}: {cause}", self.name),
            "Tell the skill's author, or choose another runner with --runner. Limits are under [plugins] in config.toml.",
        )
    }

    fn call<T>(
        &self,
        name: &str,
        tree: &Tree,
        call: impl AsyncFnOnce(&Guest, &mut Store<Call>) -> wasmtime::Result<T>,
    ) -> Result<T> {
        let (limits, mut store) = (self.engine.limits, self.engine.store(&self.name, tree));
        let work = async {
            let instance = self.component.instantiate_async(&mut store).await?;
            call(instance.patchproof_skill_tests(), &mut store).await
        };
        // The timeout also ends a plugin that sleeps in WASI, where no epoch passes for it.
        let cause = match self.engine.network.wait(async { tokio::time::timeout(limits.time, work).await })? {
            Ok(Ok(answer)) => return Ok(answer),
            Err(_) => format!("it ran past its limit of {} s", limits.time.as_secs()),
            Ok(Err(_)) if store.data().memory.exceeded => format!("it passed its limit of {} MiB", limits.memory_mib),
            Ok(Err(error)) => {
                let said = String::from_utf8_lossy(&store.data().stderr.contents()).replace('\n', " ");
                format!("{} {}", error.root_cause(), text::start(said.trim(), 300)).trim_end().to_owned()
            }
        };
        Err(self.fault(name, &cause))
    }
}
