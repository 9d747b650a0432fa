//! Serves `patchproof:skill@0.2.0` and every version that is compatible with it.
//!
//! That version only adds to 0.1.0, so the imports and the three worlds come from `v0_1`.

mod checks;
mod mutations;
mod recipes;
mod trees;

use std::sync::Arc;

use anyhow::Result;
use wasmtime::component::Linker;

use super::adapter::{
    Bindings, ChecksAdapter, ExtractorAdapter, LinkedComponent, MutationsAdapter, RecipesAdapter,
    RunnerAdapter, ToolAdapter, TreesAdapter,
};
use super::call_state::CallState;
use super::v0_1::V0_1;

/// The bindings for version 0.2 of the WIT package.
pub struct V0_2;

impl Bindings for V0_2 {
    fn add_imports(&self, linker: &mut Linker<CallState>) -> Result<()> {
        V0_1.add_imports(linker)
    }

    fn adapt_runner(&self, component: LinkedComponent) -> Result<Arc<dyn RunnerAdapter>> {
        V0_1.adapt_runner(component)
    }

    fn adapt_trees(&self, component: LinkedComponent) -> Result<Option<Arc<dyn TreesAdapter>>> {
        if !exports_interface(&component, "trees") {
            return Ok(None);
        }
        Ok(Some(Arc::new(trees::TreeSupportPre::new(component)?)))
    }

    fn adapt_recipes(&self, component: LinkedComponent) -> Result<Option<Arc<dyn RecipesAdapter>>> {
        if !exports_interface(&component, "recipes") {
            return Ok(None);
        }
        Ok(Some(Arc::new(recipes::RecipeSourcePre::new(component)?)))
    }

    fn adapt_checks(&self, component: LinkedComponent) -> Result<Option<Arc<dyn ChecksAdapter>>> {
        if !exports_interface(&component, "checks") {
            return Ok(None);
        }
        Ok(Some(Arc::new(checks::CheckSourcePre::new(component)?)))
    }

    fn adapt_extractor(&self, component: LinkedComponent) -> Result<Arc<dyn ExtractorAdapter>> {
        V0_1.adapt_extractor(component)
    }

    fn adapt_mutations(
        &self,
        component: LinkedComponent,
    ) -> Result<Option<Arc<dyn MutationsAdapter>>> {
        if !exports_interface(&component, "mutations") {
            return Ok(None);
        }
        Ok(Some(Arc::new(mutations::MutationSourcePre::new(
            component,
        )?)))
    }

    fn adapt_tool(&self, component: LinkedComponent) -> Result<Arc<dyn ToolAdapter>> {
        V0_1.adapt_tool(component)
    }
}

/// Each world of this version is optional, so a component may have any of them.
fn exports_interface(component: &LinkedComponent, interface: &str) -> bool {
    let component_type = component.component().component_type();
    let name_start = format!("/{interface}@");
    let mut exports = component_type.exports(component.engine());
    exports.any(|(name, _)| name.contains(&name_start))
}
