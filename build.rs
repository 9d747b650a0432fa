//! Cargo does not see the folders that `include_dir!` embeds.

fn main() {
    for folder in ["skills", "examples/demo", "plugins/templates", "plugins/sdk/src", "wit"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
