//! Serves `patchproof:skill@0.1.0` and every version that is compatible with it.
//!
//! The types that wasmtime generates for this version never leave this folder. `imports.rs`
//! implements what plugins call, and there is one file for the exports of each world.

mod extractor;
mod generated;
mod imports;
mod runner;
mod tool;

use std::sync::Arc;

use anyhow::Result;
use wasmtime::component::{HasSelf, Linker};

use super::adapter::{Bindings, ExtractorAdapter, LinkedComponent, RunnerAdapter, ToolAdapter};
use super::call_state::CallState;

/// The bindings for version 0.1 of the WIT package.
pub struct V0_1;

impl Bindings for V0_1 {
    fn add_imports(&self, linker: &mut Linker<CallState>) -> Result<()> {
        // The tool world's imports include those of the other worlds, and one component may
        // implement several worlds. `CallState` refuses whatever the current call may not do.
        generated::tool::Tool::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
        Ok(())
    }

    fn adapt_runner(&self, component: LinkedComponent) -> Result<Arc<dyn RunnerAdapter>> {
        Ok(Arc::new(generated::runner::RunnerPre::new(component)?))
    }

    fn adapt_extractor(&self, component: LinkedComponent) -> Result<Arc<dyn ExtractorAdapter>> {
        Ok(Arc::new(generated::context::ContextPre::new(component)?))
    }

    fn adapt_tool(&self, component: LinkedComponent) -> Result<Arc<dyn ToolAdapter>> {
        Ok(Arc::new(generated::tool::ToolPre::new(component)?))
    }
}
