//! The generated bindings for the `tree-support` world of version 0.2.0.

wit_bindgen::generate!({
    path: "../../wit/0.2.0",
    world: "tree-support",
    pub_export_macro: true,
    export_macro_name: "export_trees",
    default_bindings_module: "patchproof_sdk::trees_bindings",
    additional_derives: [PartialEq],
});
