//! The generated bindings for the `context` world. They reuse the shared imports from `bindings`.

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
