//! The only code that names wasmtime: it compiles components, gives them their imports, and holds
//! each call to its limits.

mod call;
mod engine;
mod extractor;
mod grammars;
mod imports;
mod runner;
mod syntax;
mod tool;

pub use bindings::exports::patchproof::skill::tests as contract;
pub use context_bindings::exports::patchproof::skill::extractor as extracted;
pub use engine::{Engine, Limits};
pub use extractor::Extractor;
pub use grammars::Grammar;
pub use runner::Runner;
pub use syntax::first_syntax_error;
pub use tool::{Effect, Effected, Spec, Tool};
pub use tool_bindings::patchproof::skill::run as situation;

#[allow(missing_docs, clippy::undocumented_unsafe_blocks)]
mod bindings {
    wasmtime::component::bindgen!({ path: "wit", world: "runner", exports: { default: async } });
}

#[allow(missing_docs, clippy::undocumented_unsafe_blocks)]
mod context_bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "context",
        exports: { default: async },
        with: {
            "patchproof:skill/repo": super::bindings::patchproof::skill::repo,
            "patchproof:skill/log": super::bindings::patchproof::skill::log,
            "patchproof:skill/syntax": super::bindings::patchproof::skill::syntax,
        },
    });
}

#[allow(missing_docs, clippy::undocumented_unsafe_blocks)]
mod tool_bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "tool",
        exports: { default: async },
        with: {
            "patchproof:skill/repo": super::bindings::patchproof::skill::repo,
            "patchproof:skill/log": super::bindings::patchproof::skill::log,
            "patchproof:skill/syntax": super::bindings::patchproof::skill::syntax,
        },
    });
}
