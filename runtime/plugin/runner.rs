//! A component of the `runner` world. Every error names the plugin and the call.

use anyhow::Result;
use wasmtime::Store;

use super::Engine;
use super::bindings::RunnerPre;
use super::contract::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use super::imports::Call;
use crate::digest;
use crate::failure::Kind;
use crate::workspace::Tree;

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
        let component = engine.load(name, wasm, "runner", RunnerPre::new)?;
        Ok(Self {
            name: name.to_owned(),
            digest: digest::of([wasm]),
            engine: engine.clone(),
            component,
        })
    }

    pub fn detect(&self, tree: &Tree) -> Result<Vec<Project>> {
        self.call("detect", tree, async |guest, store| {
            guest.call_detect(store).await
        })
    }

    pub fn prepare(
        &self,
        tree: &Tree,
        project: &Project,
        settings: &Settings,
        places: &Places,
    ) -> Result<Setup> {
        self.call("prepare", tree, async |guest, store| {
            guest.call_prepare(store, project, settings, places).await
        })
    }

    pub fn classify(
        &self,
        tree: &Tree,
        project: &Project,
        changes: &[Change],
    ) -> Result<Vec<Split>> {
        let splits = self.call("classify", tree, async |guest, store| {
            guest.call_classify(store, project, changes).await
        })?;
        if splits.len() != changes.len() {
            return Err(self.fault(
                "classify",
                &format!(
                    "it gave {} answers for {} files",
                    splits.len(),
                    changes.len()
                ),
            ));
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
            guest
                .call_invoke(store, project, settings, places, selection)
                .await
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
        self.call("parse", tree, async |guest, store| {
            guest
                .call_parse(store, project, places, selection, output)
                .await
        })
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
        let answer = self.engine.call(&self.name, Some(tree), async |store| {
            let instance = self.component.instantiate_async(&mut *store).await?;
            call(instance.patchproof_skill_tests(), store).await
        })?;
        answer.map_err(|cause| self.fault(name, &cause))
    }
}
