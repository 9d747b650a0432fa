//! Calls an extractor plugin, which outlines the source files of one language.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::adapter::ExtractorAdapter;
use super::engine::Engine;
use super::loader;
use super::types::extractor::{Fact, Outline, Source};
use crate::workspace::Tree;

/// A loaded component of the `context` world. Every error names the plugin and the call.
pub struct Extractor {
    name: String,
    engine: Engine,
    adapter: Arc<dyn ExtractorAdapter>,
}

impl Extractor {
    /// Compiles and links the component, without running any of its code.
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        let adapter = loader::load(engine, name, wasm, "context", |bindings, component| {
            bindings.adapt_extractor(component)
        })?;
        Ok(Self {
            name: name.to_owned(),
            engine: engine.clone(),
            adapter,
        })
    }

    /// Returns one outline for each source, in the same order.
    pub fn extract(&self, sources: &[Source]) -> Result<Vec<Outline>> {
        // An outline is cached by its source alone, so the plugin must not see the repository.
        let call = self.engine.new_call(&self.name, None);
        let outlines = self
            .adapter
            .extract(call, sources)?
            .map_err(|cause| self.call_error("extract", &cause))?;

        if outlines.len() != sources.len() {
            let cause = format!(
                "it gave {} answers for {} files",
                outlines.len(),
                sources.len()
            );
            return Err(self.call_error("extract", &cause));
        }
        Ok(outlines)
    }

    /// Asks what a newcomer should know about the project in `tree`. `test_files` are the paths of
    /// the test files in this extractor's language.
    pub fn facts(&self, tree: &Tree, test_files: &[String]) -> Result<Vec<Fact>> {
        let call = self.engine.new_call(&self.name, Some(tree));
        self.adapter
            .facts(call, test_files)?
            .map_err(|cause| self.call_error("facts", &cause))
    }

    fn call_error(&self, function: &str, cause: &str) -> anyhow::Error {
        anyhow!("the plugin {} failed in {function}: {cause}", self.name)
    }
}
