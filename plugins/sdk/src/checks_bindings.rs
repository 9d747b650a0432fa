//! The generated bindings for the `check-source` world of version 0.2.0.

wit_bindgen::generate!({
    path: "../../wit/0.2.0",
    world: "check-source",
    pub_export_macro: true,
    export_macro_name: "export_checks",
    default_bindings_module: "patchproof_sdk::checks_bindings",
    additional_derives: [PartialEq],
});
