//! Cargo does not see the folders that `include_dir!` embeds.

fn main() {
    println!("cargo::rerun-if-changed=skills");
    println!("cargo::rerun-if-changed=examples/demo");
}
