//! A component of the `context` world. Every error names the plugin and the call.

use anyhow::{Result, anyhow};

use super::Engine;
use super::context_bindings::ContextPre;
use super::extracted::{Fact, Outline, Source};
use super::imports::Call;
use crate::workspace::Tree;

pub struct Extractor {
    name: String,
    engine: Engine,
    component: ContextPre<Call>,
}

impl Extractor {
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        let component = engine.load(name, wasm, "context", ContextPre::new)?;
        Ok(Self {
            name: name.to_owned(),
            engine: engine.clone(),
            component,
        })
    }

    pub fn extract(&self, sources: &[Source]) -> Result<Vec<Outline>> {
        let outlines = self.engine.call(&self.name, None, async |store| {
            let instance = self.component.instantiate_async(&mut *store).await?;
            instance
                .patchproof_skill_extractor()
                .call_extract(store, sources)
                .await
        })?;
        let whole = outlines.and_then(|outlines| match outlines.len() {
            count if count == sources.len() => Ok(outlines),
            count => Err(format!(
                "it gave {count} answers for {} files",
                sources.len()
            )),
        });
        whole.map_err(|cause| anyhow!("the plugin {} failed in extract: {cause}", self.name))
    }

    pub fn facts(&self, tree: &Tree, tests: &[String]) -> Result<Vec<Fact>> {
        let facts = self.engine.call(&self.name, Some(tree), async |store| {
            let instance = self.component.instantiate_async(&mut *store).await?;
            instance
                .patchproof_skill_extractor()
                .call_facts(store, tests)
                .await
        })?;
        facts.map_err(|cause| anyhow!("the plugin {} failed in facts: {cause}", self.name))
    }
}
