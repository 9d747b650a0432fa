//! The generated bindings for the `mutation-source` world of version 0.2.0.

wit_bindgen::generate!({
    path: "../../wit/0.2.0",
    world: "mutation-source",
    pub_export_macro: true,
    export_macro_name: "export_mutations",
    default_bindings_module: "patchproof_sdk::mutations_bindings",
    additional_derives: [PartialEq],
});
