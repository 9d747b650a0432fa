//! Calls a plugin that reads how a repository wants to be set up and tested.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::adapter::{Bindings, ChecksAdapter, LinkedComponent, RecipesAdapter};
use super::engine::Engine;
use super::loader;
use super::types::checks::{CheckProject, ProjectCommands};
use super::types::recipes::{Recipe, RecipeProject};
use crate::failure::FailureKind;
use crate::workspace::Tree;

/// A loaded component of the `recipe-source` world.
#[derive(Clone)]
pub struct RecipeReader {
    pub name: String,
    engine: Engine,
    adapter: Arc<dyn RecipesAdapter>,
    /// This is set if the component also implements the `check-source` world.
    checks: Option<Arc<dyn ChecksAdapter>>,
}

impl RecipeReader {
    /// Compiles and links the component, without running any of its code.
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        let world = "recipe-source";
        loader::load(engine, name, wasm, world, |bindings, component| {
            Self::adapt(engine, name, bindings, component)?.context("it does not export `recipes`")
        })
    }

    /// Returns `None` if the component reads no recipes.
    pub(super) fn adapt(
        engine: &Engine,
        name: &str,
        bindings: &dyn Bindings,
        component: LinkedComponent,
    ) -> Result<Option<Self>> {
        let Some(adapter) = bindings.adapt_recipes(component.clone())? else {
            return Ok(None);
        };
        Ok(Some(Self {
            name: name.to_owned(),
            engine: engine.clone(),
            adapter,
            checks: bindings.adapt_checks(component)?,
        }))
    }

    /// Asks what the files of `tree` say about `project`.
    pub fn read(&self, tree: &Tree, project: &RecipeProject) -> Result<Recipe> {
        let call = self.engine.new_call(&self.name, Some(tree));
        let answer = self.adapter.read(call, project)?;
        answer.map_err(|cause| self.call_error("read", &cause))
    }

    /// Asks which checks `project` uses, and how its contributors start its tests.
    pub fn find_commands(&self, tree: &Tree, project: &CheckProject) -> Result<ProjectCommands> {
        let Some(checks) = &self.checks else {
            return Ok(ProjectCommands::default());
        };
        let answer = checks.find(self.engine.new_call(&self.name, Some(tree)), project)?;
        answer.map_err(|cause| self.call_error("find", &cause))
    }

    fn call_error(&self, call: &str, cause: &str) -> anyhow::Error {
        FailureKind::External.error(
            format!("the plugin {} failed in {call}: {cause}", self.name),
            "Tell the skill's author. Limits are under [plugins] in config.toml.",
        )
    }
}
