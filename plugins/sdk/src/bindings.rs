//! The generated bindings for the `runner` world, including the imports that all worlds share.

wit_bindgen::generate!({
    path: "../../wit",
    world: "runner",
    pub_export_macro: true,
    export_macro_name: "export_runner",
    default_bindings_module: "patchproof_sdk::bindings",
    additional_derives: [PartialEq],
});
