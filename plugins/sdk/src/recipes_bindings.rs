//! The generated bindings for the `recipe-source` world of version 0.2.0.

wit_bindgen::generate!({
    path: "../../wit/0.2.0",
    world: "recipe-source",
    pub_export_macro: true,
    export_macro_name: "export_recipes",
    default_bindings_module: "patchproof_sdk::recipes_bindings",
    additional_derives: [PartialEq],
});

/// The default recipe adds nothing to what the runner does.
// The type is generated, so it cannot derive this.
#[allow(clippy::derivable_impls)]
impl Default for exports::patchproof::skill::recipes::Recipe {
    fn default() -> Self {
        Self {
            toolchains: Vec::new(),
            steps: Vec::new(),
            variables: Vec::new(),
            arguments: Vec::new(),
            suites: Vec::new(),
            omissions: Vec::new(),
        }
    }
}
