//! Calls a plugin that reads how a repository wants to be set up and tested.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::adapter::RecipesAdapter;
use super::engine::Engine;
use super::loader;
use super::types::recipes::{Recipe, RecipeProject};
use crate::failure::FailureKind;
use crate::workspace::Tree;

/// A loaded component of the `recipe-source` world.
#[derive(Clone)]
pub struct RecipeReader {
    pub name: String,
    pub(super) engine: Engine,
    pub(super) adapter: Arc<dyn RecipesAdapter>,
}

impl RecipeReader {
    /// Compiles and links the component, without running any of its code.
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        let adapter = loader::load(
            engine,
            name,
            wasm,
            "recipe-source",
            |bindings, component| {
                let adapter = bindings.adapt_recipes(component)?;
                adapter.context("it does not export `recipes`")
            },
        )?;
        Ok(Self {
            name: name.to_owned(),
            engine: engine.clone(),
            adapter,
        })
    }

    /// Asks what the files of `tree` say about `project`.
    pub fn read(&self, tree: &Tree, project: &RecipeProject) -> Result<Recipe> {
        let call = self.engine.new_call(&self.name, Some(tree));
        self.adapter.read(call, project)?.map_err(|cause| {
            FailureKind::External.error(
                format!("the plugin {} failed in read: {cause}", self.name),
                "Tell the skill's author. Limits are under [plugins] in config.toml.",
            )
        })
    }
}
