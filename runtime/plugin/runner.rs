//! Calls a runner plugin, which knows one test framework.

use std::sync::Arc;

use anyhow::Result;

use super::adapter::RunnerAdapter;
use super::call::Call;
use super::engine::Engine;
use super::loader;
use super::types::runner::{
    Change, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use crate::digest;
use crate::failure::FailureKind;
use crate::workspace::Tree;

/// A loaded component of the `runner` world.
///
/// A runner only describes commands and reads their output; the host runs them. In each call, the
/// plugin can read the files of `tree`. Every error names the plugin and the call.
#[derive(Clone)]
pub struct Runner {
    pub name: String,
    /// This is a hash of the component, for the keys of caches that depend on its answers.
    pub digest: String,
    engine: Engine,
    adapter: Arc<dyn RunnerAdapter>,
}

impl Runner {
    /// Compiles and links the component, without running any of its code.
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        let adapter = loader::load(engine, name, wasm, "runner", |bindings, component| {
            bindings.adapt_runner(component)
        })?;
        Ok(Self {
            name: name.to_owned(),
            digest: digest::sha256_hex([wasm]),
            engine: engine.clone(),
            adapter,
        })
    }

    /// Asks for the projects in `tree` that this runner can test.
    pub fn detect(&self, tree: &Tree) -> Result<Vec<Project>> {
        self.adapter
            .detect(self.new_call(tree))?
            .map_err(|cause| self.call_error("detect", &cause))
    }

    /// Asks how to install what the project's tests need.
    pub fn prepare(
        &self,
        tree: &Tree,
        project: &Project,
        settings: &Settings,
        places: &Places,
    ) -> Result<Setup> {
        self.adapter
            .prepare(self.new_call(tree), project, settings, places)?
            .map_err(|cause| self.call_error("prepare", &cause))
    }

    /// Asks which changed files are code and which are tests. The result has one entry for each
    /// change, in the same order.
    pub fn classify(
        &self,
        tree: &Tree,
        project: &Project,
        changes: &[Change],
    ) -> Result<Vec<Split>> {
        let splits = self
            .adapter
            .classify(self.new_call(tree), project, changes)?
            .map_err(|cause| self.call_error("classify", &cause))?;

        if splits.len() != changes.len() {
            let cause = format!(
                "it gave {} answers for {} files",
                splits.len(),
                changes.len()
            );
            return Err(self.call_error("classify", &cause));
        }
        Ok(splits)
    }

    /// Asks for the commands that run the selected tests. It does not run them.
    pub fn invoke(
        &self,
        tree: &Tree,
        project: &Project,
        settings: &Settings,
        places: &Places,
        selection: &Selection,
    ) -> Result<Invocation> {
        self.adapter
            .invoke(self.new_call(tree), project, settings, places, selection)?
            .map_err(|cause| self.call_error("invoke", &cause))
    }

    /// Asks the runner to read the test results from the output of an invocation.
    pub fn parse(
        &self,
        tree: &Tree,
        project: &Project,
        places: &Places,
        selection: &Selection,
        output: &Output,
    ) -> Result<Report> {
        self.adapter
            .parse(self.new_call(tree), project, places, selection, output)?
            .map_err(|cause| self.call_error("parse", &cause))
    }

    /// Builds the error for a call that failed, or that gave an answer which cannot be used.
    pub fn call_error(&self, function: &str, cause: &str) -> anyhow::Error {
        FailureKind::External.error(
            format!("the plugin {} failed in {function}: {cause}", self.name),
            "Tell the skill's author, or choose another runner with --runner. \
             Limits are under [plugins] in config.toml.",
        )
    }

    fn new_call(&self, tree: &Tree) -> Call {
        self.engine.new_call(&self.name, Some(tree))
    }
}
