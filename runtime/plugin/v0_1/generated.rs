//! The bindings that wasmtime generates from `wit/`, with one module for each world.
//!
//! All three worlds import `repo`, `log` and `syntax`. Those are generated once, in `runner`, and
//! the other two modules refer to them.

#![allow(missing_docs, clippy::undocumented_unsafe_blocks)]

pub mod runner {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "runner",
        exports: { default: async },
    });
}

pub mod context {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "context",
        exports: { default: async },
        // Indexing passes every source file through `extract`, so its arguments borrow their text.
        ownership: Borrowing { duplicate_if_necessary: false },
        with: {
            "patchproof:skill/repo": super::runner::patchproof::skill::repo,
            "patchproof:skill/log": super::runner::patchproof::skill::log,
            "patchproof:skill/syntax": super::runner::patchproof::skill::syntax,
        },
    });
}

pub mod tool {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "tool",
        exports: { default: async },
        with: {
            "patchproof:skill/repo": super::runner::patchproof::skill::repo,
            "patchproof:skill/log": super::runner::patchproof::skill::log,
            "patchproof:skill/syntax": super::runner::patchproof::skill::syntax,
        },
    });
}
