//! Bindings for writing Patchproof plugins. The files in `wit/` document each call.
//!
//! Implement a world's `Guest` for a type of yours, pass that type to the world's macro, and build
//! a `cdylib` for `wasm32-wasip2`.
//!
//! | World | Implement | Export with | Helpers |
//! |---|---|---|---|
//! | `runner` | [`runner::Guest`] | [`export_runner!`] | [`script`], [`roles`], [`outline`], [`junit`], [`tap`], [`events`], [`report`] |
//! | `context` | [`extractor::Guest`] | [`export_extractor!`] | [`tags`], [`facts`] |
//! | `tool` | [`tool::Guest`] | [`export_tool!`] | [`run`], [`edit`], [`process`] |
//!
//! All may use [`repo`], [`path`], [`syntax`] and [`log`], and in unit tests [`testing`].

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "runner",
        pub_export_macro: true,
        export_macro_name: "export_runner",
        default_bindings_module: "patchproof_sdk::bindings",
        additional_derives: [PartialEq],
    });
}

#[doc(hidden)]
pub mod context_bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "context",
        pub_export_macro: true,
        export_macro_name: "export_extractor",
        default_bindings_module: "patchproof_sdk::context_bindings",
        with: {
            "patchproof:skill/repo@0.1.0": crate::bindings::patchproof::skill::repo,
            "patchproof:skill/log@0.1.0": crate::bindings::patchproof::skill::log,
            "patchproof:skill/syntax@0.1.0": crate::bindings::patchproof::skill::syntax,
        },
    });
}

#[doc(hidden)]
pub mod tool_bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "tool",
        pub_export_macro: true,
        export_macro_name: "export_tool",
        default_bindings_module: "patchproof_sdk::tool_bindings",
        with: {
            "patchproof:skill/repo@0.1.0": crate::bindings::patchproof::skill::repo,
            "patchproof:skill/log@0.1.0": crate::bindings::patchproof::skill::log,
            "patchproof:skill/syntax@0.1.0": crate::bindings::patchproof::skill::syntax,
        },
    });
}

#[cfg(target_family = "wasm")]
mod host {
    pub use crate::bindings::patchproof::skill::{log, repo, syntax};
    pub use crate::tool_bindings::patchproof::skill::{edit, process, run};
}
#[cfg(not(target_family = "wasm"))]
#[path = "stand_in.rs"]
mod host;

pub use bindings::export_runner;
pub use bindings::exports::patchproof::skill::tests as runner;
pub use context_bindings::export_extractor;
pub use context_bindings::exports::patchproof::skill::extractor;
pub use host::{edit, log, process, run, syntax};
pub use tool_bindings::export_tool;
pub use tool_bindings::exports::patchproof::skill::tools as tool;

pub mod events;
pub mod facts;
pub mod junit;
pub mod outline;
pub mod path;
pub mod repo;
pub mod report;
pub mod roles;
pub mod script;
pub mod tags;
pub mod tap;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
