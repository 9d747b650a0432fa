//! Cargo does not see the folders that `include_dir!` embeds.

fn main() {
    for folder in ["skills", "examples/demo", "templates", "dashboard"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
