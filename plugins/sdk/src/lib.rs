//! Bindings for writing Patchproof plugins. The files in `wit/` document each call.
//!
//! Implement [`runner::Guest`], pass the type to [`export_runner!`], and build a `cdylib` for
//! `wasm32-wasip2`.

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

pub use bindings::export_runner;
pub use bindings::exports::patchproof::skill::tests as runner;
pub use bindings::patchproof::skill::{log, syntax};

pub mod events;
pub mod junit;
pub mod outline;
pub mod path;
pub mod repo;
pub mod report;
pub mod roles;
pub mod script;
pub mod tap;
pub mod testing;
