//! Chooses the arguments that every `cargo test` command gets.

use patchproof_sdk::repo;
use patchproof_sdk::script::quote_all;

const PACKAGE_FLAGS: &[&str] = &["-p", "--package", "--workspace"];

/// Returns the user's arguments, with `--workspace` in front unless they or the manifest already
/// say which packages to test.
pub fn cargo_arguments(root: &str, users_arguments: &[String]) -> String {
    let manifest = repo::text(root, "Cargo.toml").unwrap_or_default();
    let has_default_members = manifest
        .lines()
        .any(|line| line.starts_with("default-members"));
    let has_package_flag = users_arguments
        .iter()
        .any(|argument| PACKAGE_FLAGS.iter().any(|flag| argument.starts_with(flag)));

    let scope = if has_default_members || has_package_flag {
        ""
    } else {
        "--workspace"
    };
    format!("{scope} {}", quote_all(users_arguments))
}
