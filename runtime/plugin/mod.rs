//! The only code that names wasmtime: it compiles components, gives them their imports, and holds
//! each call to its limits.

mod engine;
mod imports;
mod runner;
mod syntax;

pub use bindings::exports::patchproof::skill::tests as contract;
pub use engine::{Engine, Limits};
pub use runner::Runner;
pub use syntax::first_syntax_error;

#[allow(missing_docs, clippy::undocumented_unsafe_blocks)]
mod bindings {
    wasmtime::component::bindgen!({ path: "wit", world: "runner", exports: { default: async } });
}
