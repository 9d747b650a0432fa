//! Bindings for writing Patchproof plugins. The files in `wit/` document each call.
//!
//! Implement [`runner::Guest`], pass the type to [`export_runner!`], and build a `cdylib` for
//! `wasm32-wasip2`. For a context extractor, they are [`extractor::Guest`] and [`export_extractor!`].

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

pub use bindings::export_runner;
pub use bindings::exports::patchproof::skill::tests as runner;
pub use bindings::patchproof::skill::{log, syntax};
pub use context_bindings::export_extractor;
pub use context_bindings::exports::patchproof::skill::extractor;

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
pub mod testing;
